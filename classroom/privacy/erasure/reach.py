"""What a withdrawal reaches. The preview and the erasure both go by this."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from analytics.names import folded
from analytics.readers import label_key
from classroom.access.scrubbing import Scrubber
from classroom.models.consent import Scope
from classroom.models.exports import Export
from classroom.models.lessons import Lesson
from classroom.models.school import Person
from classroom.models.sources import FoundPerson, Positions, Source, Upload
from classroom.pipeline import LOG_KINDS, Kind
from classroom.privacy.postures import holding_postures

LABELS = {
    "photos": _("Photos, with their embeddings"),
    "paths": _("Paths"),
    "logs": _("Stored logs, which are rewritten without them"),
    "locked": _("Files that cannot be cut down yet, and are locked away while their owner is asked"),
    "unreadable": _("Files that were deleted whole, since they could not be read"),
    "emptied": _("Logs that were deleted, since nothing else in them could be kept"),
    "deleted": _("Files that their owner deleted meanwhile"),
    "uploads": _("Unfinished uploads that are dropped"),
    "videos": _("Videos, which lose their crops and embeddings and are masked anew"),
    "reviews": _("Open name reviews that close, after a wait for the teacher if names are missing"),
    "names_lost": _("Videos in which people who had no name yet were erased too"),
    "originals": _("Original videos that a masked copy replaces"),
    "lessons": _("Lessons whose results are made again without them"),
    "postures": _("Videos in which their posture was read"),
    "pose_crops": _("Pictures kept for labelling posture"),
    "platform_records": _("Platform records"),
    "label_tracks": _("Tracks in researchers' labels"),
    "experiments": _("Experiments whose results are erased"),
    "embedders": _("Models trained on them, which are retired"),
    "forms": _("Signed forms"),
    "unnamed": _("Labels in those logs that nobody has named, and that stay"),
}


def described(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return [(str(label), counts[kind]) for kind, label in LABELS.items() if counts.get(kind)]


@dataclass(frozen=True)
class Reach:
    person: Person
    scopes: Collection[str]
    removes_person: bool = False

    @property
    def covers_logs(self) -> bool:
        return Scope.IDENTIFICATION in self.scopes

    @property
    def covers_picture(self) -> bool:
        return Scope.RECORDING in self.scopes

    @property
    def covers_names_in_video(self) -> bool:
        return self.covers_logs or self.covers_picture

    @property
    def covers_posture(self) -> bool:
        return self.covers_names_in_video or Scope.POSTURE in self.scopes

    @property
    def covers_platform(self) -> bool:
        return self.covers_logs or Scope.PLATFORM in self.scopes

    @property
    def covers_research(self) -> bool:
        return self.covers_names_in_video or Scope.RESEARCH in self.scopes

    @property
    def found(self) -> QuerySet[FoundPerson]:
        return FoundPerson.objects.filter(person=self.person)

    @property
    def lessons(self) -> QuerySet[Lesson]:
        return Lesson.objects.filter(
            Q(pk__in=self.person.placements.values("lesson")) | Q(pk__in=self._attended)
        )

    @property
    def videos_attended(self) -> QuerySet[Source]:
        return Source.objects.filter(kind=Kind.VIDEO, lesson__in=self._attended)

    @property
    def videos(self) -> QuerySet[Source]:
        return self.videos_attended if self.covers_names_in_video else Source.objects.none()

    @cached_property
    def logs(self) -> QuerySet[Source]:
        """Their lessons' logs, and any other that runs on into a lesson of theirs."""
        logs = Source.objects.logs()
        if not self.covers_logs:
            return (
                holding_postures(logs.filter(lesson__in=self.lessons)) if self.covers_posture else logs.none()
            )
        labels = [
            *self.found.filter(source__kind__in=LOG_KINDS).values_list("label", flat=True),
            *self.person.enrolments.values_list("code", flat=True),
            *self.person.placements.values_list("code", flat=True),
            *self.person.identifiers.values_list("value", flat=True),
        ]
        keys, name = set(map(label_key, labels)), Scrubber.hiding([self.person])
        elsewhere = [
            pk
            for pk, others in logs.exclude(labels_elsewhere=[]).values_list("pk", "labels_elsewhere")
            if keys.intersection(others) or any(map(name.finds, others))
        ]
        return logs.filter(Q(lesson__in=self.lessons) | Q(pk__in=elsewhere))

    @property
    def uploads(self) -> QuerySet[Upload]:
        uploads = Upload.objects.filter(source=None, lesson__in=self.lessons)
        if self.covers_logs:
            return uploads
        return uploads.filter(source_fields__kind=Kind.VIDEO) if self.covers_picture else uploads.none()

    @property
    def exports(self) -> QuerySet[Export]:
        return Export.objects.filter(people__has_key=str(self.person.pk))

    @property
    def namesakes(self) -> QuerySet[Person]:
        """Lists without student numbers can put one child on the roll twice."""
        others, name = Person.objects.exclude(pk=self.person.pk), folded(self.person.name)
        return others.filter(
            pk__in=[pk for pk, each in others.values_list("pk", "name") if folded(each) == name]
        )

    def counts(self) -> dict[str, int]:
        reached: dict[str, QuerySet[Any]] = self._in_files() if self.covers_names_in_video else {}
        if self.covers_posture:
            reached |= {"postures": self.person.postures.all(), "pose_crops": self.person.pose_crops.all()}
            reached.setdefault("logs", self.logs)
        if self.covers_platform:
            reached["platform_records"] = self.person.platform_records.all()
        if self.covers_research:
            reached |= {kind: getattr(self.person, kind).all() for kind in ("label_tracks", "experiments")}
            reached["embedders"] = self.person.embedders.filter(retired_at=None)
        return {kind: count for kind, rows in reached.items() if (count := rows.count())}

    def files(self) -> dict[str, str]:
        """By each source's id, what it counts as if its purge goes as foreseen."""
        return {
            str(pk): kind
            for kind, sources in (("logs", self.logs), ("videos", self.videos))
            for pk in sources.values_list("pk", flat=True)
        }

    def _in_files(self) -> dict[str, QuerySet[Any]]:
        files = self.logs | self.videos
        unreadable = files.filter(jobs__work="read", jobs__state="failed")
        return {
            "photos": self.person.photos.all(),
            "paths": Positions.objects.filter(found_person__in=self.found.filter(source__in=files)),
            "logs": self.logs.exclude(pk__in=unreadable),
            "locked": unreadable,
            "uploads": self.uploads,
            "videos": self.videos,
            "reviews": self.videos.filter(video__is_closed=False),
            "originals": self.videos.exclude(file="") if self.covers_picture else self.videos.none(),
            "lessons": self.lessons.filter(pk__in=files.values("lesson")),
            "forms": self.person.signed_forms.all() if self.removes_person else self.videos.none(),
            "unnamed": FoundPerson.objects.unnamed().filter(source__in=self.logs),
        }

    @property
    def _attended(self) -> QuerySet[Lesson]:
        return Lesson.objects.filter(
            Q(pk__in=self.person.placements.filter(is_absent=False).values("lesson"))
            | Q(pk__in=self.person.lessons_taught.all())
            | Q(pk__in=self.found.values("source__lesson"))
        )
