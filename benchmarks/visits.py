"""Every method of finding visits, and the suggested clock offset, on simulated lessons."""

import statistics
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from analytics.clock_offset import suggest_offset
from analytics.detectors import Detector
from analytics.lessons import Lesson
from analytics.measures.movement import movement
from analytics.readers import ReadOptions, read_observations, read_positions
from analytics.scoring import Score, score
from analytics.stops import Stop
from analytics.tuning.comparison import compare
from analytics.tuning.report import NAMES
from analytics.tuning.search import DEFAULT_CUT_OFF
from benchmarks._report import Report
from deskround import simulation

ROOMS = {"Paired desks in rows": simulation.rows_room(5, 6), "Tables of six": simulation.tables_room(5, 6)}
LESSONS, SECONDS = 5, 45 * 60
# The methods were developed on the studies 0 to 2.
STUDIES = range(10, 15)
# The rule of Shou et al. at our default, at their two choices of settings, and tuned for F1.
BASELINES = ("current", "absolute", "conditional", "range")

# A teacher can act on a list of visits if about four in five are right, and four in five are listed.
LEAST_F1 = 0.8
# A suggested clock offset is usually accepted, so a wrong one does more harm than none.
LEAST_OFFSETS_FOUND, MOST_FALSE_OFFSETS = 0.95, 0.01
# Two lessons whose distances differ by a quarter must not swap places.
MOST_DISTANCE_ERROR = 0.1

Simulated = tuple[Lesson, simulation.SimulatedLesson]


def main(arguments: list[str]) -> int:
    report, everything = Report(), []
    for title, room in ROOMS.items():
        for is_rich in (False, True):
            report.heading(f"{title}, {'yaw and phases' if is_rich else 'positions alone'}: simulated F1")
            studies = [
                [simulate(room, 100 * study + number, is_rich) for number in range(2 * LESSONS)]
                for study in STUDIES
            ]
            compare_methods(report, studies)
        everything += [lesson for study in studies for lesson in study]
    report.heading(f"Clock offsets and distances, in {len(everything)} simulated lessons")
    check_offsets(report, [lesson for lesson, _truth in everything])
    check_distances(report, everything)
    return report.status


