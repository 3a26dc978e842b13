"""Lessons, and the files and records that are brought to them."""

from django.urls import path

from frontend.views import deleting, home, lessons, logs, platform, redoing, sources

urlpatterns = [
    path("", home.home, name="home"),
    path("classes/<int:pk>/lessons/", home.class_lessons, name="class-lessons"),
    path("classes/<int:pk>/lessons/new/", lessons.new_lesson, name="new-lesson"),
    path("classes/<int:pk>/platform/", platform.import_records, name="import-platform"),
    path("lessons/<int:pk>/", lessons.lesson_page, name="lesson"),
    path("lessons/<int:pk>/files/", lessons.lesson_files, name="lesson-files"),
    path("lessons/<int:pk>/edit/", lessons.edit_lesson, name="edit-lesson"),
    path("lessons/<int:pk>/delete/", deleting.delete_lesson, name="delete-lesson"),
    path("lessons/<int:pk>/redo/", redoing.redo_page, name="redo-lesson"),
    path("lessons/<int:pk>/redo/undo/", redoing.undo, name="undo-redo"),
    path("lessons/<int:pk>/seating/", lessons.seating, name="seating"),
    path("lessons/<int:pk>/phases/", lessons.phases, name="phases"),
    path("lessons/<int:pk>/platform/", platform.lesson_records, name="lesson-platform"),
    path("phases/<int:pk>/delete/", lessons.delete_phase, name="delete-phase"),
    path("jobs/<int:pk>/cancel/", sources.cancel_job, name="cancel-job"),
    path("jobs/<int:pk>/retry/", sources.retry_job, name="retry-job"),
    path("files/<int:pk>/", sources.source_settings, name="source"),
    path("files/<int:pk>/delete/", deleting.delete_source, name="delete-source"),
    path("files/<int:pk>/import/", logs.import_page, name="import-log"),
]
