import base64
import datetime
import itertools

import pytest
from django.conf import settings
from django.utils import timezone
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from classroom.inputs.sources import uploads
from classroom.models.sources import Source, Upload
from tests.site.school import HEADER, ROUND, run_jobs, stays

LOG = (HEADER + stays(*ROUND)).encode()


class Tus:
    def __init__(self, client, lesson):
        self.client, self.lesson = client, lesson

    def begin(self, size=None, **metadata):
        metadata = {"filename": "log.csv", "kind": "positions", "unit": "m", **metadata}
        encoded = ",".join(
            f"{key} {base64.b64encode(value.encode()).decode()}" for key, value in metadata.items()
        )
        headers = {"Upload-Length": str(len(LOG) if size is None else size), "Upload-Metadata": encoded}
        response = self.client.post(f"/api/lessons/{self.lesson.pk}/uploads/", headers=headers)
        self.url = response.get("Location")
        return response

    def send(self, offset, chunk):
        return self.client.patch(
            self.url, chunk, "application/offset+octet-stream", headers={"Upload-Offset": str(offset)}
        )

    def offset(self):
        return int(self.client.head(self.url)["Upload-Offset"])


@pytest.fixture
def tus(school, as_user):
    return Tus(as_user(school.researcher), school.lesson)


@hypothesis_settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cuts=st.sets(st.integers(1, len(LOG) - 1), max_size=4), replies_lost=st.booleans())
def test_however_it_is_cut_and_repeated_an_upload_gives_one_whole_file(tus, cuts, replies_lost):
    Source.objects.all().delete()
    tus.begin()
    edges = [0, *sorted(cuts), len(LOG)]
    for start, end in itertools.pairwise(edges):
        assert tus.send(start, LOG[start:end]).status_code == 204
        if replies_lost:
            assert tus.send(start, LOG[start:end]).status_code == 409
        assert tus.offset() == end
    with Source.objects.get().file.open() as stored:
        assert stored.read() == LOG


def test_a_finished_upload_is_read_with_its_answers(school, tus):
    tus.begin(filename="C:\\logs\\Æøå.csv", offset="5")
    tus.send(0, LOG)
    run_jobs()
    assert Source.objects.get().name == "Æøå.csv"
    assert school.visits() == {"Ada": [(5, 25)]}


def test_an_upload_is_completed_after_a_crash_between_its_last_byte_and_its_row(tus, monkeypatch):
    tus.begin()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(uploads, "start_reading", lambda *arguments, **keywords: 1 / 0)
        tus.send(0, LOG)
    assert tus.offset() == len(LOG)
    with Source.objects.get().file.open() as stored:
        assert stored.read() == LOG


@pytest.mark.parametrize(
    ("request_with", "status", "cause"),
    [
        ({"size": 0}, 400, "log.csv is empty"),
        ({"size": 5 * 10**9 + 1}, 413, "limit of 5 GB"),
        ({"size": 20 * 10**9 + 1, "kind": "video"}, 413, "limit of 20 GB"),
        ({"size": -1}, 400, "Upload-Length"),
        ({"kind": "poem"}, 400, "not a valid choice"),
        ({"offset": "nan"}, 400, "number"),
    ],
)
def test_a_bad_upload_is_refused_before_its_first_byte(tus, request_with, status, cause):
    response = tus.begin(**request_with)
    assert response.status_code == status
    assert cause.lower() in response.text.lower()
    assert not Upload.objects.exists()


def test_options_tells_the_version_the_extensions_and_the_limit(school, tus):
    tus.begin()
    for url in (f"/api/lessons/{school.lesson.pk}/uploads/", tus.url):
        answer = tus.client.options(url, headers={"Tus-Resumable": "9.9.9"})
        told = [answer[f"Tus-{name}"] for name in ("Version", "Extension", "Max-Size")]
        assert (answer.status_code, told) == (204, ["1.0.0", "creation,termination", "20000000000"])


def test_a_request_in_another_version_changes_nothing(tus):
    tus.begin()
    url, tus.client.defaults["HTTP_TUS_RESUMABLE"] = tus.url, "0.2.2"
    for answer in (tus.send(0, LOG), tus.client.head(url), tus.client.delete(url), tus.begin()):
        assert (answer.status_code, answer["Tus-Version"]) == (412, "1.0.0")
    assert uploads.bytes_received(Upload.objects.get()) == 0


def test_more_than_was_announced_is_refused(tus):
    tus.begin(size=10)
    assert tus.send(0, LOG).status_code == 413
    assert tus.offset() == 0


def test_uploads_need_the_teachers_consent_to_begin_and_to_go_on(school, tus):
    tus.begin()
    school.teacher.person.consents.update(valid_until="2020-01-01")
    for response in (tus.send(0, LOG), tus.begin()):
        assert "Tess Smith has not agreed" in response.text
    assert not Source.objects.exists()


@pytest.mark.parametrize("how", ["stopped", "abandoned"])
def test_an_unfinished_upload_leaves_no_bytes(tus, how, django_capture_on_commit_callbacks):
    tus.begin()
    tus.send(0, LOG[:10])
    partial = settings.PARTIAL_UPLOADS / str(Upload.objects.get().pk)
    uploads.discard_abandoned()
    assert partial.exists()
    with django_capture_on_commit_callbacks(execute=True):
        if how == "stopped":
            tus.client.delete(tus.url)
        else:
            Upload.objects.update(created_at=timezone.now() - datetime.timedelta(days=8))
            uploads.discard_abandoned()
    assert not partial.exists()
