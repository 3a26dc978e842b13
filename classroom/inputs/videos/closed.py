"""A closed name review. All that is left of it is the boxes and paths of named people who consent."""

from django.db.models import QuerySet

from analytics.tracks import Track
from classroom.inputs.postures.upkeep import update_postures
from classroom.inputs.videos import camera
from classroom.inputs.videos.keys import key_of
from classroom.jobs.attempt import Attempt
from classroom.models.lessons import Placement
from classroom.models.sources import Positions
from classroom.models.videos import Figure, Video
from reid.identity.identity_boxes import place_again


def update_closed(attempt: Attempt, video: Video) -> None:
    """Paths stay exactly as they are until the floor points or the seats change."""
    inputs, paths = placing_inputs(video), None
    if not all(each in video.placed_with for each in inputs):
        figures = list(figures_of(video).select_related("found_person"))
        boxes = {key_of(figure.found_person.person_id or 0): figure.boxes for figure in figures}
        places = place_again(camera.scene_of(video, _present(video)), boxes)
        paths = {
            figure.pk: Track.from_readings(boxes[key].times, places[key])
            for figure, key in zip(figures, boxes, strict=True)
        }
    with attempt.checkpoint():
        if paths is not None:
            Positions.objects.filter(found_person__source=video.pk).delete()
            Positions.objects.bulk_create(
                Positions(found_person_id=pk, packed=path.to_bytes())
                for pk, path in paths.items()
                if len(path)
            )
        video.placed_with, video.seconds_placed = placing_inputs(video), camera.seconds_placed(video)
        video.save(update_fields=["placed_with", "seconds_placed"])
        update_postures(video)


def figures_of(video: Video) -> QuerySet[Figure]:
    return Figure.objects.filter(found_person__source=video.pk)


def _present(video: Video) -> QuerySet[Placement]:
    return video.source.lesson.placements.filter(is_absent=False)


def placing_inputs(video: Video) -> list[object]:
    named = _present(video).filter(student__in=video.source.found_people.values("person"))
    return [
        [view.setup.floor_points for view in camera.set_views(video)],
        *([each.student_id, each.x, each.y] for each in named),
    ]
