"""Runs every retrieval method with every model, on the same people, galleries and queries."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from reid.research.audit import audit, told_apart, tones_of
from reid.research.errors import SetError
from reid.research.models import LoadedModel
from reid.research.report import DRAWS, GALLERIES, METHODS, MOST_DRAWN, Report
from reid.research.retrieval import ALPHA, Retrieval, can_follow
from reid.research.samples import Sample, SampleModel
from reid.research.selection import select
from reid.research.spectral import MOST_DENSE, WIDTH
from reid.research.trials import Trials

CHUNK = 256
EMBEDDING_SHARE = 0.7
MOST_DRAWS = 1000


def evaluate(
    samples: Sequence[Sample],
    models: Sequence[SampleModel],
    *,
    galleries: Sequence[int] = GALLERIES,
    draws: int = DRAWS,
    seed: int = 0,
    part: str = "all",
    alpha: float = ALPHA,
    width: float = WIDTH,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Report:
    """`part` is "all" or "test". Either way, nobody in a model's `seen` is scored, with any model.

    `on_progress` gets the share done, and may raise to end the run.
    """
    galleries, models = sorted(set(galleries)), list({model.name: model for model in models}.values())
    if not (
        models and galleries and galleries[0] > 0 and 0 < draws <= MOST_DRAWS and part in ("all", "test")
    ):
        raise SetError(
            f"Give a model, galleries of 1 or more, 1 to {MOST_DRAWS} draws, and the part all or test."
        )
    if not (0 <= alpha <= 1 and 0.1 <= width <= 10):
        raise SetError("Alpha must be from 0 to 1, and the width from 0.1 to 10.")
    records = {model.name: model.seen for model in models if isinstance(model, LoadedModel)}
    chosen, account = select(
        samples, list(filter(None, records.values())), part=part, seed=seed, gallery=galleries[-1]
    )
    methods = [method for method in METHODS if method != "followed" or all(map(can_follow, chosen))]
    videos = [Trials(own, galleries, draws, seed) for own in chosen]
    tones = tones_of(itertools.chain(*chosen))
    chances: dict[str, dict[str, list[float]]] = {model.name: defaultdict(list) for model in models}
    done, total = 0.0, len(models) * account["boxes"]

    def advance(boxes: float) -> None:
        nonlocal done
        done += boxes
        on_progress(min(done / total, 1))

    for video, model in itertools.product(videos, models):
        embeddings = _embedded(video.samples, model, advance)
        retrieval = Retrieval(video.samples, embeddings, alpha=alpha, width=width)
        # On a small video, threads spend longer waiting for each other than working.
        with threadpool_limits(1 if len(embeddings) <= MOST_DENSE else None):
            for share in video.score(model.name, retrieval, methods):
                advance((1 - EMBEDDING_SHARE) * share * len(embeddings))
        for person, chance in told_apart([each.person for each in video.samples], embeddings, tones).items():
            chances[model.name][person].append(chance)

    results = [
        _result(videos, model, method, size) for model in models for method in methods for size in galleries
    ]
    best = max((row for row in results if row["method"] == "nearest"), key=lambda row: row["rank1"])["model"]
    return Report(
        settings={"galleries": galleries, "draws": draws, "seed": seed, "alpha": alpha, "width": width},
        selection={**account, "queries": sum(int(video.queries.sum()) for video in videos)},
        models=[
            {
                "name": model.name,
                "form": str(model.form),
                "is_unrecorded": records.get(model.name, "") is None,
            }
            for model in models
        ],
        results=results,
        people=[row for video in videos for row in video.people_rows()],
        paths=[video.paths(best, ["nearest", methods[-1]]) for video in videos[:MOST_DRAWN]],
        audits=[
            {"model": name, **audit({person: float(np.mean(each)) for person, each in own.items()}, tones)}
            for name, own in chances.items()
            if tones
        ],
    )


def _embedded(samples: Sequence[Sample], model: SampleModel, advance: Callable[[float], None]) -> np.ndarray:
    embeddings = np.empty((0, 0), np.float32)
    for start in range(0, len(samples), CHUNK):
        rows = model.embed(samples[start : start + CHUNK])
        if not start:
            embeddings = np.empty((len(samples), rows.shape[1]), np.float32)
        embeddings[start : start + CHUNK] = rows
        advance(EMBEDDING_SHARE * len(rows))
    return embeddings


def _result(videos: Sequence[Trials], model: SampleModel, method: str, size: int) -> dict[str, Any]:
    """Each draw's score is over the queries of all videos."""
    key, queries = (model.name, method, size), sum(video.queries.sum() for video in videos)
    row: dict[str, Any] = {"model": model.name, "form": str(model.form), "method": method, "gallery": size}
    for measure, totals in (
        ("rank1", [np.sum(video.hits[key], axis=1) for video in videos]),
        ("mean_ap", [video.precisions[key] for video in videos]),
    ):
        draws = np.sum(totals, axis=0) / queries
        row[measure] = float(draws.mean()) if len(draws) else None
        row[f"{measure}_sd"] = float(draws.std(ddof=1)) if len(draws) > 1 else None
    return row
