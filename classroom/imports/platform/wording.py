"""What the preview of an import says. It gives counts, and no student's record."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from classroom.core.plans import Line
from classroom.imports.platform.changes import Changes
from classroom.imports.platform.timetable import Timetable
from classroom.models.lessons import Lesson
from classroom.models.platform import ActivityKind

PLATFORMS = {
    "moodle": "Moodle",
    "canvas": "Canvas",
    "xapi": "xAPI",
    "datashop": "DataShop",
    "table": gettext_lazy("Plain table"),
}
_REASONS = {
    "unmatched": gettext_lazy("Of people who are not matched to a student"),
    "untimed": gettext_lazy("On the day of a lesson whose time is not known"),
    "no_lesson": gettext_lazy("In a column or on a day that has no lesson of yours"),
    "outside": gettext_lazy("Outside your lessons, such as homework"),
    "no_consent": gettext_lazy("Of students without consent"),
    "elsewhere": gettext_lazy("Of people who are not in this class"),
    "not_placed": gettext_lazy("Of students who are not in that lesson"),
    "teacher": gettext_lazy("A teacher's own"),
    "no_activity": gettext_lazy("Signing in, viewing and the like"),
    "duplicate": gettext_lazy("Duplicates"),
    "voided": gettext_lazy("Voided"),
    "no_value": gettext_lazy("Empty or excused, which is not a zero"),
    "no_time": gettext_lazy("With no time"),
    "no_person": gettext_lazy("By no person"),
    "no_record": gettext_lazy("Titles, totals and other rows that are no student's record"),
    "unknown_status": gettext_lazy("With a status other than present, late, absent or excused"),
}
_ROWS_SHOWN = 10


def changes(planned: Changes, timetable: Timetable, accounts: int) -> list[Line]:
    lines = []
    for heading, records in [
        (_("Added"), planned.added()),
        (_("Replaced"), planned.replaced()),
        (_("Removed"), planned.removed()),
    ]:
        counts = Counter((place.lesson, each.activity, not each.item) for place, each in records.items())
        for (lesson, activity, is_silence), count in sorted(
            counts.items(), key=lambda pair: (timetable.own[pair[0][0]].date, pair[0])
        ):
            if is_silence:
                amount = ngettext(
                    "%d student with none in the log", "%d students with none in the log", count
                )
            else:
                amount = ngettext("%d record", "%d records", count)
            text = (
                f"{timetable.label(timetable.own[lesson])} · {ActivityKind(activity).label}: {amount % count}"
            )
            lines.append(Line(heading, text))
    if accounts:
        text = ngettext("Your answer for %d account", "Your answers for %d accounts", accounts)
        lines.append(Line(_("Remembered for next time"), text % accounts))
    return lines


def notes(left_out: Mapping[str, int], contradicting: list[list[int]], is_partial: bool) -> list[Line]:
    lines = [
        Line(_("Left out"), f"{words}: {left_out[reason]}")
        for reason, words in _REASONS.items()
        if left_out.get(reason)
    ]
    for rows in list(dict.fromkeys(tuple(rows[:_ROWS_SHOWN]) for rows in contradicting))[:_ROWS_SHOWN]:
        text = _("Rows %s give one student different values for the same thing. Keep one, or name each item.")
        lines.append(Line(_("Left out"), text % ", ".join(map(str, rows))))
    if is_partial:
        text = _("Its end is missing, so nobody is marked as not taking part. Export the rest too.")
        lines.append(Line(_("This is only part of the export"), text))
    return lines


def needs_time(lesson: Lesson, timetable: Timetable) -> str:
    label = timetable.label(lesson)
    if lesson.start_time:
        return _("Set the length of %s, so that its events can be found.") % label
    return _("Set the start time and length of %s, so that its events can be found.") % label
