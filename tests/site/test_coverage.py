"""What was not seen is unknown, and every output says the same of it."""

import csv
import io
import random

import pytest
from django.apps import apps
from django.utils.module_loading import import_string

from classroom.models.lessons import Phase
from classroom.models.results import Analysis, StudentResult
from classroom.models.school import Person
from classroom.school.lessons.seating import set_seating
from tests.site.school import HEADER, run_jobs, stays
from tests.site.storage import table, unzipped
from tests.site.taking_part import NEAR, walk


class Outputs:
    def __init__(self, school, as_user):
        self.school, self.teacher, self.researcher = (
            school,
            as_user(school.teacher),
            as_user(school.researcher),
        )
        school.consent(*Person.objects.exclude(name__startswith="Dana"), scopes=["research"])

    def page(self, name, **query):
        return self.teacher.get(f"/lessons/{self.school.lesson.pk}/{name}", query)

    def api(self, name, **query):
        return self.teacher.get(f"/api/lessons/{self.school.lesson.pk}/{name}/", query).json()

    def term(self, name=""):
        return self.teacher.get(f"/classes/{self.school.school_class.pk}/term/{name}")

    def export(self):
        return unzipped(self.researcher.post(f"/api/studies/{self.school.study.pk}/export/"))

    def findings(self):
        return [each.text for each in self.page("reflection/").context["findings"]]

    def agreed(self):
        """Each student's status and visits, the share watched and the evenness, once all outputs agree."""
        people, export = Person.objects.all(), self.export()
        first_names = {
            key: each.name.split()[0]
            for each in people
            for key in (each.name, each.pk, self.school.study.pseudonym(each))
        }
        reflection, measures = self.api("reflection"), self.api("measures")
        tables = [
            measures["student_visits"],
            *(rows(self.page(f"tables/{name}.csv")) for name in ("students", "student_visits")),
            rows(self.term("students.csv")),
            table(export, "students"),
            [row for row in table(export, "student_visits") if not row["phase"]],
        ]
        first, *others = (
            {first_names[row["student"]]: (row["status"], number(row["visits"])) for row in each}
            for each in tables
        )
        assert others == [first] * len(others)
        statuses = {name: status for name, (status, _visits) in first.items()}
        assert {first_names[each["id"]]: each["status"] for each in reflection["students"]} == statuses
        assert [first_names[each] for each in self.page("reflection/").context["missed"]] == [
            name for name, status in statuses.items() if status == "missed"
        ]
        spreads = [
            measures["visit_spread"][0],
            rows(self.term("lessons.csv"))[0],
            table(export, "visit_spread")[0],
        ]
        carrying = [
            reflection["coverage"],
            *table(export, "lessons"),
            *spreads,
            *(each[0] for each in tables),
        ]
        [share] = {number(row["share_watched"]) for row in carrying}
        [evenness] = {number(row["evenness"]) for row in spreads}
        return first, share, evenness


