"""What a teacher reads: the reflection, the replay, measures and the term."""

from django.urls import path

from frontend.views.results import (
    downloads,
    measures,
    observing,
    participation,
    reflecting,
    reflection,
    replay,
    sharing,
    term,
)

urlpatterns = [
    path("classes/<int:pk>/term/", term.term_page, name="term"),
    path("classes/<int:pk>/term/compare/", term.compare, name="compare"),
    path("classes/<int:pk>/term/students/<int:student>/", term.student_page, name="term-student"),
    path("classes/<int:pk>/term/<slug:table>.csv", term.term_csv, name="term-table"),
    path("lessons/<int:pk>/reflection/", reflection.reflection_page, name="reflection"),
    path("lessons/<int:pk>/reflection/download/", downloads.offline_reflection, name="offline-reflection"),
    path("lessons/<int:pk>/tables/<slug:table>.csv", downloads.lesson_csv, name="lesson-table"),
    path("lessons/<int:pk>/guess/", reflecting.guess, name="guess"),
    path("lessons/<int:pk>/intention/", reflecting.intention, name="intention"),
    path("lessons/<int:pk>/wrong-visit/", reflecting.wrong_visit, name="wrong-visit"),
    path("intentions/<int:pk>/answer/", reflecting.answer_intention, name="answer-intention"),
    path("lessons/<int:pk>/participation/", participation.participation_page, name="participation"),
    path("lessons/<int:pk>/replay/", replay.replay_page, name="replay"),
    path("lessons/<int:pk>/replay/heat.csv", downloads.heat_csv, name="replay-heat"),
    path("lessons/<int:pk>/measures/", measures.measures_page, name="measures"),
    path("lessons/<int:pk>/observe/", observing.observe, name="observe"),
    path("lessons/<int:pk>/observers/", observing.observers, name="observers"),
    path("lessons/<int:pk>/sharing/", sharing.sharing, name="sharing"),
    path("shares/<int:pk>/stop-sharing/", sharing.stop_sharing, name="stop-sharing"),
    path("files/<int:pk>/offset/", observing.set_offset, name="set-offset"),
    path("videos/<int:pk>/observe/", observing.observe_video, name="observe-video"),
]