def simulate(room: simulation.Room, seed: int, is_rich: bool) -> Simulated:
    """Through the files that a sensor and an observer would make."""
    truth = simulation.simulate_lesson(room, seconds=SECONDS, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        positions, log = Path(folder, "positions"), Path(folder, "log")
        positions.write_bytes(simulation.position_log(truth, seed=seed, with_yaw=is_rich))
        log.write_bytes(simulation.observation_log(truth, seed=seed))
        (teacher,) = read_positions(positions, ReadOptions(1)).tracks.values()
        (observations,) = read_observations(log, ReadOptions()).observations.values()
    seats = {seat.label: (seat.x, seat.y) for seat in room.seats}
    groups = {seat.label: seat.group for seat in room.seats}
    group_work = [
        (phase.start, phase.end) for phase in truth.phases if is_rich and phase.kind == "group_work"
    ]
    return Lesson(
        str(seed), teacher, seats, observations=observations, groups=groups, group_work=group_work
    ), truth


def compare_methods(report: Report, studies: list[list[Simulated]]) -> None:
    """Each study tunes on its first lessons. The rest score the result against what truly happened."""
    held_out, true, ceilings, as_groups = defaultdict(list), defaultdict(list), [], []
    for study in studies:
        result = compare([lesson for lesson, _truth in study[:LESSONS]], Detector())
        candidates = result.candidates(DEFAULT_CUT_OFF)
        for name, candidate in {**candidates, "recommended": result.recommended}.items():
            if candidate and candidate.detector:
                held_out[name].append(candidate.held_out.f1)
                true[name].append(
                    sum((true_score(candidate.detector, *each) for each in study[LESSONS:]), Score()).f1
                )
        ceilings.append(sum((perfect_score(*each) for each in study[:LESSONS]), Score()).f1)
        as_groups += [result.as_groups.f1] if result.as_groups else []
    for name, scores in held_out.items():
        note = f"± {statistics.stdev(scores):.3f}; against the truth {statistics.mean(true[name]):.3f}"
        report.figure(NAMES.get(name, "The recommended method"), statistics.mean(scores), note)
    if as_groups:
        report.figure("Groups, scored as groups", statistics.mean(as_groups))
    report.figure("The true visits, scored against the same logs", statistics.mean(ceilings))
    # The recommendation is chosen by its held-out score, so only the further lessons can judge it.
    ours = statistics.mean(true["recommended"])
    strongest = max(statistics.mean(true[name]) for name in BASELINES)
    report.at_least("The recommended method, against the truth", ours, LEAST_F1)
    report.at_least("Its lead over the strongest baseline", ours - strongest, 0)


def true_score(detector: Detector, lesson: Lesson, truth: simulation.SimulatedLesson) -> Score:
    """A student of a stop is a hit if that stop is the first to overlap a true visit to them."""
    hits = alarms = 0
    unfound = {(visit.start, visit.end, student) for visit in truth.visits for student in visit.students}
    for stop, students in detector.find_visits(lesson, lesson.teacher):
        found = {
            each for each in unfound if each[0] < stop.end and stop.start < each[1] and each[2] in students
        }
        unfound -= found
        hits, alarms = hits + len(found), alarms + len(students.keys() - {each[2] for each in found})
    return Score(hits, len(unfound), alarms)


def perfect_score(lesson: Lesson, truth: simulation.SimulatedLesson) -> Score:
    stops = [Stop(visit.start, visit.end, 0, 0) for visit in truth.visits]
    return score(stops, [visit.students for visit in truth.visits], lesson.observations)


def check_offsets(report: Report, lessons: list[Lesson]) -> None:
    random = np.random.default_rng(0)
    errors = []
    for lesson in lessons:
        shift = random.choice([-1, 1]) * np.exp(random.uniform(np.log(20), np.log(3600)))
        rows = [replace(row, start=row.start + shift, end=row.end + shift) for row in lesson.observations]
        suggestion = suggest_offset(replace(lesson, observations=rows))
        errors.append(abs(suggestion.seconds + shift) if suggestion else np.inf)
    others = [replace(ours, observations=theirs.observations) for ours, theirs in pairwise(lessons)]
    found = float(np.mean(np.array(errors) <= 6))
    report.at_least("Offsets of 20 s to 1 h found to within 6 s", found, LEAST_OFFSETS_FOUND)
    report.figure("Their median error, in seconds", float(np.median(errors)))
    for label, unshifted in (("whose clock is right", lessons), ("of another lesson", others)):
        suggested = statistics.mean(bool(suggest_offset(each)) for each in unshifted)
        report.at_most(f"Suggestions for a log {label}", suggested, MOST_FALSE_OFFSETS)


def check_distances(report: Report, simulated: list[Simulated]) -> None:
    ours, summed = [], []
    for lesson, truth in simulated:
        walks = np.hypot(*np.diff(truth.teacher.xy, axis=0).T)
        edges = np.ravel([(stop.start, stop.end) for stop in truth.stops])
        walked = walks[np.searchsorted(edges, truth.teacher.times[:-1] + 0.1) % 2 == 0].sum()
        measured = movement(lesson.teacher, [], (0, SECONDS), zones={}, corner=(0, 0), max_gap=10)
        ours.append(measured.metres / walked if measured else 0)
        summed.append(np.hypot(*np.diff(lesson.teacher.xy, axis=0).T).sum() / walked)
    report.figure("Distance walked, as a share of the true one", float(np.mean(ours)))
    report.figure("The same, from summing every step", float(np.mean(summed)))
    error = float(np.abs(np.array(ours) - 1).mean())
    report.at_most("Mean error of the distance, as a share", error, MOST_DISTANCE_ERROR)
