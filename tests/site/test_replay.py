import json
import re
from functools import cache

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analytics.tracks import Track
from classroom.models.consent import Consent, Scope
from classroom.models.exports import Export
from classroom.models.lessons import Phase
from classroom.models.reflecting import Note
from classroom.models.school import Person
from classroom.models.videos import MaskedCopy, Video
from classroom.school.lessons.services import share
from classroom.school.services import add_students
from frontend.replay.data import packed
from tests.site.school import HEADER, NAMES, ROUND, stays
from tests.site.taking_part import next_lesson

WALK = HEADER + stays(*ROUND) + "".join(stays((0, 60, 2, 2), person=code) for code in NAMES)


@pytest.fixture
def get(school, as_user):
    client_of = cache(as_user)
    return lambda user, **query: client_of(user).get(f"/lessons/{school.lesson.pk}/replay/", query)


def data_in(response):
    return json.loads(re.search(r'id="replay-data"[^>]*>(.*?)</script>', response.text)[1])


def of_kind(data, kind):
    return [event for event in data["events"] if event["kind"] == kind]


def test_an_empty_replay_says_what_to_do_and_is_only_for_those_who_may_reflect(school, get):
    assert "Add a video, a position log" in get(school.teacher).text
    for user in (school.admin, school.colleague, school.researcher, school.outsider):
        assert get(user).status_code == 404
    assert get(school.outsider, only="events").status_code == 404
    assert get(school.outsider, outline=1).status_code == 404
    assert get(school.teacher, outline="²").status_code == 404


def test_each_reader_gets_only_the_people_and_words_that_are_theirs_to_see(school, get):
    ada, teacher = school.student("Ada"), school.teacher.person
    school.add("positions", WALK)
    school.consent(ada, teacher, scopes=[Scope.RESEARCH])
    Note.objects.create(lesson=school.lesson, time=5, text="</script> Ada helps Ben")
    Phase.objects.create(lesson=school.lesson, kind="other", name="Ada and Ben", start=0, end=30)
    share(school.lesson, school.colleague)
    share(school.lesson, school.researcher)

    own, colleagues, researchers = map(get, (school.teacher, school.colleague, school.researcher))
    assert len(data_in(own)["tracks"]) == len(data_in(own)["people"]) == 4
    assert of_kind(data_in(own), "note")[0]["text"] == "</script> Ada helps Ben"
    assert data_in(colleagues) == data_in(own)
    assert ['id="note"' in page.text for page in (own, colleagues, researchers)] == [True, False, False]

    assert not re.search(r"\b(Ada|Ben|Cleo|Dana|Tess)\b", researchers.text)
    assert set(data_in(researchers)["tracks"]) == {str(ada.pk), str(teacher.pk)}
    assert of_kind(data_in(researchers), "note") == []
    assert of_kind(data_in(researchers), "phase")[0]["text"] == "Other"


def test_an_observers_visits_count_without_paths_until_one_is_called_wrong(school, get, as_user):
    ada = school.student("Ada").pk
    school.add("observations", "start,end,students\n10,20,1\n")
    [visit] = data_in(get(school.teacher))["events"]
    assert (visit["kind"], visit["students"], visit["isCounted"]) == ("logged", [ada], True)

    wrong = {"lesson": school.lesson.pk, "student": ada, "time": 15}
    as_user(school.teacher).post("/api/wrong-visits/", wrong, "application/json")
    [mark] = get(school.teacher, only="events").json()["events"]
    assert (mark["kind"], mark["students"], mark["start"]) == ("wrong", [ada], 15)
    assert data_in(get(school.teacher))["events"] == [mark], "the last visit can still be counted again"


