"""Writes settled identities back into tracks, so that clustering those tracks finds them again."""

from dataclasses import replace

import numpy as np

from reid.arrays import Groups
from reid.identity.homes import NO_HOME
from reid.identity.reassignment import NOBODY
from reid.identity.thresholds import IDENTITY
from reid.tracking.tracks import Tracks


def relinked(tracks: Tracks, identities: np.ndarray, homes: np.ndarray, probabilities: np.ndarray) -> Tracks:
    """Arrays have a row per detection. No link is left surer than its row's probability."""
    by_track = Groups.crossed(tracks.ids, identities)
    joined, links = _chains(tracks.times, by_track, homes)
    earlier, later = identities[tracks.associations[:, :2].astype(int)].T
    holds = (earlier == later) | (earlier == NOBODY) | (later == NOBODY)
    # Boxes in two homes are two people, however much they overlap.
    one, other = homes[tracks.duplicates].T
    return replace(
        tracks,
        ids=Groups(joined[by_track.numbers]).numbers.astype(np.int32),
        link_probabilities=np.minimum(tracks.link_probabilities, probabilities).astype(np.float32),
        associations=np.vstack([tracks.associations[holds], links]),
        duplicates=tracks.duplicates[(one == other) | (one == NO_HOME) | (other == NO_HOME)],
        is_stray=identities == NOBODY,
    )


def _chains(times: np.ndarray, by_track: Groups, homes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A new number for each track, and associations, which together string up each home's tracks.

    They are joined only a minute at a time, so that a user's correction reaches no further than that.
    """
    joined, links = np.arange(len(by_track)), []
    for rows in Groups(homes).rows:
        if homes[rows[0]] == NO_HOME:
            continue
        own = Groups(by_track.numbers[rows])
        firsts, lasts = rows[own.firsts], rows[own.lasts]
        head = 0
        for index in range(1, len(own)):
            if times[firsts[index]] - times[firsts[head]] < IDENTITY.joined_seconds:
                joined[by_track.numbers[firsts[index]]] = joined[by_track.numbers[firsts[head]]]
            else:
                links.append((lasts[head:index].max(), firsts[index], IDENTITY.home_link_probability))
                head = index
    return joined, np.reshape(links, (-1, 3))
