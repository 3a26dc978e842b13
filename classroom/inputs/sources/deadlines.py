"""How long the school keeps a source's file, and the embeddings that are made from it."""

import datetime
from dataclasses import dataclass

from classroom.models.school import School
from classroom.models.sources import Source


@dataclass(frozen=True)
class Deadlines:
    embeddings: datetime.datetime
    file: datetime.datetime


def deadlines(source: Source, school: School | None = None) -> Deadlines:
    school = school or School.current()
    return Deadlines(
        *(
            source.uploaded_at + datetime.timedelta(days)
            for days in (school.embedding_days, school.video_days)
        )
    )
