"""The job that checks a photo or clip and takes its person's look."""

from django.utils import timezone

from classroom.consent.models import consenting
from classroom.deletion import delete_files_on_commit
from classroom.jobs.attempt import Attempt
from classroom.photos.models import Photo
from classroom.photos.services import delete_photos, suggest_again
from classroom.research.embedders import embedder_folder
from classroom.storage import local_path
from classroom.videos.pictures import CROP_SIDE
from classroom.videos.suggestions import pack_looks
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
        photo.portrait, photo.looks = jpeg(likeness.portrait, CROP_SIDE), pack_looks(likeness.embeddings)
        photo.embedder = models.description["embedder"]
    except PhotoError as fault:
        photo.fault = str(fault)
    with attempt.finish():
        delete_files_on_commit([photo.upload.name])
        photo.upload = ""
        photo.save()
        suggest_again({photo.person_id})
