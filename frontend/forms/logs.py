"""The three forms of a log's import page: how to read it, who is who, and where its lessons go."""

import re
import zoneinfo
from functools import cache
from typing import Any

from django import forms
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.readers import label_key
from classroom.access.audience import Audience
from classroom.access.rules import To, allowed
from classroom.access.words import Reader
from classroom.inputs.sources.nameable import nameable_people
from classroom.models.lessons import Lesson
from classroom.models.school import Person, SchoolClass
from classroom.models.sources import FoundPerson, Source
from classroom.pipeline import Kind
from classroom.school.lessons.services import save_lesson, teachers_of
from classroom.school.words import keep_author
from frontend.filters import duration
from frontend.forms.pages import DAY_ORDER
from frontend.names import nameable_names

LEAVE_OUT = "leave-out"
NO_COLUMN = "none"
MOST_LESSONS_OFFERED = 200
TIME_UNITS = {
    "s": gettext_lazy("Seconds"),
    "ms": gettext_lazy("Milliseconds"),
    "us": gettext_lazy("Microseconds"),
    "ns": gettext_lazy("Nanoseconds"),
    "min": gettext_lazy("Minutes"),
    "h": gettext_lazy("Hours"),
}
_SHARED_ROLES = {"date": gettext_lazy("Date, if apart from the time"), "lesson": gettext_lazy("Lesson")}
ROLES: dict[str, dict[str, Any]] = {
    Kind.POSITIONS: {
        "time": gettext_lazy("Time"),
        "x": "x",
        "y": "y",
        "person": gettext_lazy("Tag or person"),
        "yaw": gettext_lazy("Yaw"),
        **_SHARED_ROLES,
    },
    Kind.OBSERVATIONS: {
        "time": gettext_lazy("Time or start"),
        "end": gettext_lazy("End"),
        "students": gettext_lazy("Students visited"),
        "event": gettext_lazy("Event"),
        **_SHARED_ROLES,
    },
}


