"""A study's labels, experiments and models, on a simulated video with the real libraries."""

import io
import zipfile

import numpy as np
import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from analytics.readers.boxes import read_labels
from classroom.core.storage import area
from classroom.inputs.sources.locking import locked_files
from classroom.inputs.videos.review import ask_to_close
from classroom.jobs.attempt import Attempt
from classroom.jobs.model_folders import embedder_folder, fetch
from classroom.models.jobs import Job, Step
from classroom.models.research import Embedder, Experiment, LabelFile, LabelTrack
from classroom.models.school import Person
from classroom.models.videos import Video
from classroom.pipeline import Work
from classroom.privacy.deleting import leaving_nothing
from classroom.research.bringing import bring_model
from classroom.school.services import add_students
from deskround import simulation
from reid.models.loading import load_embedder
from reid.research.label_writers import write_cvat
from reid.research.labels import Labels
from reid.video.playback import write_video
from tests.reid.scenes import SIZE
from tests.site.filming import CLASS
from tests.site.school import get_as_jobs_end, run_jobs
from tests.site.storage import every_byte, settle, table, unzipped

pytestmark = pytest.mark.privacy
FRAMES = 8


def upload(client, url, content, name="labels.xml"):
    response = client.post(url, {"file": SimpleUploadedFile(name, content)})
    run_jobs(work=Work.READ_LABELS)
    return response


def tracks():
    return {each.label: each.person and each.person.name.split()[0] for each in LabelTrack.objects.all()}


@pytest.fixture
def client(school, as_user):
    school.consent(school.teacher.person, school.student("Ada"), school.student("Ben"), scopes=["research"])
    return as_user(school.researcher)


def test_a_review_is_exported_and_numbered_tracks_find_their_people(school, client, review, tmp_path):
    reviewer = review()
    reviewer.tie()
    reviewer.confirm_all()
    url = f"/studies/{school.study.pk}/labels/{reviewer.video.pk}/"
    # The video has a frame every 10 s. Ada's code is 1, and her track's number is another.
    rows = [
        f"{frame + 1},{number},{','.join(map(str, dict(CLASS[code])[10 * frame]))},1,1,1"
        for number, code in enumerate("2134", 1)
        for frame in range(6)
    ]
    upload(client, url, "\n".join([*rows, "1,9,0,0,20,40,1,1,1"]).encode(), "gt.txt")
    assert tracks() == {"1": "Ben", "2": "Ada", "9": None}
    assert "2 tracks are of people without consent to research" in client.get(url).text

    stray, ada, cleo = LabelTrack.objects.get(label="9").pk, school.student("Ada"), school.student("Cleo")
    named = {f"track-{each.pk}": each.person_id or "" for each in LabelTrack.objects.all()} | {"name": ""}
    assert "has two boxes" in client.post(url, named | {f"track-{stray}": ada.pk}).text
    assert "Select a valid choice" in client.post(url, named | {f"track-{stray}": cleo.pk}).text
    (tmp_path / "out").write_bytes(client.post(url, {"export": "cvat"}).content)
    assert set(read_labels(tmp_path / "out").people) == {
        school.study.pseudonym(school.student(each)) for each in ("Ada", "Ben")
    }

    erasure = school.withdraw(ada, "research")
    assert (tracks(), erasure.counts, erasure.exports.count()) == ({"1": "Ben"}, {"label_tracks": 1}, 1)
    client.post(url, {"file": SimpleUploadedFile("gt.txt", b"99,1,0,0,20,40,1,1,1\n")})
    assert "the video has 6" in get_as_jobs_end(client, url, work=Work.READ_LABELS).text


