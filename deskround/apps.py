from django.apps import AppConfig


class DeskroundConfig(AppConfig):
    name = "deskround"

    def ready(self) -> None:
        # Whatever process queues a job must send it through this app.
        import deskround.celery  # noqa: F401
