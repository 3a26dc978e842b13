"""From a phone video to a reflection."""

from django.urls import path

from frontend.views.start import class_list, drop, early_names, guides, names

urlpatterns = [
    path("lessons/start/", drop.start_lesson, name="start-lesson"),
    path("lessons/<int:pk>/next/", drop.next_step, name="next-step"),
    path("lessons/<int:pk>/class-list/", class_list.class_list, name="class-names"),
    path("videos/<int:pk>/early-names/", early_names.early_names_page, name="early-names"),
    path("videos/<int:pk>/names/", names.names_page, name="names"),
    path("filming/", guides.filming_guide, name="filming-guide"),
    path("letter/", guides.consent_letter, name="consent-letter"),
]