def test_a_review_is_labels_for_those_who_consent_to_research(school, client, review, tmp_path):
    write_video(
        tmp_path / "grey.mp4",
        SIZE,
        ((frame / 2, np.zeros((*SIZE[::-1], 3), np.uint8)) for frame in range(120)),
    )
    reviewer = review(content=(tmp_path / "grey.mp4").read_bytes())
    reviewer.tie()
    page, url = (
        f"/studies/{school.study.pk}/experiments/",
        f"/studies/{school.study.pk}/labels/{reviewer.video.pk}/",
    )
    assert "No labels" in client.get(page).text
    reviewer.confirm_all()
    assert "3 people, from the name review" in client.get(page).text
    assert "being counted" in client.post(url, {"export": "mot"}, follow=True).text
    run_jobs(work=Work.READ_LABELS)
    with zipfile.ZipFile(io.BytesIO(client.post(url, {"export": "mot"}).content)) as archive:
        rows = np.loadtxt(archive.open("gt/gt.txt"), delimiter=",")
    assert rows.shape[0] == 3 * 120
    assert np.isclose(rows[rows[:, 0] == 21, 2:6], dict(CLASS["1"])[10], atol=0.01).all(axis=1).sum() == 1


@pytest.fixture
def filmed(school, client, tmp_path):
    """Ten pupils, with labels that give their names and a skin tone."""
    room = simulation.rows_room(2, 5)
    add_students(school.school_class, [(f"Pupil {seat.label}", "") for seat in room.seats])
    school.consent(
        *Person.objects.filter(name__startswith="Pupil"), scopes=["recording", "identification", "research"]
    )
    truth = simulation.simulate_lesson(room, seconds=FRAMES // 2, seed=1)
    rendered = simulation.render_video(truth, tmp_path / "film.mp4", size=(640, 360), fps=2)
    source = school.add("video", (tmp_path / "film.mp4").read_bytes(), name="film.mp4", run=False)
    run_jobs(work=Work.READ)
    rows = [
        (frame, f"Pupil {label}", box)
        for frame in range(FRAMES)
        for label, box in rendered.boxes_at(frame / 2).items()
        if label != simulation.TEACHER
    ]
    frames, names, boxes = zip(*rows, strict=True)
    labels = Labels.of(np.array(boxes), names, frames=np.array(frames), skin_tones=["3"] * len(rows))
    upload(client, f"/studies/{school.study.pk}/labels/{source.pk}/", write_cvat(labels))
    return source


@pytest.mark.models
@pytest.mark.django_db(transaction=True)
def test_a_model_is_trained_scored_used_and_retired_by_a_withdrawal(
    school, client, filmed, as_user, tmp_path, monkeypatch
):
    import torch

    from reid.research.agw.network import Agw

    torch.save(Agw(width=2).state_dict(), tmp_path / "narrow.pth")
    start, study = bring_model(tmp_path / "narrow.pth", "Narrow"), f"/studies/{school.study.pk}"
    common = {"sources": [filmed.pk], "every_seconds": 0.5, "iou": 0, "seed": 0}
    training = {"name": "Tuned", "start": start.pk, "form": "plain", "epochs": 2, "patience": 2}
    page = client.post(f"{study}/experiments/train/", common | training).url

    def cancel_in_the_second_epoch(attempt, share):
        if share > 0.5 and Job.objects.filter(step=Step.TRAINING).exists():
            client.post(page, {"cancel": ""})
            attempt.begin(Step.TRAINING, share)

    monkeypatch.setattr(Attempt, "report", cancel_in_the_second_epoch)
    run_jobs(work=Work.EXPERIMENT)
    monkeypatch.undo()
    assert [path.suffix for path in settings.DATA_FOLDER.rglob("*") if path.suffix in (".png", ".state")] == [
        ".state"
    ]
    client.post(page, {"again": ""})
    run_jobs(work=Work.EXPERIMENT)
    assert (
        "Split by person: 6 people for training, 2 for validation and 2 for testing" in client.get(page).text
    )
    model = Embedder.objects.get(name="Tuned")
    assert model.trained_on.count() == 8

    scoring = {"study": school.study.pk, "kind": "evaluate", "name": "Scores", "embedders": [model.pk]}
    options = {"every_seconds": 0.5, "iou": 0, "draws": 2}
    made = client.post(
        "/api/experiments/", {**scoring, "sources": [filmed.pk], "settings": options}, "application/json"
    ).json()
    report = get_as_jobs_end(client, f"/experiments/{made['id']}/", work=Work.EXPERIMENT).text
    result = client.get(f"/api/experiments/{made['id']}/").json()["result"]
    assert (result["selection"]["scored"], len(result["models"]), len(result["audits"])) == (2, 2, 2)
    assert str(model) in report
    assert "Pupil" not in report
    assert table(unzipped(client.post(f"/experiments/{made['id']}/files/")), "retrieval")

    client.post(f"{study}/model/", {"embedder": model.pk})
    run_jobs(work=Work.FIND_PEOPLE)
    assert Video.objects.get().made_with["embedder"].startswith(model.key)

    seen, unseen = (
        model.trained_on.first(),
        Person.objects.filter(name__startswith="Pupil").exclude(embedders=model)[0],
    )
    assert (
        table(unzipped(as_user(school.admin).post(f"/people/{seen.pk}/export/")), "research_labels")[0][
            "skin_tone"
        ]
        == "3"
    )
    assert seen not in leaving_nothing(seen.enrolments.all())
    school.withdraw(unseen, "research")
    assert embedder_folder([school.school_class.pk]) == fetch(model)
    assert "the result was erased" in client.get(f"/experiments/{made['id']}/").text
    assert school.withdraw(seen, "research").counts["embedders"] == 1
    assert embedder_folder([school.school_class.pk]) is None
    assert models_kept() == {start.key}
    assert not Experiment.objects.filter(result__isnull=False).exists()

    school.withdraw(seen, removes_person=True)
    settle()
    # Nobody in the video has a name, so it waits for its teacher.
    ask_to_close(Video.objects.get(source__in=locked_files()))
    settle()
    assert seen.name.encode() not in every_byte()
    assert not LabelFile.objects.exists()


def models_kept():
    on_this_host = {path.name for path in [*settings.MODELS.iterdir(), *settings.MODEL_COPIES.iterdir()]}
    in_storage = {name.partition("/")[0] for name in area("models").names()}
    assert on_this_host <= in_storage
    return in_storage


def test_an_onnx_folder_is_brought_and_an_admin_makes_it_the_sites(school, as_user, tmp_path):
    from reid.errors import ModelError
    from tests.reid.test_embedders import save_model

    with pytest.raises(ModelError, match="must hold one"):
        bring_model(tmp_path, "Empty")
    save_model(tmp_path / "osnet")
    model, admin = bring_model(tmp_path / "osnet", "OSNet"), as_user(school.admin)
    assert models_kept() == {model.key}
    admin.post("/models/", {"embedder": model.pk})
    assert load_embedder(embedder_folder([school.school_class.pk]))[1].startswith(model.key)
    assert as_user(school.researcher).post(f"/models/{model.pk}/delete/").status_code == 404
    admin.post(f"/models/{model.pk}/delete/")
    assert embedder_folder([school.school_class.pk]) is None


def test_the_api_checks_an_experiments_settings(school, client, review):
    body = {"study": school.study.pk, "kind": "train", "name": "A", "sources": [review().video.pk]}
    for options, cause in (
        ({"epochs": 0}, "epochs"),
        ({"speed": 1}, "The settings are"),
        ([], "The settings are"),
    ):
        response = client.post("/api/experiments/", body | {"settings": options}, "application/json")
        assert (response.status_code, cause in response.text) == (400, True)
    made = client.post("/api/experiments/", body, "application/json").json()
    assert (made["settings"]["iou"], made["state"]) == (0.8, "queued")
    run_jobs(work=Work.EXPERIMENT)
    assert "with labels" in client.get(f"/api/experiments/{made['id']}/").json()["error"]
