"""An admin's pages for a class and who is in it."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed
from classroom.consent.models import consenting
from classroom.rooms.models import Seat
from classroom.school import services, usual_seats
from classroom.school.models import Enrolment, Person, SchoolClass
from frontend.forms import DateInput, act, bind, confirm_deletion, form_page, require_admin, submit
from frontend.views.rooms import plan_data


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
    teacher = forms.ModelChoiceField(
        Person.objects.filter(user__is_teacher=True, user__is_active=True),
        label=gettext_lazy("Teacher to add"),
    )


class RosterForm(forms.Form):
    """The code and usual seat of every current student."""

    def __init__(self, *, school_class: SchoolClass, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        current = school_class.enrolments.students().not_left_by(timezone.localdate())
        self.enrolments = list(current.select_related("person"))
        seats = [("", "—"), *Seat.objects.filter(room=school_class.room).values_list("pk", "label")]
        for each in self.enrolments:
            # Only what this user changed is saved, so an old page cannot undo somebody else's work.
            common: dict[str, Any] = {"required": False, "show_hidden_initial": True}
            self.fields[f"code-{each.pk}"] = forms.CharField(max_length=50, initial=each.code, **common)
            self.fields[f"seat_id-{each.pk}"] = forms.TypedChoiceField(
                choices=seats, coerce=int, empty_value=None, initial=each.seat_id, **common
            )
            for field, label in (("code", _("Code of %s")), ("seat_id", _("Seat of %s"))):
                self.fields[f"{field}-{each.pk}"].widget.attrs["aria-label"] = label % each.person.name

    def rows(self) -> list[tuple[Enrolment, forms.BoundField, forms.BoundField]]:
        return [(each, self[f"code-{each.pk}"], self[f"seat_id-{each.pk}"]) for each in self.enrolments]

    def changed_enrolments(self) -> set[Enrolment]:
        by_id, changed = {str(each.pk): each for each in self.enrolments}, set()
        for name in self.changed_data:
            field, pk = name.split("-")
            setattr(by_id[pk], field, self.cleaned_data[name])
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
    rows = allowed(request.user, SchoolClass).annotate(
        student_count=Count("enrolments", filter=Q(enrolments__in=current))
    )
    return render(
        request, "school/classes.html", {"classes": rows.select_related("room").order_by("name_order", "pk")}
    )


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
        elif new_teacher.is_bound:
            teacher = new_teacher.cleaned_data["teacher"]
            enrolment = Enrolment(school_class=school_class, person=teacher, role=Enrolment.Role.TEACHER)
            services.save_enrolments(school_class, [enrolment])
        else:
            services.save_enrolments(school_class, roster.changed_enrolments())
        messages.success(request, _("Saved."))
        return redirect("class", pk)

    enrolments, today = school_class.enrolments.select_related("person"), timezone.localdate()
    context = {
        "school_class": school_class,
        "new_students": new_students,
        "new_teacher": new_teacher,
        "roster": roster,
        "plan": school_class.room and plan_data(school_class.room),
        "teachers": enrolments.teachers().not_left_by(today),
        "left": enrolments.filter(ends_on__lt=today),
        "consenting": set(consenting().filter(enrolments__school_class=pk).values_list("pk", flat=True)),
    }
    return (
        submit(new_students, write)
        or submit(new_teacher, write)
        or submit(roster, write)
        or render(request, "school/class.html", context)
    )


@require_POST
def seat_in_order(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    return act(request, lambda: usual_seats.seat_in_order(school_class), back=reverse("class", args=[pk]))


def delete_class(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    return confirm_deletion(
        request,
        lambda: services.delete_class(school_class),
        name=school_class.name,
        consequence=_("Students who are in no other class go with it, and so does their record of consent."),
        back=reverse("class", args=[pk]),
        then=reverse("classes"),
    )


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


def delete_enrolment(request: HttpRequest, pk: int) -> HttpResponse:
    enrolment = get_allowed(request.user, Enrolment, pk, To.CHANGE)
    back = reverse("class", args=[enrolment.school_class_id])
    return confirm_deletion(
        request,
        lambda: services.delete_enrolment(enrolment),
        name=enrolment.person.name,
        consequence=_(
            "This is for someone added to the class by mistake. For someone who has left, give a last day."
        ),
        back=back,
        then=back,
    )
