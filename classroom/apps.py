from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from classroom.core.sampling import stop_sampling_content


class ClassroomConfig(AppConfig):
    name = "classroom"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        post_migrate.connect(stop_sampling_content, sender=self)
        import_module("classroom.privacy.backups.deletions").watch_deletions()
