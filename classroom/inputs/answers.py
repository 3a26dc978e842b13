"""What a user says about a source after its upload, such as its clock offset or its unit."""

from django.db import transaction
from django.db.models import F

from classroom.core.writes import check_row
from classroom.inputs.logs.remembering import ANSWERS, remember_answers
from classroom.jobs.queue import enqueue, update_results
from classroom.models.sources import Source
from classroom.pipeline import Work


@transaction.atomic
def change_source(source: Source) -> Source:
    """Save the user's answers about a file, and leave alone what a worker writes on the same row."""
    check_row(source)
    stored = Source.objects.get(pk=source.pk)
    source.taps.update(offset=F("offset") + source.offset - stored.offset)
    source.findings = stored.findings
    if changed := {name for name in ANSWERS if getattr(source, name) != getattr(stored, name)}:
        source.findings["remembered"] = [
            name for name in stored.findings.get("remembered", ()) if name not in changed
        ]
    was_asked_events = stored.findings.get("question") == "visit_events"
    if was_asked_events or "visit_events" in changed:
        source.findings.pop("known_events", None)
    if was_asked_events or changed:
        remember_answers(source)
    source.save(update_fields=["offset", "is_teachers", "lesson_key", "findings", *ANSWERS])
    if source.is_log_file:
        enqueue(Work.READ, lesson=source.lesson, source=source)
    else:
        update_results(source.lesson)
    return source
