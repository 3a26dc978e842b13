"""The camera that finds itself: distances, seats, visits and next week's names, with no floor points."""

import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
from scipy.spatial.distance import pdist

from analytics.readers import read_floor_points
from analytics.tracks import Track
from benchmarks import _cards
from benchmarks._report import Report, test_data
from benchmarks._scores import Matching, Truth
from benchmarks._surveyed_rooms import Filmed, count_proposals, count_visits, distance_error, place_people
from benchmarks._time_lapses import stills_by_view, write_time_lapse
from benchmarks.identity import read_truth
from deskround.simulation import TEACHER, random_scenario
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import View, find_views
from reid.identity.assignment import build_tracks
from reid.identity.people import find_people
from reid.scanning.detections import STEP_SECONDS, Detections
from reid.scanning.scan import Models, load_models, scan_video
from reid.survey.survey import survey_room
from reid.table import Table, tabulate
from reid.tracking.tracks import Tracks
from reid.video.reading import probe

CLIP_SECONDS, PETS_FPS = 20, 10
# Where each clip starts, and x264's rate factor.
CLIPS = [(0, 18), (0, 23), (0, 28), (0, 33), (20, 28), (40, 23), (59, 33)]
# Model-labelled: the pupils whose head shows in each row, from the far end of the room.
ROWS = {"white": (3, 8, 8, 6, 6), "yellow-group-work": (3, 4, 6, 6, 6, 6)}
# The method was developed on seeds 0 to 17.
SEEDS, SECONDS = range(100, 112), 45 * 60


def main(arguments: list[str]) -> int:
    report, models, pets = Report(), load_models(), test_data() / "pets"
    if pets.is_dir():
        score_pets(report, pets, models)
    else:
        report.absent(f"PETS 2009, which is not in {pets}. Set DESKROUND_TEST_DATA.")
    stills = sorted(Path(arguments[0]).rglob("train2017")) if arguments else []
    if stills and (test_data() / "classroom-views.csv").is_file():
        scans = scan_time_lapses(stills[0].parent, models)
        score_time_lapses(report, scans)
        _cards.score_time_lapses(report, scans)
    else:
        report.absent("ClaBehavior. Give the folder that holds its dataset/coco.")
    if exam := next(Path(arguments[0]).rglob("test3.mp4"), None) if arguments else None:
        _cards.score_exam(report, scan(exam, models))
    else:
        report.absent("The exam clip. Put test3.mp4 in the same folder.")
    score_simulated_rooms(report)
    _cards.score_simulated_lessons(report)
    return report.status


def scan(video: Path, models: Models) -> Detections:
    return scan_video(video, probe(video).duration, models)


def tracked(detections: Detections) -> tuple[Tracks, list[View]]:
    views = find_views(detections.shots, detections.times[-1] + STEP_SECONDS)
    return build_tracks(detections, views), views


def placed(tracks: Tracks, views: list[View], cameras: dict[int, Camera]) -> Table:
    setups = {number: Setup(camera) for number, camera in cameras.items()}
    return tabulate(find_people(tracks, views, setups=setups), is_enrolled=False)


def score_pets(report: Report, folder: Path, models: Models) -> None:
    truth, marked = read_truth(folder), {0: fit_camera(*read_floor_points(folder / "floor.csv")[:2])}
    tracks, views = tracked(scan(folder / "video.avi", models))
    survey, with_points = survey_room(tracks, views), placed(tracks, views, marked)
    report.heading("PETS 2009 S2L1: median error of distances under 3 m, in metres")
    report.at_most("With no floor points", near_error(truth, placed(tracks, views, survey.cameras)), 0.2)
    report.figure("What the survey expected", survey.error or np.nan)
    report.figure("With floor points", near_error(truth, with_points))
    report.heading("PETS with floor points: the worst person's median error, in metres")
    report.at_most("The whole video", worst_error(truth, with_points, 0), 0.5)
    with tempfile.TemporaryDirectory() as scratch:
        for start, quality in CLIPS:
            write_clip(folder / "video.avi", clip := Path(scratch, "clip.mp4"), start, quality)
            table = placed(*tracked(scan(clip, models)), marked)
            report.at_most(
                f"{CLIP_SECONDS} s from {start} s, H.264 at CRF {quality}",
                worst_error(truth, table, start),
                0.5,
            )


