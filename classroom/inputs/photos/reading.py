"""The job that checks a photo or clip and embeds its person."""

from django.utils import timezone

from classroom.core.storage import local_path
from classroom.inputs.photos.services import delete_photos, suggest_again
from classroom.inputs.videos.suggestions import pack_embeddings
from classroom.jobs.attempt import Attempt
from classroom.jobs.model_folders import embedder_folder
from classroom.models.consent import consenting
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.photos import Photo
from classroom.models.videos import CROP_SIDE
from reid.errors import PhotoError
from reid.scanning.photos import embed_photo
from reid.scanning.scan import load_models
from reid.video.stills import jpeg


def read_photo(attempt: Attempt, photo: Photo) -> None:
    if not consenting(on_video=True).filter(pk=photo.person_id).exists():
        with attempt.finish():
            delete_photos(Photo.objects.filter(pk=photo.pk))
        return
    models = load_models(
        embedder_folder(photo.person.enrolments.not_left_by(timezone.localdate()).values("school_class"))
    )
    try:
        with local_path(photo.upload, attempt.scratch) as path:
            likeness = embed_photo(path, models)
        photo.portrait, photo.embeddings = (
            jpeg(likeness.portrait, CROP_SIDE),
            pack_embeddings(likeness.embeddings),
        )
        photo.embedder = models.description["embedder"]
    except PhotoError as fault:
        photo.fault = str(fault)
    with attempt.finish():
        delete_files_on_commit([photo.upload.name])
        photo.upload = ""
        photo.save()
        suggest_again({photo.person_id})
