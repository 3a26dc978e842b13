from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from classroom.access import To, allowed, get_allowed, may
from classroom.audience import Audience
from classroom.lessons.models import Lesson
from classroom.results.reflection import Basis, Status, build_reflection
from classroom.videos.models import MaskedCopy, Video
from frontend import sentences
from frontend.charts.distribution import distribution_chart
from frontend.charts.picture import picture_chart, untied_videos
from frontend.charts.plan import plan_chart
from frontend.charts.timeline import timeline_chart
from frontend.names import names_in_reflection


def reflection_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.REFLECT)
    reflection = build_reflection(Audience.of(request.user, lesson))
    names = names_in_reflection(reflection)
    has_visits = reflection.basis != Basis.NOTHING
    charts = {}
    if reflection.tracks or has_visits:
        charts["plan"] = plan_chart(reflection, names)
    if has_visits and reflection.students:
        charts["distribution"] = distribution_chart(reflection, names)
    if has_visits or reflection.observations:
        charts["timeline"] = timeline_chart(reflection, names)
    pictured = {
        f"picture-{video.pk}": picture_chart(video, reflection, names) for video in untied_videos(lesson)
    }
    pictured = {name: chart for name, chart in pictured.items() if chart["data"]}
    context = {
        "lesson": lesson,
        "teaches": may(request.user, lesson, To.TEACH),
        "works_on_it": may(request.user, lesson),
        "videos": Video.objects.filter(
            source__lesson=lesson, masked_copies__in=allowed(request.user, MaskedCopy)
        )
        .distinct()
        .values_list("pk", flat=True),
        "reflection": reflection,
        "findings": sentences.findings(reflection),
        "caveats": sentences.caveats(reflection),
        "method": sentences.method(reflection.made_with) if reflection.basis == Basis.POSITIONS else "",
        "charts": charts | pictured,
        "pictured": list(pictured),
        "paths": [(person, name) for person, name in names.items() if person in reflection.tracks],
        "missed": [names[student.id] for student in reflection.having(Status.MISSED)],
        "students": [(student, names[student.id]) for student in reflection.students],
        "stops": [
            (
                stop,
                names[stop.teacher],
                sorted(_with_chance(names[pk], stop.probabilities.get(pk)) for pk in stop.students),
            )
            for stop in reflection.stops
        ],
        "observations": [
            (observation, sorted(names[student] for student in observation.students))
            for observation in reflection.observations
        ],
    }
    return render(request, "reflection/page.html", context)


def _with_chance(name: str, probability: float | None) -> str:
    return name if probability is None else f"{name} ({probability:.0%})"
