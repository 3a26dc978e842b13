import io
import zipfile

import pytest
from django.core.exceptions import ValidationError

from classroom.models.rooms import Seat
from classroom.school.lessons.seating import set_seating
from classroom.school.rooms.services import save_room, set_seats
from deskround import simulation
from tests.site.school import get_as_jobs_end, run_jobs


@pytest.fixture
def observed(school):
    room = simulation.tables_room(1, 4)
    set_seats(
        school.room,
        [Seat(label=str(at), x=seat.x, y=seat.y, group="A") for at, seat in enumerate(room.seats, 1)],
    )
    seats = {each.pk: school.room.seats.get(label=each.seat_label) for each in school.lesson.placements.all()}
    set_seating(school.lesson, seats=seats, absent={})
    truth = simulation.simulate_lesson(room, seconds=2400, seed=1)
    school.add("positions", simulation.position_log(truth, seed=1))
    school.add("observations", simulation.observation_log(truth, seed=1).replace(b"S0", b""))


def test_a_tuned_classifier_is_applied_and_the_reflection_says_how_reliable_it_is(school, observed, as_user):
    user, address = as_user(school.teacher), f"/api/rooms/{school.room.pk}/tuning/"
    reflection = f"/lessons/{school.lesson.pk}/reflection/"
    assert "has not been tuned" in user.get(reflection).text
    assert user.post(address, {}, "application/json").json()["state"] == "queued"
    classifier = get_as_jobs_end(user, address).json()["methods"]["classifier"]
    user.post(f"/rooms/{school.room.pk}/tuning/apply/", {"choice": "classifier"})
    school.redo("detector")
    assert (
        f"it finds about {round(100 * classifier['recall'])}% of what an observer logs"
        in user.get(reflection).text
    )
    chances = [
        chance
        for stop in user.get(f"/api{reflection}").json()["stops"]
        for chance in stop["probabilities"].values()
    ]
    assert classifier["detector"]["classifier"]["threshold"] <= min(chances) < max(chances) < 1

    page = user.get(f"/rooms/{school.room.pk}/tuning/", {"cut_off": 1, "power": "nan"}).text
    assert "No setting reaches a precision above 1." in page
    assert "In use</span>" in page
    assert user.post(f"{address}apply/", {"choice": "conditional", "cut_off": 1}).status_code == 400
    files = zipfile.ZipFile(io.BytesIO(user.get(f"/rooms/{school.room.pk}/tuning/files/").content))
    assert files.read("grid.csv").count(b"\n") == 811

    school.room.refresh_from_db()
    assert save_room(school.room).reliability
    school.room.stop_duration = 50
    with pytest.raises(ValidationError, match="come from tuning"):
        save_room(school.room)
    school.room.visit_method = "nearest"
    save_room(school.room)
    school.redo("detector")
    assert "has not been tuned" in user.get(reflection).text


@pytest.mark.privacy
def test_a_researcher_tunes_only_on_those_who_consent_to_research(school, observed, as_user):
    user, address = as_user(school.researcher), f"/api/rooms/{school.room.pk}/tuning/"
    assert user.post(address, {"lessons": [school.lesson.pk]}, "application/json").status_code == 400
    school.consent(school.teacher.person, school.student("Ada"), scopes=["research"])
    user.post(address, {}, "application/json")
    run_jobs()
    counts = user.get(address).json()["methods"]["range"]
    visits = [row for row in school.reflection().observations if school.student("Ada").pk in row.students]
    assert counts["hits"] + counts["misses"] == len(visits)
    assert as_user(school.teacher).get(address).json()["methods"] == {}


def test_a_tuning_that_ends_as_its_page_is_made_is_shown(school, observed, as_user):
    user, address = as_user(school.teacher), f"/rooms/{school.room.pk}/tuning/"
    user.post(f"/api{address}", {}, "application/json")
    assert 'id="recommended"' in get_as_jobs_end(user, address).text
