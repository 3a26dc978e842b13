"""Lessons, and the files and records that are brought to them."""

from django.urls import path

from frontend.views.lessons import home, lesson, logs, platform, redoing, sources
from frontend.views.privacy import deleting

urlpatterns = [
    path("", home.home, name="home"),
    path("classes/<int:pk>/lessons/", home.class_lessons, name="class-lessons"),
    path("classes/<int:pk>/lessons/new/", lesson.new_lesson, name="new-lesson"),
    path("classes/<int:pk>/platform/", platform.import_records, name="import-platform"),
    path("lessons/<int:pk>/", lesson.lesson_page, name="lesson"),
    path("lessons/<int:pk>/files/", lesson.lesson_files, name="lesson-files"),
    path("lessons/<int:pk>/edit/", lesson.edit_lesson, name="edit-lesson"),
    path("lessons/<int:pk>/delete/", deleting.delete_lesson, name="delete-lesson"),
    path("lessons/<int:pk>/redo/", redoing.redo_page, name="redo-lesson"),
    path("lessons/<int:pk>/redo/undo/", redoing.undo, name="undo-redo"),
    path("lessons/<int:pk>/seating/", lesson.seating, name="seating"),
    path("lessons/<int:pk>/phases/", lesson.phases, name="phases"),
    path("lessons/<int:pk>/platform/", platform.lesson_records, name="lesson-platform"),
    path("phases/<int:pk>/delete/", lesson.delete_phase, name="delete-phase"),
    path("jobs/<int:pk>/cancel/", sources.cancel_job, name="cancel-job"),
    path("jobs/<int:pk>/retry/", sources.retry_job, name="retry-job"),
    path("files/<int:pk>/", sources.source_settings, name="source"),
    path("files/<int:pk>/delete/", deleting.delete_source, name="delete-source"),
    path("files/<int:pk>/import/", logs.import_page, name="import-log"),
]
