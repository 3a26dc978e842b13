"""Naming the children on one frame, while the rest of the video is scanned."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from classroom.access.rules import To, get_allowed
from classroom.inputs.surveys.early_names import early_names, give_early_names, takes_early_names
from classroom.inputs.videos.keys import key_of
from classroom.models.videos import Video
from frontend.forms.pages import bind, form_page, signed_in
from frontend.forms.sitters import SittersForm
from frontend.names import nameable_names


def early_names_page(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    lesson = video.source.lesson
    if not takes_early_names(video):
        return redirect("next-step", lesson.pk)
    teachers, boxes = set(lesson.teachers.values_list("pk", flat=True)), video.first_look["boxes"]
    students = {pk: name for pk, name in nameable_names(video.source).items() if pk not in teachers}
    form = bind(request, SittersForm, students=students, numbers=range(len(boxes)))
    names = {key_of(pk): name for pk, name in students.items()}
    form.initial = {
        f"seat-{number}": names.get(key, "") for number, key in (early_names(video) or {}).items()
    }

    def write() -> HttpResponse:
        give_early_names(video, form.seated(), by=signed_in(request))
        return redirect("next-step", lesson.pk)

    seats = [{"number": number, "box": box} for number, box in enumerate(boxes)]
    picture = {"width": video.width, "height": video.height, "seats": seats}
    context = {"video": video, "lesson": lesson, "picture": picture, "time": video.first_look["time"]}
    return form_page(request, form, write, "start/early_names.html", **context)
