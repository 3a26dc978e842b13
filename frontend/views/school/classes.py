"""An admin's pages for a class and who is in it."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.names import name_words
from classroom.access.rules import To, allowed, get_allowed
from classroom.models.consent import consenting
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school import services
from classroom.school.roll import students_by_name
from classroom.school.usual_seats import present_students
from frontend.forms.pages import DateInput, bind, form_page, require_admin, submit
from frontend.forms.seats import SeatField, SeatLabels
from frontend.panels.floor_plan import plan_data


class ClassForm(forms.ModelForm):
    class Meta:
        model = SchoolClass
        fields = ["name", "room"]


class NewStudentsForm(forms.Form):
    students = forms.CharField(
        label=gettext_lazy("Students to add"),
        widget=forms.Textarea({"rows": 4, "placeholder": "Ada Okafor; 12"}),
        help_text=gettext_lazy(
            "One name on each line. If your logs call them by a code, put it after a semicolon, "
            "or paste both columns from a spreadsheet."
        ),
    )
    starts_on = forms.DateField(
        label=gettext_lazy("Joined on"),
        required=False,
        widget=DateInput,
        help_text=gettext_lazy("If empty, they count in every earlier lesson too."),
    )

    def clean_students(self) -> list[tuple[str, str]]:
        students = []
        for number, line in enumerate(self.cleaned_data["students"].splitlines(), 1):
            name, *codes = (cell.strip() for cell in re.split("[;\t]", line.rstrip("; \t")))
            if len(codes) > 1 or (codes and not name):
                raise forms.ValidationError(_("Line %d must be a name, or a name and one code.") % number)
            if name:
                students.append((name, "".join(codes)))
        return students


class NewTeacherForm(forms.Form):
    teacher = forms.ModelChoiceField(Person.objects.able_to_teach(), label=gettext_lazy("Teacher to add"))


class RosterForm(forms.Form):
    """The code and usual seat of every current student."""

    def __init__(self, *, school_class: SchoolClass, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.enrolments = list(present_students(school_class).select_related("person", "seat"))
        self.seats = SeatLabels(school_class.room)
        for each in self.enrolments:
            name, label = each.person.name, each.seat.label if each.seat else ""
            self.fields[f"code-{each.pk}"] = forms.CharField(
                max_length=50,
                required=False,
                initial=each.code,
                widget=forms.TextInput({"aria-label": _("Code of %s") % name}),
            )
            self.fields[f"seat-{each.pk}"] = SeatField(self.seats, initial=label, whose=name)

    def rows(self) -> list[tuple[Enrolment, forms.BoundField, forms.BoundField]]:
        return [(each, self[f"code-{each.pk}"], self[f"seat-{each.pk}"]) for each in self.enrolments]

    def changed_enrolments(self) -> set[Enrolment]:
        by_id, changed = {str(each.pk): each for each in self.enrolments}, set()
        for name in self.changed_data:
            (field, pk), value = name.split("-"), self.cleaned_data[name]
            setattr(by_id[pk], field, self.seats.find(value) if field == "seat" else value)
            changed.add(by_id[pk])
        return changed


class EnrolmentForm(forms.ModelForm):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=200)
    field_order = ["name"]

    class Meta:
        model = Enrolment
        fields = ["code", "starts_on", "ends_on"]
        widgets = {"starts_on": DateInput, "ends_on": DateInput}


def classes(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    current = Enrolment.objects.students().not_left_by(timezone.localdate())
    counts = dict(current.order_by().values_list("school_class").annotate(Count("person", distinct=True)))
    rows = allowed(request.user, SchoolClass).select_related("room")
    context = {
        "classes": [(each, counts.get(each.pk, 0)) for each in rows if not each.has_ended],
        "ended": [each for each in rows if each.has_ended],
    }
    return render(request, "school/classes.html", context)


def edit_class(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    require_admin(request)
    school_class = SchoolClass() if pk is None else get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    return form_page(
        request,
        bind(request, ClassForm, instance=school_class),
        lambda: redirect("class", services.save_class(school_class).pk),
        title=school_class.name or _("New class"),
        back=reverse("classes"),
        delete=pk and reverse("delete-class", args=[pk]),
    )


def class_roster(request: HttpRequest, pk: int) -> HttpResponse:
    school_class, posted = get_allowed(request.user, SchoolClass, pk, To.CHANGE), request.POST.get("form")
    new_students = bind(request, NewStudentsForm, when=posted == "students")
    if school_class.lessons.filter(date__lt=timezone.localdate()).exists():
        new_students.initial = {"starts_on": timezone.localdate()}
    new_teacher = bind(request, NewTeacherForm, when=posted == "teacher")
    roster = bind(request, RosterForm, when=posted == "roster", school_class=school_class)

    def write() -> HttpResponse:
        if new_students.is_bound:
            given = new_students.cleaned_data
            services.add_students(school_class, given["students"], starts_on=given["starts_on"])
            _mention_namesakes(request, [name for name, _code in given["students"]])
        elif new_teacher.is_bound:
            teacher = new_teacher.cleaned_data["teacher"]
            enrolment = Enrolment(school_class=school_class, person=teacher, role=Enrolment.Role.TEACHER)
            services.save_enrolments(school_class, [enrolment])
        else:
            services.save_enrolments(school_class, roster.changed_enrolments())
        messages.success(request, _("Saved."))
        return redirect("class", pk)

    enrolments, today = school_class.enrolments.select_related("person__user"), timezone.localdate()
    lesson_counts = dict(school_class.lessons.order_by().values_list("teachers").annotate(Count("pk")))
    context = {
        "school_class": school_class,
        "new_students": new_students,
        "new_teacher": new_teacher,
        "roster": roster,
        "plan": school_class.room and plan_data(school_class.room),
        "teachers": [(each, lesson_counts.get(each.person_id, 0)) for each in enrolments.teachers()],
        "left": [each for each in enrolments.students() if each.last_day < today],
        "consenting": set(consenting().filter(enrolments__school_class=pk).values_list("pk", flat=True)),
    }
    return (
        submit(new_students, write)
        or submit(new_teacher, write)
        or submit(roster, write)
        or render(request, "school/class.html", context)
    )


def _mention_namesakes(request: HttpRequest, added: list[str]) -> None:
    on_roll = students_by_name()
    if shared := dict.fromkeys(name for name in added if len(on_roll[name_words(name)]) > 1):
        text = _("Also on the roll already: %s. If that is the same child, merge them under All students.")
        messages.warning(request, text % ", ".join(shared))


def edit_enrolment(request: HttpRequest, pk: int) -> HttpResponse:
    enrolment = get_allowed(request.user, Enrolment, pk, To.CHANGE)
    person, back = enrolment.person, reverse("class", args=[enrolment.school_class_id])
    form = bind(request, EnrolmentForm, instance=enrolment, initial={"name": person.name})
    form.fields["name"].disabled = person.user_id is not None

    def write() -> HttpResponse:
        if "name" in form.changed_data:
            person.name = form.cleaned_data["name"]
            services.save_person(person)
        services.save_enrolments(enrolment.school_class, [enrolment])
        return redirect(back)

    title = _("%(person)s in %(class)s") % {"person": person.name, "class": enrolment.school_class.name}
    return form_page(
        request, form, write, title=title, back=back, delete=reverse("delete-enrolment", args=[pk])
    )
