"""Closing a review, on a video of fine stripes: wherever they survive, the picture is clear."""

import functools
import tempfile
import uuid
from pathlib import Path
from urllib.parse import unquote

import av
import cv2
import httpx
import numpy as np
import pytest
from django.conf import settings

from classroom.inputs.videos.corrections import record
from classroom.inputs.videos.keys import key_of
from classroom.models.sources import Source
from classroom.models.videos import Figure, Segment
from classroom.school.lessons.services import share
from reid.geometry.boxes import corners
from reid.identity.marks import Mark
from reid.video.playback import write_video
from reid.video.reading import frame_at
from tests.reid.scenes import FLOOR_POINTS, SEATS, SIZE, moments, scene, sits
from tests.site.filming import CLASS, SECONDS, rescan
from tests.site.school import run_jobs
from tests.site.storage import settle, stored_files

pytestmark = [pytest.mark.privacy, pytest.mark.django_db(transaction=True)]

EARLY, LATE = 10.25, 50.25
ADA = CLASS["1"][0][1]


@functools.cache
def stripes():
    picture = np.zeros((SIZE[1], SIZE[0], 3), np.uint8)
    picture[:, np.arange(SIZE[0]) % 4 < 2] = 255
    tone = av.AudioFrame.from_ndarray(np.full((1, 32_000), 0.5, np.float32), "fltp", "mono")
    tone.sample_rate, tone.pts = 32_000, 0
    with tempfile.TemporaryDirectory() as folder:
        frames = ((time, picture) for time in (0, EARLY, LATE, SECONDS - 0.1))
        write_video(Path(folder, "stripes.mp4"), SIZE, frames, iter([(0, tone)]))
        return Path(folder, "stripes.mp4").read_bytes()


@pytest.fixture
def closed(review):
    def close(people=CLASS, *, before=lambda user: user.confirm_all(), tied=True, **options):
        user = review(people, content=stripes(), **options)
        if tied:
            user.tie()
        before(user)
        user.send("post", "close/", {}, 202)
        settle()
        return user

    return close


def served(client, video, which="masked"):
    response = client.get(f"/api/videos/{video.pk}/{which}/")
    if url := response.get("X-Send-Url"):
        (copy := settings.DATA_FOLDER.with_name(uuid.uuid4().hex)).write_bytes(httpx.get(url).content)
        return copy
    return response.get("X-Send-File") and Path(unquote(response["X-Send-File"]))


def share_clear(path, box, time=EARLY):
    grey = frame_at(path, time + 0.01)[..., 0]
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, 3)))
    left, top, right, bottom = np.rint(corners(np.array(box))).astype(int)
    return (contrast[top:bottom, left:right] > 100).mean()