def rows(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def number(cell):
    return None if cell in ("", None) else float(cell)


@pytest.fixture
def outputs(school, as_user):
    return Outputs(school, as_user)


UNKNOWN, MISSED = ("unknown", None), ("missed", 0)


def test_a_log_of_a_third_of_the_lesson_makes_nobody_missed(school, outputs):
    school.change_lesson(minutes=45)
    seen = Phase.objects.create(lesson=school.lesson, kind="other", start=0, end=900)
    school.add("positions", HEADER + stays((0, 100, *NEAR["Ada"]), (101, 900, *NEAR["nobody"])))
    assert outputs.agreed() == ({"Ada": ("visited", 1), "Ben": UNKNOWN, "Cleo": UNKNOWN}, 0.333, None)
    measures = outputs.api("measures")
    assert {row["longest_wait"] for row in measures["student_visits"]} == {None}
    assert measures["visit_spread"][0]["gini_of_visits"] is None
    assert [each["seconds"] for each in outputs.api("reflection")["students"]] == [100, None, None]
    assert table(outputs.export(), "lessons")[0]["length"] == "2700.0"
    for name in ("reflection/", "reflection/download/", "measures/", "replay/", "participation/"):
        assert "33% watched (15 min of 45 min)" in outputs.page(name).text, name
    assert "it is not known who had none" in outputs.page("measures/").text
    in_phase = outputs.api("measures", phase=seen.pk)["student_visits"]
    assert [(row["status"], row["share_watched"]) for row in in_phase[1:]] == [("missed", 1)] * 2


FIVE_VISITS = "time,end,students,event\n" + "".join(f"{time},,1,\n" for time in (60, 130, 250, 350, 420))


def test_an_observers_log_covers_its_own_time_unless_it_states_more(school, outputs):
    school.change_lesson(minutes=45)
    log = school.add("observations", FIVE_VISITS)
    assert outputs.agreed() == ({"Ada": ("visited", 5), "Ben": UNKNOWN, "Cleo": UNKNOWN}, 0.133, None)
    assert not any("longest" in each for each in outputs.findings())
    outputs.researcher.delete(f"/api/sources/{log.pk}/")
    school.add("observations", FIVE_VISITS + "0,2700,,observing\n")
    assert outputs.agreed() == ({"Ada": ("visited", 5), "Ben": MISSED, "Cleo": MISSED}, 1, 0.333)
    assert outputs.findings()[-1] == "The longest time with no visit to any of these students was 38 min."


def test_a_log_of_other_events_watches_for_no_visits(school, outputs):
    school.add("observations", "start,end,students,event\n0,600,,Lecture\n")
    assert outputs.agreed() == (dict.fromkeys(["Ada", "Ben", "Cleo"], UNKNOWN), 0, None)


@pytest.mark.privacy
def test_coverage_stays_when_the_student_of_the_first_and_last_row_withdraws(school, outputs):
    school.change_lesson(minutes=10)
    school.add("observations", "time,students\n10,2\n300,1\n590,2\n")
    before = outputs.api("reflection")["coverage"]
    school.withdraw(school.student("Ben"), "identification")
    assert outputs.api("reflection")["coverage"] == before
    run_jobs()
    school.change_lesson(title="It is read once more")
    assert outputs.agreed() == ({"Ada": ("visited", 1), "Cleo": MISSED}, 0.967, 0.5)


@pytest.mark.privacy
def test_a_co_teacher_who_withdraws_could_have_been_at_any_desk(school, outputs):
    school.change_lesson(teachers=[school.teacher.person, school.colleague.person])
    paths = stays((0, 60, *NEAR["Ada"]), person="Tess") + stays((0, 60, *NEAR["Ben"]), person="Colin")
    school.add("positions", HEADER + paths)
    assert school.statuses() == {"Ada": "visited", "Ben": "visited", "Cleo": "missed"}
    school.withdraw(school.colleague.person, "identification")
    assert school.statuses() == {"Ada": "visited", "Ben": "unknown", "Cleo": "unknown"}


@pytest.mark.parametrize(("seconds", "status"), [(5, UNKNOWN), (60, MISSED)])
def test_a_student_without_a_seat_is_missed_only_if_tracked_throughout(school, outputs, seconds, status):
    set_seating(school.lesson, seats={school.student("Cleo").placements.get().pk: None}, absent={})
    school.add("positions", HEADER + stays((0, 60, *NEAR["Ada"])) + stays((0, seconds, 7, 6), person="3"))
    assert outputs.agreed()[0]["Cleo"] == status


def test_evenness_and_the_number_of_logged_visits_are_one_number_each(school, outputs):
    school.add("observations", "start,end,students\n0,50,1;2\n60,119,1\n")
    assert outputs.agreed()[2] == 0.543
    assert "<td>54%</td>" in outputs.page("measures/").text
    assert "<td>54%</td>" in outputs.term().text
    assert "/tables/student_visits.csv" in outputs.page("measures/").text
    assert "The log holds 3 visits." in outputs.findings()
    assert "Visits: 3." in outputs.teacher.get(f"/files/{school.lesson.sources.get().pk}/import/").text
    walk(school, "Ada", "Ben")
    assert "Of the 3 visits that the observer logged" in outputs.page("reflection/").text


@pytest.mark.parametrize("seed", range(2))
def test_all_outputs_agree_on_any_lesson(school, outputs, seed):
    chance = random.Random(seed)
    school.change_lesson(minutes=chance.choice([None, 4, 5]))
    turns = [(30 * turn, 30 * turn + 29, chance.choice(list(NEAR))) for turn in range(8)]
    turns = [each for each in turns if chance.random() > 0.1]
    if seed % 2:
        school.add("positions", HEADER + stays(*((start, end, *NEAR[name]) for start, end, name in turns)))
    else:
        codes = {"Ada": 1, "Ben": 2, "Cleo": 3, "nobody": 4}
        school.add(
            "observations", "start,end,students\n" + "".join(f"{a},{b},{codes[c]}\n" for a, b, c in turns)
        )
    students, share, _evenness = outputs.agreed()
    visited = {name for _start, _end, name in turns}
    unvisited = "missed" if share >= 0.9 else "unknown"
    assert {name: status for name, (status, _visits) in students.items()} == {
        name: "visited" if name in visited else unvisited for name in ("Ada", "Ben", "Cleo")
    }


def test_the_upgrade_mends_a_stored_term(school, outputs):
    school.change_lesson(minutes=45)
    school.add("observations", FIVE_VISITS)
    right = outputs.agreed()
    Analysis.objects.update(share_watched=1)
    StudentResult.objects.filter(status="unknown").update(status="missed")
    import_string("classroom.migrations.0010_missed_only_if_watched.make_briefs_again")(apps, None)
    run_jobs()
    assert outputs.agreed() == right


def test_rows_of_a_log_that_will_not_count_are_told_of(school, as_user):
    school.change_lesson(minutes=45)
    set_seating(school.lesson, seats={}, absent={school.student("Cleo").placements.get().pk: True})
    times = ["10:00:00,1", "10:05:00,3", "10:50:00,2", "10:55:00,1"]
    log = school.add("observations", "time,students\n" + "".join(f"2026-03-10 {row}\n" for row in times))
    teacher, lesson = as_user(school.teacher), f"/lessons/{school.lesson.pk}/"
    for address in (lesson, f"{lesson}reflection/", f"/files/{log.pk}/import/", f"/api/sources/{log.pk}/"):
        text = teacher.get(address).text
        assert "2 logged visits do not count. It is after the lesson" in text, address
        assert "1 logged visit does not count. A student in it is marked absent." in text, address