def write_clip(video: Path, path: Path, start: int, quality: int) -> None:
    with av.open(str(video)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream(
            "libx264", rate=PETS_FPS, options={"crf": str(quality), "preset": "veryfast"}
        )
        stream.width, stream.height, stream.pix_fmt = (
            source.streams.video[0].width,
            source.streams.video[0].height,
            "yuv420p",
        )
        # One thread, since x264's output depends on how many it has.
        stream.codec_context.thread_count = 1
        frames = itertools.islice(source.decode(video=0), start * PETS_FPS, (start + CLIP_SECONDS) * PETS_FPS)
        for number, frame in enumerate(frames):
            copy = av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"))
            copy.pts = number
            target.mux(stream.encode(copy))
        target.mux(stream.encode())


def near_error(truth: Truth, table: Table) -> float:
    """Over pairs of people in one frame. A pair with no place counts as infinitely far off."""
    matching, errors = Matching(truth, table.times, table.boxes), []
    for time in np.unique(table.times):
        rows = np.flatnonzero(matching.is_matched & (table.times == time))
        true = pdist(truth.places[matching.partners[rows]])
        errors.append(np.abs(pdist(table.places[rows]) - true)[true < 3])
    return float(np.median(np.nan_to_num(np.concatenate(errors), nan=np.inf)))


def worst_error(truth: Truth, table: Table, start: float) -> float:
    matching = Matching(truth, table.times + start, table.boxes)
    errors, people = matching.floor_errors(table.places), matching.true_people[matching.is_matched]
    return max(float(np.median(errors[people == person])) for person in set(people))


def scan_time_lapses(coco: Path, models: Models) -> dict[str, Detections]:
    scans = {}
    for view, stills in stills_by_view(coco).items():
        with tempfile.TemporaryDirectory() as scratch:
            write_time_lapse(stills, video := Path(scratch, "class.mp4"))
            scans[view] = scan(video, models)
    return scans


def score_time_lapses(report: Report, scans: dict[str, Detections]) -> None:
    for view, detections in scans.items():
        survey = survey_room(*tracked(detections))
        report.heading(f"The time-lapse '{view}', with {sum(ROWS[view])} pupils in {len(ROWS[view])} rows")
        report.at_most(
            f"Seats too many or too few, of {len(survey.seats)} found",
            abs(len(survey.seats) - sum(ROWS[view])),
            1,
        )
        report.figure("The error that the survey expected, m", survey.error or np.nan, survey.doubt or "")
        depths = np.sort([seat.y for seat in survey.seats])
        # The labelled rows, filled from the camera's end: a seat that is not found is mostly at the back.
        rows = [row for row in np.split(depths[::-1], np.cumsum(ROWS[view][::-1])[:-1]) if len(row)]
        offsets, pitches = (
            np.concatenate([row - np.median(row) for row in rows]),
            -np.diff([np.median(row) for row in rows]),
        )
        report.at_most(
            "Seats off their row's line, root mean square, m", float(np.sqrt(np.mean(offsets**2))), 0.15
        )
        report.figure(
            "From row to row, m", float(pitches.mean()), " ".join(f"{each:.2f}" for each in pitches)
        )
        report.at_most("Its standard deviation, as a share", float(pitches.std() / pitches.mean()), 0.15)


def score_simulated_rooms(report: Report) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors, doubts = [], 0
    report.heading(f"Simulated detections of {len(SEEDS)} lessons of 45 minutes: F1 of visits")
    for seed in SEEDS:
        scenario = random_scenario(seed)
        mount, filmed = scenario.mount, Filmed.of(scenario, SECONDS)
        survey = survey_room(filmed.tracks, filmed.views)
        label = f"{seed}: age {scenario.cast.age}, from the {mount.wall}, {mount.height:.1f} m up"
        if survey.doubt:
            report.figure(label, np.nan, f"refused: {survey.doubt}")
            doubts += 1
            continue
        (seats, marks), camera = filmed.named(survey), survey.cameras[0]
        own = count_visits(filmed, place_people(filmed, camera, seats, marks), seats, camera)
        errors.append((distance_error(filmed, seats), survey.error))
        report.figure(label, f1(own), "distances off by {:.2f} m, expected {:.2f}".format(*errors[-1]))
        counts["estimated"] += own
        counts["watched"] += own if own["missed"] else Counter()

        chart, marked = {name: filmed.true_seats[name] for name in seats}, filmed.camera_from_floor_points()
        counts["floor points"] += count_visits(
            filmed, place_people(filmed, marked, chart, marks), chart, marked
        )
        rows = filmed.truth.people == TEACHER
        faultless = {TEACHER: Track.from_readings(filmed.tracks.times[rows], filmed.truth.places[rows])}
        counts["faultless"] += count_visits(filmed, faultless, chart, marked)

        next_week = scenario.a_week_later()
        later = Filmed.of(next_week, SECONDS // 3)
        if (found := survey_room(later.tracks, later.views)).doubt:
            counts["names"]["refused"] += 1
        else:
            counts["names"] += count_proposals(filmed, survey, later, found, next_week.swapped)

    ours, names = counts["estimated"], counts["names"]
    report.heading(
        f"The {len(SEEDS) - doubts} rooms that were not refused, with {ours['true']} visits to pupils in view"
    )
    report.figure(
        "Median error of distances under 3 m, m",
        float(np.median(np.array(errors)[:, 0])),
        f"expected {np.median(np.array(errors)[:, 1]):.2f}",
    )
    report.at_least("F1 of visits", f1(ours), 0.88)
    report.figure("The same, counting visits to pupils out of view", f1(ours, "true_to_anyone"))
    report.figure("The same, where the teacher was well watched", f1(counts["watched"]))
    report.figure("Baseline: exact floor points and seats", f1(counts["floor points"]))
    report.figure("Ceiling: true places whenever the teacher is detected", f1(counts["faultless"]))
    report.at_least(
        f"Rightly called missed, of {ours['missed']}", ours["rightly_missed"] / max(ours["missed"], 1), 0.95
    )
    report.heading(
        f"A week later, with two pupils swapped: {names['refused']} refused, {names['unaligned']} not aligned"
    )
    report.at_least(
        f"Names proposed correctly, of {names['known']} pupils seen before",
        names["right"] / max(names["known"], 1),
        0.95,
    )
    report.figure(
        f"Seats paired correctly, of {names['proposed']} pairs",
        names["right_seat"] / max(names["proposed"], 1),
    )


def f1(counts: Counter[str], among: str = "true") -> float:
    precision, recall = counts["right"] / max(counts["found"], 1), counts["recalled"] / max(counts[among], 1)
    return 2 * precision * recall / (precision + recall) if precision else 0.0
