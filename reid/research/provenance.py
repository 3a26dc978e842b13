"""Who a model was trained and validated on, kept in its folder so that it is never scored on them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from reid.errors import ModelError
from reid.models.conventions import CARD
from reid.research.keys import marks_of
from reid.research.samples import Split

FORMAT = 1
RECORD = "people.json"


@dataclass(frozen=True)
class Seen:
    marks: frozenset[str]  # as `keys.marks_of` gives them
    by: str  # how the set was split

    @classmethod
    def of(cls, split: Split) -> "Seen":
        return cls(frozenset(marks_of([*split.training, *split.validation])), split.by)


def record_people(folder: Path, split: Split, earlier: Seen | None = None) -> None:
    """`earlier` are those whom the starting model had seen, who count too."""
    marks = Seen.of(split).marks | (earlier.marks if earlier else frozenset())
    draft = folder / f".{RECORD}"
    draft.write_text(json.dumps({"format": FORMAT, "by": split.by, "people": sorted(marks)}))
    draft.replace(folder / RECORD)


def read_seen(path: Path) -> Seen | None:
    """Of a model's folder or a file in it. None for a model that was trained elsewhere."""
    folder = path if path.is_dir() else path.parent
    try:
        if (folder / RECORD).exists():
            record = json.loads((folder / RECORD).read_bytes())
            if record["format"] != FORMAT or not all(
                re.fullmatch(r"\w+/\w+/\w+", mark) for mark in record["people"]
            ):
                raise ValueError
            return Seen(frozenset(record["people"]), str(record["by"]))
        if not (folder / CARD).exists() or "best_epoch" not in json.loads((folder / CARD).read_bytes()):
            return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder}: its {RECORD} or {CARD} is damaged. Train the model again.") from error
    raise ModelError(
        f"{folder} has no {RECORD}, so it could be scored on people it was trained on. "
        "Repeat the command that trained it."
    )
