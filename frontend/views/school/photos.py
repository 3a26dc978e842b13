"""A class's photos, from which names are suggested in its videos."""

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from classroom.access.rules import allowed, get_allowed
from classroom.models.consent import consenting
from classroom.models.photos import Photo
from classroom.models.school import Enrolment, SchoolClass


def class_photos(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk)
    enrolled = Enrolment.objects.not_left_by(timezone.localdate()).filter(
        pk__in=allowed(request.user, Enrolment), school_class=pk
    )
    photos = allowed(request.user, Photo).select_related("job").defer("portrait", "embeddings")
    people = consenting(on_video=True).filter(pk__in=enrolled.values("person"))
    context = {
        "school_class": school_class,
        "people": people.prefetch_related(Prefetch("photos", photos)),
        "is_waiting": any(
            photo.job.is_active for photo in photos.filter(person__in=people).exclude(upload="")
        ),
    }
    return render(request, "school/photos.html", context)