class AnswersForm(forms.ModelForm):
    """Headings and events go by number, since they can hold a name that this user may not see."""

    class Meta:
        model = Source
        fields = ["unit", "time_zone", "day_first", "is_teachers", "lesson_key", "offset"]

    def __init__(self, *, audience: Audience, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        log, findings = self.instance, self.instance.findings
        self.headings, self.events = findings.get("headings", []), list(dict(findings.get("events", ())))
        is_read, is_of_positions = log.first_time is not None, log.kind == Kind.POSITIONS
        self.fields["day_first"].widget.choices = DAY_ORDER
        self.fields["time_zone"].widget = forms.Select(
            choices=[("", _("The lesson's: %s") % log.lesson.time_zone), *_time_zones()]
        )
        if is_of_positions:
            unit: Any = self.fields["unit"]
            unit.choices = [("", _("As the file says")), *list(unit.choices)[1:]]
        is_asked = {
            "unit": is_of_positions and not log.purged_at,
            "is_teachers": is_of_positions and not log.purged_at,
            "time_zone": findings.get("has_dates", not is_read),
            "day_first": findings.get("has_dates", not is_read),
            # Its lessons are chosen further down, unless there are too many to list.
            "lesson_key": not is_read and len(findings.get("parts", ())) > MOST_LESSONS_OFFERED,
        }
        for name in [name for name, asked in is_asked.items() if not asked]:
            del self.fields[name]
        if not log.purged_at and (len(self.events) > 1 or findings.get("question") == "visit_events"):
            self.fields["visit_events"] = forms.TypedMultipleChoiceField(
                label=_("Which events are visits to the students they name?"),
                choices=[
                    (at, audience.quote(event, log, otherwise=f"#{at + 1}") or _("(no event)"))
                    for at, event in enumerate(self.events)
                ],
                coerce=int,
                initial=[at for at, (_event, is_visit) in enumerate(findings.get("events", ())) if is_visit],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        for role, label in ROLES[log.kind].items() if self.headings else ():
            found = audience.quote(findings["found"].get(role) or "", log, otherwise="…")
            choices = [
                ("", _("By its name: %s") % found if found else _("By its name: none found")),
                (NO_COLUMN, _("None")),
                *(
                    (str(at), audience.quote(heading, log, otherwise=f"#{at + 1}"))
                    for at, heading in enumerate(self.headings)
                ),
            ]
            given, time_unit = self._given(role)
            initial = str(self.headings.index(given)) if given in self.headings else NO_COLUMN * (given == "")
            self.fields[f"column-{role}"] = forms.ChoiceField(
                label=label, choices=choices, initial=initial, required=False
            )
            if role == "time" and not log.purged_at:
                self.fields["column-time-unit"] = forms.ChoiceField(
                    label=_("Unit of time"),
                    choices=[("", _("As the file says")), *TIME_UNITS.items()],
                    initial=time_unit,
                    required=False,
                )

    def _given(self, role: str) -> tuple[str | None, str]:
        """The heading that the user chose, and the unit that they added to it."""
        given = self.instance.columns.get(role)
        match = re.fullmatch(r"(.*) \((\w+)\)", given or "")
        return (match[1], match[2]) if match and given not in self.headings else (given, "")

    def questions(self) -> list[forms.BoundField]:
        return [field for field in self if not field.name.startswith("column-")]

    def columns(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column-")]

    def answered(self) -> Source:
        log, given = self.instance, self.cleaned_data
        for role in ROLES[log.kind] if self.headings else ():
            choice = given[f"column-{role}"]
            log.columns = {name: heading for name, heading in log.columns.items() if name != role}
            if choice:
                log.columns[role] = "" if choice == NO_COLUMN else self.headings[int(choice)]
        if (unit := given.get("column-time-unit")) and (
            heading := log.columns.get("time", log.findings["found"].get("time"))
        ):
            log.columns["time"] = f"{heading} ({unit})"
        if "column-event" in self.changed_data:
            log.visit_events = None
        elif "visit_events" in self.changed_data or (
            "visit_events" in given and log.findings["question"] == "visit_events"
        ):
            log.visit_events = [self.events[at] for at in given["visit_events"]]
        return log


class NamingForm(forms.Form):
    def __init__(
        self, *, source: Source, found_people: list[FoundPerson], audience: Audience, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.found_people = found_people
        self.people = {str(person.pk): person for person in nameable_people(source)}
        names = nameable_names(source)
        choices = [("", _("Not named yet")), (LEAVE_OUT, _("Leave out")), *names.items()]
        doubt = _("Last time %s wore it, but this path does not fit their place. Who wore it?")
        for found in found_people:
            self.fields[str(found.pk)] = forms.ChoiceField(
                label=audience.label(found.label, source, otherwise=f"#{found.pk}"),
                choices=choices,
                required=False,
                initial=_answer(found),
                help_text=doubt % names[found.last_wearer_id] if found.last_wearer_id in names else "",
            )

    def answers(self) -> dict[FoundPerson, tuple[Person | None, bool]]:
        given = {
            found: self.cleaned_data[str(found.pk)]
            for found in self.found_people
            if str(found.pk) in self.data
        }
        return {
            found: (self.people.get(answer), answer == LEAVE_OUT)
            for found, answer in given.items()
            if answer != _answer(found)
        }


class PartsForm(forms.Form):
    def __init__(self, *, source: Source, audience: Audience, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.log, self.user, own, reader = source, audience.user, source.lesson, Reader(audience.user)
        self.parts = source.findings.get("parts", [])[:MOST_LESSONS_OFFERED]
        others = allowed(self.user, Lesson, To.CHANGE).filter(room=own.room_id).exclude(pk=own.pk)
        self.lessons = {
            str(each.pk): each for each in others.select_related("school_class")[:MOST_LESSONS_OFFERED]
        }
        classes = allowed(self.user, SchoolClass, To.ADD_LESSONS).filter(room=own.room_id)
        self.classes = {f"new-{each.pk}": each for each in classes}
        choices = [
            ("", _("Nowhere")),
            (str(own.pk), _("This lesson")),
            *((key, _("A new lesson of %s") % each.name) for key, each in self.classes.items()),
            *(
                (key, f"{reader.words(each)} · {each.school_class.name} · {date_format(each.date)}")
                for key, each in self.lessons.items()
            ),
        ]
        keyed = Source.objects.filter(lesson__in=self.lessons.values()).exclude(lesson_key="")
        by_key = {label_key(reader.words(each)): key for key, each in self.lessons.items()}
        by_key |= {label_key(key): str(lesson) for key, lesson in keyed.values_list("lesson_key", "lesson")}
        sent = source.findings.get("sent", {})
        for at, part in enumerate(self.parts):
            when = duration(part["last"] - part["first"])
            if part["is_absolute"]:
                when = f"{date_format(own.local_time(part['first']), 'j F Y, H:i')} · {when}"
            suggested = "" if part["key"] in sent else by_key.get(label_key(part["key"]), "")
            is_own = source.lesson_key and label_key(part["key"]) == label_key(source.lesson_key)
            self.fields[f"part-{at}"] = forms.ChoiceField(
                label=audience.label(part["key"], source, otherwise=f"#{at + 1}") or _("The whole file"),
                help_text=f"{when} · {_('already copied')}" if part["key"] in sent else when,
                choices=choices,
                required=False,
                initial=str(own.pk) if is_own else suggested,
            )
        self.lessons[str(own.pk)] = own

    def clean(self) -> None:
        if list(self.cleaned_data.values()).count(str(self.log.lesson_id)) > 1:
            raise forms.ValidationError(_("Only one of them can be this lesson."))

    def destinations(self) -> dict[str, Lesson]:
        """It makes the new lessons."""
        return {
            part["key"]: self.lessons.get(choice) or self._new_lesson(self.classes[choice], part)
            for at, part in enumerate(self.parts)
            if (choice := self.cleaned_data[f"part-{at}"])
        }

    def _new_lesson(self, school_class: SchoolClass, part: dict[str, Any]) -> Lesson:
        own, teachers = self.log.lesson, teachers_of(school_class)
        date = own.local_time(part["first"]).date() if part["is_absolute"] else own.date
        lesson = Lesson(school_class=school_class, title=part["key"][:200] or date_format(date), date=date)
        save_lesson(lesson, teachers=teachers.filter(pk__in=own.teachers.all()) or teachers, by=self.user)
        if self.log.uploaded_by_id == self.user.pk:
            keep_author(lesson, by=self.user)
        return lesson


@cache
def _time_zones() -> list[tuple[str, str]]:
    """Listing them opens every zone's file."""
    return [(zone, zone.replace("_", " ")) for zone in sorted(zoneinfo.available_timezones())]


def _answer(found: FoundPerson) -> str:
    return LEAVE_OUT if found.is_left_out else str(found.person_id or "")
