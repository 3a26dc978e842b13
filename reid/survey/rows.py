"""Rows and columns: which pairs of seats line up, and what that says of the camera and of each seat.

Box widths leave the horizon a little unsure, and the focal length very. Parallel columns give the first,
and rows at right angles to them give the second, unless the camera looks straight along them.
"""

from dataclasses import dataclass

import numpy as np

# Metres. Seats further apart than this are not compared.
MAX_GAP = 4.5
# Metres. How far a pupil's usual place is from the line of their row.
LINE_SIGMA = 0.08
# The prior share of pairs that line up. Each seat is in many pairs, so a pair counts for less than one.
LINED_UP, PAIR_WEIGHT = 0.28, 0.5
ANGLES = np.radians(np.arange(-45, 45, 1.5))
# Metres and the sigma of their logarithm: from a seat to the next one at its desk, and to the next row.
PITCHES = np.array([(0.66, 0.15), (1.2, 0.28)])


@dataclass(frozen=True, eq=False)
class Seating:
    """The seats as one camera places them. The camera is at 0, 0."""

    places: np.ndarray
    depth_sigmas: np.ndarray  # as shares of the distance

    def near_pairs(self) -> np.ndarray:
        pairs = np.column_stack(np.triu_indices(len(self.places), 1))
        return pairs[np.linalg.norm(self.steps(pairs), axis=1) < MAX_GAP]

    def steps(self, pairs: np.ndarray) -> np.ndarray:
        return self.places[pairs[:, 0]] - self.places[pairs[:, 1]]

    def spreads(self, angle: float) -> np.ndarray:
        return np.sqrt((self.places @ _axes(angle)).var(axis=0) + 0.1)

    def offsets(self, pairs: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By pair, axis and angle: how far the two are from sharing that coordinate, and its sigma."""
        axes = _axes(angles).reshape(2, -1)
        along = (self.places @ axes).reshape(len(self.places), 2, -1)
        variances = (along * self.depth_sigmas[:, None, None]) ** 2 + LINE_SIGMA**2
        first, second = pairs.T
        return along[first] - along[second], np.sqrt(variances[first] + variances[second])

    def odds(self, pairs: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """By pair, axis and angle: that they line up, against lying in any direction."""
        offsets, sigmas = self.offsets(pairs, angles)
        densities = np.exp(-((offsets / sigmas) ** 2) / 2) / sigmas / np.sqrt(2 * np.pi)
        lengths = np.linalg.norm(self.steps(pairs), axis=1)[:, None, None]
        return LINED_UP / (1 - LINED_UP) * densities * np.pi * lengths / 2

    def likeliest_angle(self, pairs: np.ndarray) -> tuple[float, float]:
        """With its log likelihood ratio against seats that are scattered."""
        ratios = PAIR_WEIGHT * np.log((1 - LINED_UP) * (1 + self.odds(pairs, ANGLES).sum(axis=1))).sum(axis=0)
        return float(ANGLES[ratios.argmax()]), float(ratios.max())


@dataclass(frozen=True, eq=False)
class Rows:
    pairs: np.ndarray
    chances: np.ndarray  # by pair and axis, that the two share that coordinate
    sigmas: np.ndarray  # by pair and axis, as shares of the seats' spread along that axis
    neighbours: list[tuple[np.ndarray, float, float]]  # by axis: pairs of next seats, their pitch, its sigma

    @classmethod
    def of(cls, seating: Seating, pairs: np.ndarray, angle: float) -> "Rows":
        odds = seating.odds(pairs, np.array([angle]))[..., 0]
        chances = odds / (1 + odds.sum(axis=1, keepdims=True))
        lengths, neighbours = np.linalg.norm(seating.steps(pairs), axis=1), []
        for is_lined_up in (
            np.abs(seating.steps(pairs) @ _axes(angle)) < np.minimum(0.4 * lengths[:, None], 0.45)
        ).T:
            gaps = np.full((len(seating.places),) * 2, np.inf)
            gaps[*pairs[is_lined_up].T] = gaps[*pairs[is_lined_up].T[::-1]] = lengths[is_lined_up]
            seats = np.flatnonzero(np.isfinite(gaps.min(axis=1)))
            if len(seats) >= 6:
                nearest = gaps[seats].min(axis=1)
                is_usual = np.abs(np.log(nearest / np.median(nearest))) < 0.35
                misfits = (np.log(np.median(nearest) / PITCHES[:, 0]) / PITCHES[:, 1]) ** 2 + 2 * np.log(
                    PITCHES[:, 1]
                )
                own = np.column_stack([seats, gaps[seats].argmin(axis=1)])[is_usual]
                neighbours += [(own, *PITCHES[misfits.argmin()])] if len(own) else []
        sigmas = seating.offsets(pairs, np.array([angle]))[1][..., 0] / seating.spreads(angle)
        return cls(pairs, chances, sigmas, neighbours)

    def misfits(self, seating: Seating, angle: float) -> np.ndarray:
        # In metres, a smaller room would always fit better.
        offsets = seating.steps(self.pairs) @ _axes(angle) / seating.spreads(angle)
        pitches = [
            np.log(np.linalg.norm(seating.steps(pairs), axis=1).mean() / pitch) / sigma
            for pairs, pitch, sigma in self.neighbours
        ]
        return np.append(np.sqrt(PAIR_WEIGHT * self.chances) * offsets / self.sigmas, pitches)

    def straightened(self, seating: Seating, angle: float) -> np.ndarray:
        """Each seat, moved along its line of sight as far as its own doubt allows, to join its rows.

        A tall pupil's head seems further away than a short one's in the next seat.
        """
        places, count = seating.places, len(seating.places)
        along = places @ _axes(angle)
        pair, axis = np.nonzero(self.chances > 0.4)
        first, second = self.pairs[pair].T
        design = (
            np.eye(count)[first] * along[first, axis, None]
            - np.eye(count)[second] * along[second, axis, None]
        )
        offsets, shares = design.sum(axis=1), np.zeros(count)
        for sigma in (3 * LINE_SIGMA, 2 * LINE_SIGMA, LINE_SIGMA):
            # A pair that stays apart was no pair.
            weights = (
                PAIR_WEIGHT / (2 * sigma**2) / (1 + ((offsets + design @ shares) / (3 * sigma)) ** 2) ** 2
            )
            normal = design.T @ (weights[:, None] * design) + np.diag(seating.depth_sigmas**-2)
            shares = np.linalg.solve(normal, -design.T @ (weights * offsets))
        return places * (1 + shares[:, None])


def _axes(angle: float | np.ndarray) -> np.ndarray:
    """A column for each of the room's axes."""
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
