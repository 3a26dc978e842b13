"""What an evaluation found, as plain data. It holds labels and places, and no picture."""

from dataclasses import dataclass
from typing import Any

FORMAT = 1
GALLERIES = (1, 3, 5)
DRAWS = 10
MOST_DRAWN = 12
# Of one skin tone, for it to be tested.
FEWEST_PEOPLE = 5
# Each method's name, and what it is given beside the embeddings and the gallery.
METHODS = {
    "nearest": ("Nearest neighbour", "Nothing"),
    "kmeans_random": ("k-means, random centres", "All the video's boxes at once"),
    "kmeans_gallery": ("k-means, gallery centres", "All the video's boxes at once"),
    "spectral": ("Spectral", "All the video's boxes at once"),
    "spectral_constrained": ("Spectral, constrained", "All boxes, and which share a frame"),
    "joint": ("Ours: whitening and joint assignment", "All boxes, and which share a frame"),
    "followed": ("Ours: with tracking", "All boxes, with their times and places"),
}
Row = dict[str, Any]


@dataclass(frozen=True)
class Report:
    settings: Row
    selection: Row  # who was scored, and how the set was split
    models: list[Row]
    results: list[Row]  # by model, method and gallery size
    people: list[Row]  # by video and person, with a rank-1 for each of the results
    paths: list[Row]  # by video
    audits: list[Row]  # by model, where skin tone was labelled

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **vars(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Report":
        if data["format"] != FORMAT:
            raise ValueError(
                f"This report is in format {data['format']}, and this release reads format {FORMAT}."
            )
        return cls(**{key: value for key, value in data.items() if key != "format"})
