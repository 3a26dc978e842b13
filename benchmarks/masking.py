"""How much of a person without consent a masked copy shows, beside clearing every named box."""

import itertools
import tempfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks._classroom import film_class
from benchmarks._report import Report, test_data, timed
from benchmarks._scores import Matching, Truth
from benchmarks.identity import read_truth
from reid.geometry.boxes import corners
from reid.geometry.camera import fit_camera
from reid.geometry.placing import Scene, Setup
from reid.geometry.views import find_views
from reid.identity.assignment import build_tracks
from reid.identity.identity_boxes import IdentityBoxes
from reid.identity.marks import Mark
from reid.identity.people import People, find_people
from reid.identity.review import Review
from reid.masking.clear_cells import COLUMNS, ROWS, clear_cells
from reid.masking.masked_copy import Mask, covers_of, write_masked
from reid.scanning.scan import load_models, scan_video
from reid.tracking.tracks import Tracks
from reid.video.reading import probe

CLASS_SECONDS, CLASS_SEED = 60, 11
REFUSING_PUPILS = 3

# One recognisable frame breaks a promise to a family, so these hold for the worst choice of who refuses.
MOST_FRAMES_EXPOSED, MOST_PERCENT_EXPOSED = 0, 1
# A copy is worth watching only if those who consent can be seen more often than not.
LEAST_PERCENT_SHOWN = 50


def main(arguments: list[str]) -> int:
    report, pets = Report(), test_data() / "pets"
    if pets.is_dir():
        report.heading("PETS 2009 S2L1: each of the ten people in turn has not consented")
        truth = read_truth(pets)
        score(report, Film.of(pets / "video.avi", truth), [[name] for name in np.unique(truth.people)])
    else:
        report.absent(f"PETS 2009, which is not in {pets}. Set DESKROUND_TEST_DATA.")
    with tempfile.TemporaryDirectory() as folder:
        class_ = film_class(Path(folder), seconds=CLASS_SECONDS, fps=4, seed=CLASS_SEED)
        rows = [
            (time, person, box, (0, 0), True)
            for time in np.arange(0, CLASS_SECONDS, 0.25)
            for person, box in class_.boxes_at(time).items()
        ]
        points = np.array(class_.halves[0].floor_points)
        setups = {0: Setup(fit_camera(points[:, :2], points[:, 2:]))}
        film = Film.of(class_.path, Truth(*map(np.array, zip(*rows, strict=True))), setups, class_.seats)
        report.heading(f"Simulated class of 30 in uniform: {REFUSING_PUPILS} at a time have not consented")
        pupils = np.random.default_rng(0).permutation(list(class_.seats))
        mask = score(report, film, pupils.reshape(-1, REFUSING_PUPILS).tolist())
        seconds = timed(
            lambda: write_masked(film.path, Path(folder, "m.mp4"), CLASS_SECONDS, mask, lambda _: None)
        )
        report.figure("Writing the copy, ms a frame", 1000 * seconds / (4 * CLASS_SECONDS))
    return report.status


@dataclass(frozen=True)
class Film:
    path: Path
    duration: float
    truth: Truth
    tracks: Tracks
    scene: Scene

    @classmethod
    def of(
        cls,
        path: Path,
        truth: Truth,
        setups: Mapping[int, Setup] | None = None,
        seats: Mapping[str, tuple[float, float]] | None = None,
    ) -> "Film":
        duration = probe(path).duration
        detections = scan_video(path, duration, load_models())
        views = find_views(detections.shots, duration)
        scene = Scene(views, setups or {}, seats or {}, detections.frame_size)
        return cls(path, duration, truth, build_tracks(detections, views), scene)

    def pictures_on_cards(self) -> Iterator[Mark]:
        """What a careful user confirms: each card's pictures, under the name of whoever is in them."""
        people = find_people(self.tracks, self.scene.views)
        names = Matching(self.truth, self.tracks.times, self.tracks.boxes).true_people
        for row in itertools.chain(*(Review(people).portraits(each.rows) for each in people.identities)):
            if names[row]:
                yield Mark(self.tracks.times[row], tuple(self.tracks.boxes[row]), str(names[row]))


def score(report: Report, film: Film, choices: list[list[str]]) -> Mask:
    marks, results = list(film.pictures_on_cards()), []
    for refusing in choices:
        people = find_people(film.tracks, film.scene.views, marks=[m for m in marks if m.key not in refusing])
        confirmed = np.flatnonzero([bool(each.key) for each in people.identities])
        seats = {name: seat for name, seat in film.scene.seats.items() if name in refusing}
        covers = covers_of(replace(film.scene, seats=seats), film.duration)
        mask = Mask(film.scene.frame_size, shown(people, confirmed, clear_cells(people, confirmed)), covers)
        every_box = shown(people, confirmed, np.ones((len(people.tracks), ROWS, COLUMNS), bool))
        results.append(
            [heads_shown(film, each, refusing) for each in (mask, Mask(mask.frame_size, every_box))]
        )
    ours, baseline = 100 * np.swapaxes(results, 0, 1)
    frames, theirs, others = ours.T
    report.at_most("Their heads over half clear, % of frames, worst", frames.max(), MOST_FRAMES_EXPOSED)
    report.at_most("Their heads clear, % of area, worst", theirs.max(), MOST_PERCENT_EXPOSED)
    report.at_least("The others' heads clear, % of area, mean", others.mean(), LEAST_PERCENT_SHOWN)
    frames, theirs, others = baseline.T
    report.figure("Baseline: their heads over half clear, % of frames, worst", frames.max())
    report.figure("Baseline: their heads clear, % of area, worst", theirs.max())
    report.figure("Baseline: the others' heads clear, % of area, mean", others.mean())
    return mask


def shown(people: People, confirmed: np.ndarray, cells: np.ndarray) -> list[IdentityBoxes]:
    return [IdentityBoxes.of(people, people.identities[number].rows, cells) for number in confirmed]


def heads_shown(film: Film, mask: Mask, refusing: Collection[str]) -> tuple[float, float, float]:
    """A head is a square at the top of a labelled box, half as wide as the box."""
    truth, shares = film.truth, np.full(len(film.truth.times), np.nan)
    heads = truth.boxes[:, [0, 1, 2, 2]] * [1, 1, 0.5, 0.5] + truth.boxes[:, [2]] * [0.25, 0, 0, 0]
    for time in np.unique(truth.times):
        clear = mask.clear(time, mask.frame_size)
        for row in truth.at(time):
            left, top, right, bottom = corners(heads[row]).clip(0).astype(int)
            if (head := clear[top:bottom, left:right]).size:
                shares[row] = head.mean()
    is_theirs = np.isin(truth.people, list(refusing))
    theirs = shares[is_theirs & ~np.isnan(shares)]
    return (theirs > 0.5).mean(), theirs.mean(), np.nanmean(shares[~is_theirs])
