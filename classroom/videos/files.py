"""The files that are made from a video. They lie beside it, under its name."""

from django.core.files import File
from django.core.files.storage import default_storage

from classroom.videos.models import Stretch, Video


def store(video: Video, suffix: str, content: File) -> str:
    """Call it inside a checkpoint, so that an attempt that has lost its job cannot touch its successor's."""
    name = f"{video.source.file.name}.{suffix}"
    default_storage.delete(name)
    return default_storage.save(name, content)


def names_made_from(source_id: int) -> list[str]:
    rows = [
        *Stretch.objects.filter(video=source_id).values_list("file", "crops"),
        *Video.objects.filter(pk=source_id).values_list("trails", "playback"),
    ]
    return [name for row in rows for name in row]