def test_each_user_gets_their_own_copy_of_a_video_and_outlines_of_those_it_shows(school, get, review):
    video, ada, ben = review().video, school.student("Ada"), school.student("Ben")
    share(school.lesson, school.colleague)
    for found, person in zip(video.source.found_people.all(), (ada, ben), strict=False):
        found.person = person
        found.save()
    Video.objects.update(playback="playback.mp4")
    video.source.offset = 30
    video.source.save()

    def outlined(user, person):
        return list(get(user, outline=person.pk).json()) == [str(video.pk)]

    [own], [none] = (data_in(get(user))["videos"] for user in (school.teacher, school.colleague))
    assert (own["address"], own["start"], own["end"]) == (f"/api/videos/{video.pk}/playback/", 30, 90)
    assert none["address"] is None
    assert "once its names have been reviewed" in none["caption"]

    MaskedCopy.objects.create(video=video, file="masked.mp4").shown.add(ada)
    assert data_in(get(school.colleague))["videos"][0]["address"] == f"/api/videos/{video.pk}/masked/"
    assert outlined(school.teacher, ben)
    assert outlined(school.colleague, ada)
    assert not outlined(school.colleague, ben)
    Consent.objects.filter(person=ben, scope=Scope.IDENTIFICATION).delete()
    assert not outlined(school.teacher, ben)


def test_queries_do_not_grow_with_the_class(school, as_user):
    client = as_user(school.teacher)

    def count_queries(log):
        school.add("positions", log)
        client.get(address := f"/lessons/{school.lesson.pk}/replay/")
        with CaptureQueriesContext(connection) as queries:
            tracks = data_in(client.get(address))["tracks"]
        return len(queries), len(tracks)

    few, _tracked = count_queries(WALK)
    codes = [f"N{number}" for number in range(4)]
    add_students(school.school_class, [(f"Pupil {code}", code) for code in codes])
    school.consent(*Person.objects.filter(name__startswith="Pupil"))
    next_lesson(school)
    assert count_queries(WALK + "".join(stays((0, 60, 3, 2), person=code) for code in codes)) == (few, 8)


@pytest.mark.parametrize("count", [1, 2, 3, 500])
def test_a_packed_path_keeps_its_times_and_borrows_no_place_from_across_a_gap(count):
    random = np.random.default_rng(count)
    times = np.cumsum(random.choice([1, 1, 1, 30], count)) + 0.37
    xy = random.uniform(-9, 9, (count, 2))
    steps = packed(Track(times, xy, np.ones(count, int)))
    unpacked = np.cumsum([steps["times"], steps["x"], steps["y"]], axis=1).T / 100

    assert unpacked[:, 0] == pytest.approx(times)
    for index, time in enumerate(times):
        around = xy[abs(times - time) < 1.5]
        expected = np.median(around, axis=0) if len(around) == 3 else xy[index]
        assert unpacked[index, 1:] == pytest.approx(expected, abs=0.005)


def test_the_heat_map_downloads_for_the_chosen_people_and_stretch_and_for_no_one_hidden(school, as_user):
    walk = stays((0, 19, 1.1, 1.1), (20, 60, 3.1, 2.1)) + stays((0, 60, 2.1, 2.1), person="1")
    school.add("positions", HEADER + walk + stays((0, 60, 4.1, 4.1), person="2"))
    ada, ben = school.student("Ada"), school.student("Ben")
    school.consent(ada, school.teacher.person, scopes=[Scope.RESEARCH])
    share(school.lesson, school.researcher)

    def download(user, **query):
        return as_user(user).get(f"/lessons/{school.lesson.pk}/replay/heat.csv", query)

    def rows(user, **query):
        return download(user, **query).text.split()[1:]

    assert rows(school.teacher, start=5, end=50) == ["3.25,2.25,30.0,20.0", "1.25,1.25,15.0,5.0"]
    both = {"people": f"{ada.pk},{ben.pk}", "end": 10}
    assert sorted(rows(school.teacher, **both)) == ["2.25,2.25,10.0,0.0", "4.25,4.25,10.0,0.0"]
    assert rows(school.researcher, **both) == ["2.25,2.25,10.0,0.0"]
    drawn = as_user(school.researcher).get(f"/lessons/{school.lesson.pk}/replay/", {"only": "heat", **both})
    assert drawn.json() == {"people": [ada.pk], "metres": 0.5, "squares": [[2.25, 2.25, 10, 0]]}
    assert Export.objects.count() == 3
    for wrong in ({"people": "1,x"}, {"start": "nan"}, {"people": "²"}):
        assert download(school.teacher, **wrong).status_code == 404