def clear_people(path, time=EARLY):
    shares = {
        who: share_clear(path, dict(rows)[time // 1], time) for who, rows in CLASS.items() if who != "teacher"
    }
    assert all(share == 0 or share > 0.5 for share in shares.values()), shares
    return {who for who, share in shares.items() if share}


def test_a_refusal_replaces_the_original_with_a_silent_copy_and_the_page_says_so_first(school, closed):
    def read_the_page(user):
        user.confirm_all()
        run_jobs()
        with av.open(served(user.client, user.video, "playback")) as original:
            assert original.streams.audio
        url = f"/videos/{user.video.pk}/close/"
        assert "original video will be deleted for good" in user.client.get(url).text
        assert "Read it again" in user.client.post(url).text

    user = closed(before=read_the_page)
    # One for the school, and one for the study, to which nobody has consented.
    assert sorted(map(clear_people, stored_files())) == [set(), {"1", "2", "3"}]
    for path in stored_files():
        with av.open(path) as masked:
            assert not masked.streams.audio
    assert share_clear(served(user.client, user.video), (1000, 0, 280, 100)) == 0
    assert (Segment.objects.count(), Figure.objects.count()) == (0, 4)
    assert school.visits() == {"Ada": [(0, 21)]}
    user.say("unknown", "1", status=400)
    user.send("post", "reopen/", {}, 400)


def test_a_name_that_nobody_confirmed_stays_blurred(closed):
    user = closed(before=lambda user: user.name("2", "Ben"))
    assert clear_people(served(user.client, user.video)) == {"2"}


def test_a_pupil_whom_the_detector_never_saw_is_blurred_even_inside_a_classmates_box(school, closed):
    # Dana sits right behind Ada, and gets no box at all.
    school.student("Dana").placements.update(x=1.9, y=1.6)
    dana = sits(0, 1, (1.9, 1.6))[0][1]

    def name(user):
        user.name("1", "Ada")
        user.name("2", "Ben")

    user = closed({who: rows for who, rows in CLASS.items() if who != "4"}, before=name)
    masked = served(user.client, user.video)
    assert share_clear(masked, dana) == 0
    assert share_clear(masked, CLASS["2"][0][1]) > 0.5


@pytest.mark.parametrize("seen_until", [SECONDS, 5])
def test_a_pupil_who_overlaps_a_classmate_is_blurred_also_once_the_detector_loses_them(closed, seen_until):
    beside = (ADA[0] - 0.6 * ADA[2], *ADA[1:])
    people = {**CLASS, "4": [(time, beside) for time in moments(0, seen_until)]}
    user = closed(people, tied=False, before=lambda user: user.name("1", "Ada"))
    masked = served(user.client, user.video)
    assert share_clear(masked, beside, LATE) == 0
    assert share_clear(masked, ADA, LATE) > 0.2


def test_a_pupil_whom_the_tracker_takes_for_a_confirmed_look_alike_is_blurred(school, closed):
    # Ada leaves, and Dana takes her seat unseen.
    people = {
        **CLASS,
        "1": sits(0, 25, SEATS["1"]),
        "4": [*sits(0, 25, SEATS["4"]), *sits(35, SECONDS, SEATS["1"])],
    }

    def name(user):
        ada = key_of(school.student("Ada").pk)
        record(user.video, "name", [Mark(10, ADA, ada)], by=school.teacher)
        run_jobs()
        assert user.card("4", at=50).found_person.person.name == "Ada Okafor"

    user = closed(people, in_uniform=True, before=name)
    masked = served(user.client, user.video)
    assert (share_clear(masked, ADA, EARLY) > 0.5, share_clear(masked, ADA, LATE)) == (True, 0)


def test_a_pupil_whom_the_user_confirms_under_a_wrong_name_is_blurred_in_their_own_seat(closed):
    user = closed(before=lambda user: user.name("4", "Ben"))
    assert clear_people(served(user.client, user.video)) == set()


def test_each_withdrawal_and_each_name_taken_out_blurs_one_more(school, closed):
    user = closed()
    school.withdraw(school.student("Ben"), "recording")
    assert not served(user.client, user.video)
    settle()
    assert clear_people(served(user.client, user.video)) == {"1", "3"}
    user.client.post(f"/found-people/{user.card('3').pk}/delete/")
    settle()
    assert sorted(map(clear_people, stored_files())) == [set(), {"1"}]
    assert school.visits() == {"Ada": [(0, 21)]}


def test_researchers_get_a_copy_of_only_those_who_consent_to_research(school, closed, as_user):
    school.consent(school.student("Dana"))
    school.consent(school.student("Ada"), school.student("Ben"), scopes=["research"])
    video, researcher, colleague = closed().video, as_user(school.researcher), as_user(school.colleague)
    assert served(as_user(school.teacher), video, "playback")
    assert not served(colleague, video)
    share(school.lesson, school.colleague)
    assert not served(researcher, video, "playback") and not served(colleague, video, "playback")
    assert clear_people(served(colleague, video)) == {"1", "2", "3", "4"}
    assert clear_people(served(researcher, video)) == {"1", "2"}
    school.withdraw(school.student("Ben"), "research")
    assert not served(researcher, video)
    settle()
    assert clear_people(served(researcher, video)) == {"1"}


def test_a_visitor_has_not_consented_either(school, closed):
    school.consent(school.student("Dana"))
    closed({**CLASS, "visitor": sits(0, SECONDS, (4, 4))}, before=lambda user: user.say("unknown", "visitor"))
    assert not Source.objects.get().file


def test_floor_points_can_be_mended_after_closing(school, closed):
    user, teacher = closed(), school.teacher.person.pk
    before = school.reflection().tracks[teacher].xy
    user.tie(floor_points=np.add(FLOOR_POINTS, [0, 0, 0.3, 0]).tolist())
    assert np.allclose(school.reflection().tracks[teacher].xy - before, [0.3, 0], atol=0.01)
    assert (school.reflection().tracks[school.student("Ada").pk].xy == SEATS["1"]).all()
    assert user.client.get(f"{user.url}frame/?time=1")["Content-Type"] == "image/jpeg"


def test_a_review_whose_original_is_kept_opens_again_with_its_names(school, closed):
    school.consent(school.student("Dana"))
    user = closed()
    user.send("post", "reopen/", {}, 202)
    user.video.refresh_from_db()
    rescan(user.video, scene(CLASS)[0])
    assert Figure.objects.filter(basis="confirmed").count() == 5
    user.say("unknown", "1")
    assert not served(user.client, user.video)


def test_the_next_file_still_knows_whom_not_to_name(school, review):
    swapped = {
        **CLASS,
        "1": sits(0, 25, SEATS["1"]) + sits(35, SECONDS, SEATS["4"]),
        "4": sits(0, 25, SEATS["4"]) + sits(35, SECONDS, SEATS["1"]),
    }
    first = review(swapped, content=stripes())
    first.tie()
    second = review(
        {**CLASS, "4": CLASS["1"], "1": sits(30, SECONDS, (4, 4))}, in_uniform=True, content=stripes()
    )
    assert second.card("4").basis == "no_consent"
    first.send("post", "close/", {}, 202)
    assert second.card("4").basis == "no_consent"
