"""The steps from the evidence to a fitted camera, and the reasons for giving none."""

import enum
from dataclasses import replace

import numpy as np

from reid.geometry.camera import Camera
from reid.geometry.floor import floor_positions
from reid.survey import unknowns as at
from reid.survey.calibration import Calibration, Fit, KnownDistance
from reid.survey.cues import Cues
from reid.survey.evidence import Evidence
from reid.survey.strides import find_strides
from reid.survey.thresholds import SURVEY


class Doubt(enum.StrEnum):
    FEW_PEOPLE = "few_people"
    EYE_LEVEL = "eye_level"
    TIERED = "tiered"
    MOVING = "moving"


def fit_to_people(
    evidence: Evidence, stature: float | None, known: KnownDistance | None
) -> tuple[Evidence, Fit]:
    """With the evidence that is left once those who stand in one place have lost their seats."""
    fit = Calibration(Cues(evidence, stature)).solve()
    if evidence.sitters:
        sits = ~_stands(fit)
        evidence = replace(evidence, sitters=[evidence.sitters[seat] for seat in np.flatnonzero(sits)])
        # Pupils in rows are much alike in width, and those around tables are seen from every side.
        misfits = np.linalg.norm(fit.located().misfits[: len(sits), :2], axis=1)
        scatter = float(np.clip(np.percentile(misfits, 68), 0.6, 1.5)) if evidence.is_class else 1
        cues = Cues(evidence, stature, scatter * SURVEY.seated_width_sigma)
        if not len(cues.boxes):
            return evidence, fit
        fit = Calibration(cues).refine(fit.unknowns, np.delete(fit.weights, np.flatnonzero(~sits), axis=0))
    if known:
        measured = replace(fit.calibration, known=known).refine(fit.unknowns, fit.weights, rounds=4)
        # A slip of the unit or of the click must not make giants of the class.
        fit = measured if measured.cost < fit.cost + SURVEY.max_known_cost else fit
    if not evidence.is_class:
        return evidence, fit
    times, places = teacher_path(evidence, fit.camera())
    if len(strides := find_strides(times, places, fit.viewpoint)) >= SURVEY.min_strides:
        fit = replace(fit.calibration, strides=strides).refine(fit.unknowns, fit.weights)
    return evidence, fit.with_rows() if len(evidence.sitters) >= SURVEY.min_seats_in_rows else fit


def find_doubt(evidence: Evidence, fit: Fit, error: float) -> Doubt | None:
    if evidence.is_class:
        # At eye level a teacher's boxes are so broken that they can drag the fit anywhere.
        by_seats = Calibration(Cues(replace(evidence, walkers=[]), None), fit.calibration.known).solve()
        if (
            _clearance(fit, sigmas=-1) < SURVEY.min_clearance
            or _clearance(by_seats, sigmas=1) < SURVEY.min_clearance
        ):
            return Doubt.EYE_LEVEL
        above_teacher = fit.viewpoint.position[2] - fit.sizes.adult_stature
        if evidence.walkers and above_teacher < SURVEY.min_teacher_clearance:
            return Doubt.EYE_LEVEL
        # Steep tiers look like a floor that is seen from far above.
        if fit.viewpoint.position[2] > SURVEY.max_class_camera_height or _is_tiered(fit):
            return Doubt.TIERED
    elif sum(map(len, evidence.walkers)) < SURVEY.min_walker_boxes:
        return Doubt.FEW_PEOPLE
    if fit.cost > SURVEY.max_cost * fit.calibration.cues.shares.sum():
        return Doubt.EYE_LEVEL
    if not error <= SURVEY.max_error:
        is_low = fit.viewpoint.position[2] < fit.sizes.adult_stature + SURVEY.min_clearance
        return Doubt.EYE_LEVEL if is_low else Doubt.FEW_PEOPLE
    return None


def teacher_path(evidence: Evidence, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The times and places of whoever walks most."""
    rows = evidence.teacher_rows
    if not len(rows):
        return np.empty(0), np.empty((0, 2))
    places = floor_positions(camera, [(evidence.times[rows], evidence.boxes[rows])], evidence.frame_size)[0][
        0
    ]
    is_placed = np.isfinite(places[:, 0])
    return evidence.times[rows[is_placed]], places[is_placed]


def _stands(fit: Fit) -> np.ndarray:
    """Which seats' boxes are much better explained by an adult on their feet."""
    cues, sizes = fit.calibration.cues, fit.sizes
    weights = np.tile([1, 1, 0], (len(cues.boxes), 1))
    adult = replace(
        sizes,
        seated_height=0.96 * sizes.adult_stature,
        seated_width=SURVEY.standing_width_share * sizes.adult_stature,
    )
    seated, standing = (
        cues.locate(fit.unknowns, weights, each).misfits[: cues.seats] for each in (sizes, adult)
    )
    # A seated pupil's box cannot reach far below the floor either.
    costs = [
        (each[:, :2] ** 2).sum(axis=1) + (each[:, 2].clip(max=0) / 4) ** 2 for each in (seated, standing)
    ]
    return costs[0] - costs[1] > SURVEY.standing_evidence


def _clearance(fit: Fit, sigmas: float) -> float:
    """Metres from the pupils' heads up to the camera, plus so many standard deviations."""
    heights = np.array([fit.viewpoint.position[2], -fit.sizes.seated_height])
    covariance = fit.covariance[np.ix_([at.HEIGHT, at.CLASS], [at.HEIGHT, at.CLASS])]
    return float(heights.sum() + sigmas * np.sqrt(heights @ covariance @ heights))


def _is_tiered(fit: Fit) -> bool:
    flat = replace(fit.calibration, rows=None)
    level, raked = (
        replace(flat, is_raked=each).refine(fit.unknowns, fit.weights, rounds=3) for each in (False, True)
    )
    return bool(
        np.hypot(*raked.unknowns[at.RAKE]) > SURVEY.max_rake
        and raked.cost < level.cost - SURVEY.rake_evidence
    )
