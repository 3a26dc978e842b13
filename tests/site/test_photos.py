"""Photos and clips, with the real models, on a simulated class."""

import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageFilter

from classroom.core.storage import area
from classroom.models.photos import Photo
from classroom.models.videos import Figure
from classroom.pipeline import Work
from deskround import simulation
from reid.geometry.boxes import grown, iou
from reid.video.playback import write_video
from reid.video.reading import frame_at
from tests.site.school import run_jobs

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A short video, and each pupil as photographed on another occasion."""
    folder, room = tmp_path_factory.mktemp("photos"), simulation.rows_room(2, 1)
    lessons = [simulation.simulate_lesson(room, seconds=8, seed=seed) for seed in (1, 2)]
    video = simulation.render_video(lessons[0], folder / "lesson.mp4", size=(960, 540), fps=2)
    other = simulation.render_video(lessons[1], folder / "other.mp4", size=(1920, 1080), fps=1)
    frame = Image.fromarray(frame_at(folder / "other.mp4", 0))
    boxes = {name: grown(np.array(box), 0.1) for name, box in other.boxes_at(0).items()}
    photos = {name: frame.crop((*box[:2], *(box[:2] + box[2:]))) for name, box in boxes.items()}
    return folder, video, photos


def jpeg(picture, **options):
    file = io.BytesIO()
    picture.save(file, "JPEG", **options)
    return file.getvalue()


def add_photo(client, person, content, status=201):
    response = client.post(
        "/api/photos/", {"person": person.pk, "file": SimpleUploadedFile("a.jpg", content)}
    )
    assert response.status_code == status, response.text
    run_jobs(work=Work.READ_PHOTO)
    return Photo.objects.last()


def test_a_turned_photo_and_a_clip_give_suggestions_and_no_names(school, as_user, filmed):
    (folder, video, photos), client = filmed, as_user(school.teacher)
    turned = Image.Exif()
    turned[0x0112] = 6
    photo = add_photo(client, school.student("Ada"), jpeg(photos["S01"].rotate(90, expand=True), exif=turned))
    portrait = Image.open(io.BytesIO(photo.portrait))
    assert (portrait.height > portrait.width) == (photos["S01"].height > photos["S01"].width)
    frame = np.asarray(photos["S02"].resize((240, 300)))
    write_video(folder / "clip.mp4", (240, 300), ((time, frame) for time in (0, 1, 2)))
    assert not add_photo(client, school.student("Ben"), (folder / "clip.mp4").read_bytes()).fault

    school.add("video", (folder / "lesson.mp4").read_bytes(), name="lesson.mp4")
    for seat, name in (("S01", "Ada"), ("S02", "Ben")):
        figure = Figure.objects.get(suggested=school.student(name))
        assert (figure.hint, figure.found_person.person) == ("photo", None)
        assert iou(figure.boxes.boxes[:1], np.array([video.boxes_at(0)[seat]])) > 0.5


def test_poor_photos_say_what_is_wrong(school, as_user, filmed):
    photos = filmed[2]
    good, pair = photos["teacher"], Image.new("RGB", (500, 400), "grey")
    for left in (30, 280):
        pair.paste(good.resize((190, 380)), (left, 10))
    for content, cause in [
        (jpeg(good.point(lambda level: level // 8)), "too dark"),
        (jpeg(good.filter(ImageFilter.GaussianBlur(good.height / 50))), "blurred"),
        (jpeg(good.resize((good.width * 80 // good.height, 80))), "under 100 pixels"),
        (jpeg(pair), "more than one person"),
        (jpeg(Image.new("RGB", (300, 300), "grey")), "Nobody was found"),
        (jpeg(good)[:2000], "cut off"),
        (b"Ada", "text file"),
    ]:
        photo = add_photo(as_user(school.teacher), school.student("Ada"), content)
        assert (cause in photo.fault, bytes(photo.embeddings)) == (True, b""), (cause, photo.fault)


@pytest.mark.privacy
def test_a_photo_needs_consent_and_goes_with_it(school, as_user, filmed, django_capture_on_commit_callbacks):
    client, content = as_user(school.admin), jpeg(filmed[2]["S01"])
    add_photo(client, school.student("Dana"), content, status=400)
    before = set(area().names("photos"))
    with django_capture_on_commit_callbacks(execute=True):
        assert add_photo(client, school.student("Ada"), content).portrait
    assert set(area().names("photos")) == before
    school.withdraw(school.student("Ada"), "recording")
    assert not Photo.objects.exists()
