"""What waits for an admin, and what is under way."""

import datetime
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.models.accounts import User
from classroom.models.consent import Consent, consenting
from classroom.models.erasure import Erasure
from classroom.models.jobs import ACTIVE, Job, State
from classroom.models.school import Enrolment, SchoolClass
from classroom.privacy.erasure.retention import RENEWAL_DAYS, held_back_by_clock

MOST_CLASSES = 5
NOTICE_DAYS = 30


def office() -> dict[str, Any]:
    today = timezone.localdate()
    enrolled = Enrolment.objects.not_left_by(today)
    students, standing = enrolled.students(), Consent.objects.filter(withdrawn_at=None)
    soon, lately = today + datetime.timedelta(NOTICE_DAYS), today - datetime.timedelta(RENEWAL_DAYS)
    lasting = standing.filter(Q(valid_until=None) | Q(valid_until__gt=soon))
    renewed = lasting.filter(person=OuterRef("person"), scope=OuterRef("scope"))
    ending = standing.filter(~Exists(renewed), valid_until__range=(lately, soon)).values("person")
    unasked = students.filter(person__consents=None, person__refusals=None)
    in_use = (
        SchoolClass.objects.running()
        .filter(Q(pk__in=students.values("school_class")) | Q(enrolments=None))
        .distinct()
    )

    tasks = [
        *(
            (_("%s has no room.") % each, reverse("edit-class", args=[each.pk]))
            for each in in_use.filter(room=None)[:MOST_CLASSES]
        ),
        *(
            (_("%s has no teacher.") % each, reverse("class", args=[each.pk]))
            for each in in_use.exclude(pk__in=enrolled.able_to_teach().values("school_class"))[:MOST_CLASSES]
        ),
        *_by_class(
            enrolled.filter(person__in=ending),
            _("%(name)s: consent is running out for %(count)d of the class."),
            "renew-consent",
        ),
        *_by_class(
            unasked, _("%(name)s: no answer on consent is recorded for %(count)d of the class."), "consent"
        ),
        *_by_class(students.filter(seat=None), _("%(name)s: %(count)d without a usual seat."), "class"),
    ]
    if held_back_by_clock():
        tasks.insert(
            0,
            (_("The date has jumped. What is due to be erased waits until you check it."), reverse("clock")),
        )
    if count := User.objects.filter(is_active=True, last_login=None).count():
        tasks.append((_("Accounts that have never signed in: %d.") % count, reverse("accounts")))
    if count := Job.objects.filter(state=State.FAILED, is_server_fault=True).count():
        tasks.append((_("Jobs that failed on the server's side: %d.") % count, reverse("server")))
    return {
        "tasks": tasks,
        "erasures": Erasure.objects.running().count(),
        "jobs": Job.objects.filter(state__in=ACTIVE, parent=None).count(),
        "classes": in_use.count(),
        "students": students.values("person").distinct().count(),
        "consenting": students.filter(person__among=consenting()).values("person").distinct().count(),
    }


def _by_class(enrolments: QuerySet[Enrolment], text: str, page: str) -> list[tuple[str, str]]:
    counts = enrolments.order_by("school_class").values_list("school_class", "school_class__name")
    return [
        (text % {"name": name, "count": count}, reverse(page, args=[pk]))
        for pk, name, count in counts.annotate(count=Count("person", distinct=True))[:MOST_CLASSES]
    ]
