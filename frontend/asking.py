"""What a request asks for: a lesson as its user may see it, or one phase."""

from django.http import Http404, HttpRequest

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.models.lessons import Lesson, Phase
from classroom.results.reflection import Reflection


def audience_of(request: HttpRequest, pk: int, action: To = To.REFLECT) -> Audience:
    return Audience.of(request.user, get_allowed(request.user, Lesson, pk, action))


def phase_asked(request: HttpRequest, reflection: Reflection) -> Phase | None:
    phases = {"": None, **{str(phase.pk): phase for phase in reflection.phases}}
    if (asked := request.GET.get("phase", "")) not in phases:
        raise Http404
    return phases[asked]
