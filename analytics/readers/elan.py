"""ELAN's .eaf files and its text exports, as one table with a row for each annotation."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from analytics.errors import InputError
from analytics.readers.rows import (
    ABOVE_HEADER,
    HEADER_SEARCH_ROWS,
    LeftOut,
    Rows,
    Sheet,
    beside,
    elapsed_seconds,
)

EAF_START = re.compile(r"\s*(<\?xml.*?\?>\s*)?(<!.*>\s*)?<ANNOTATION_DOCUMENT\b", re.DOTALL)
MAX_EAF_BYTES = 100_000_000

_HEADER = ["Tier", "Participant", "Begin", "End", "Annotation"]
_COLUMNS = {"event": "Tier", "time": "Begin", "end": "End", "students": "Annotation"}
_TIME_HEADING = re.compile(r"(begin time|end time|duration) - (.+)")
_ABOUT_THE_ROW = re.compile(r"(lesson|session)[\W_]*(id|name)?|(day|period)[\W_]*(id)?|date")
_TIME_CELL = re.compile(r"\d+([.,]\d+)?|\d+:\d\d:\d\d([.,:]\d+)?")
# Whole numbers up to here could be the seconds of a lesson as well as milliseconds.
_LONGEST_LESSON = 4 * 3600


def eaf_sheet(path: Path, name: str) -> Sheet:
    if path.stat().st_size > MAX_EAF_BYTES:
        raise InputError(f"{name} is over the limit of 100 MB for an ELAN file. Export the tier of visits.")
    try:
        document = ElementTree.parse(path).getroot()
    except (ParseError, DefusedXmlException) as error:
        raise InputError(f"{name} is a damaged ELAN file ({error}). Save it from ELAN again.") from error
    return Sheet(partial(_eaf_rows, document, name), columns=_COLUMNS)


def headed_export(sheet: Sheet, name: str) -> Sheet | None:
    """An export with column names, which has a column either for the tier's name or for each tier."""
    for number, cells in sheet.top():
        headings = [cell.strip().casefold() for cell in cells]
        for form in ("hh:mm:ss.ms", "ss.msec", "msec"):
            if {f"begin time - {form}", f"end time - {form}"} <= set(headings):
                return Sheet(partial(_headed_rows, sheet, name, number, cells, form), columns=_COLUMNS)
    return None


def bare_export(sheet: Sheet, name: str) -> Sheet | None:
    """An export with no header: tier, perhaps participant, times in one or more forms, annotation."""
    rows = [row for row in islice(sheet.rows(), 4 * HEADER_SEARCH_ROWS) if _filled(row[1]) > 1]
    timed = [(number, cells) for number, cells in rows if sum(map(_is_time, cells)) >= 2]
    # Any row above that is as full as these is a header.
    if not timed or any(_filled(cells) > 2 for number, cells in rows if number < timed[0][0]):
        return None
    sample = [cells for _number, cells in timed]
    columns = _time_columns(sample)
    if columns is None:
        return None
    begin, end, annotation = columns
    times = [cells[column].strip() for cells in sample for column in (begin, end)]
    in_milliseconds = all(time.isdecimal() for time in times)
    if in_milliseconds and max(map(int, times)) <= _LONGEST_LESSON:
        raise InputError(
            f"{name} has no header, and its times could be seconds or milliseconds. Export it from ELAN "
            "with the times as ss.msec, or add a header such as event, start, end, students."
        )

    def converted() -> Rows:
        yield 0, [*_HEADER, "File"]
        for number, cells in sheet.rows():
            if number >= timed[0][0] and _filled(cells) > 1:
                tier, participant, *span, text = (
                    _cell(cells, column) for column in (0, 1, begin, end, annotation)
                )
                span = [_seconds(time, in_milliseconds, name, number) for time in span]
                # An export of several files ends each row with the file's name, its path, or both.
                files = [cell for cell in cells[annotation + 1 :] if cell.strip().casefold().endswith(".eaf")]
                yield number, [tier, participant if begin > 1 else "", *span, text, *files[-1:]]
            elif _filled(cells):
                yield number, LeftOut([ABOVE_HEADER if number < timed[0][0] else "no annotation"])

    return Sheet(converted, columns=_COLUMNS)


def _time_columns(rows: Sequence[list[str]]) -> tuple[int, int, int] | None:
    """Those of the begin, the end and the annotation. A student's number must not be taken for a time."""
    width = max(max(at for at, cell in enumerate(cells) if cell.strip()) for cells in rows) + 1
    is_time = [all(_is_time(_cell(cells, column)) for cells in rows) for column in range(width)] + [False]
    begin = next((column for column in (1, 2) if is_time[column : column + 2] == [True, True]), None)
    if begin is None or is_time[0]:
        return None
    values = {
        column: [elapsed_seconds(cells[column]) or 0 for cells in rows]
        for column in range(begin, is_time.index(False, begin))
    }

    def is_form_of(column: int, seconds: Sequence[float]) -> bool:
        pairs = list(zip(values.get(column, ()), seconds, strict=False))
        return bool(pairs) and any(
            all(abs(value / per_second - time) < 0.05 for value, time in pairs) for per_second in (1, 1000)
        )

    forms = next(count for count in range(1, 5) if count == 4 or not is_form_of(begin + count, values[begin]))
    if begin + forms not in values:
        return None
    lengths = [end - start for start, end in zip(values[begin], values[begin + forms], strict=True)]
    annotation = begin + forms * (3 if is_form_of(begin + 2 * forms, lengths) else 2)
    return (begin, begin + forms, annotation) if min(lengths) >= 0 else None


def _headed_rows(sheet: Sheet, name: str, header_number: int, header: list[str], form: str) -> Rows:
    headings = [cell.strip().casefold() for cell in header]
    times = [headings.index(f"{edge} time - {form}") for edge in ("begin", "end")]
    named = {heading: headings.index(heading) for heading in ("tier", "participant") if heading in headings}
    # A column that every row fills may name the lesson. One with gaps is a tier, whatever its name.
    full = {column for column, heading in enumerate(headings) if not _TIME_HEADING.fullmatch(heading)}
    tiers = [column for column in sorted(full) if headings[column] not in ("", "file", "file path", *named)]
    for _number, cells in sheet.body(header_number, header, name):
        if type(cells) is not LeftOut and _cell(cells, times[0]):
            full -= {column for column in tiers if not _cell(cells, column)}
    tiers = [each for each in tiers if not (each in full and _ABOUT_THE_ROW.fullmatch(headings[each]))]
    yield 0, beside(_HEADER, (heading if at in full else "" for at, heading in enumerate(header)))
    for number, cells in sheet.body(header_number, header, name):
        if type(cells) is LeftOut or not (texts := [column for column in tiers if _cell(cells, column)]):
            yield number, cells if type(cells) is LeftOut else LeftOut(["no annotation"])
            continue
        tier, participant = (
            _cell(cells, named[each]) if each in named else "" for each in ("tier", "participant")
        )
        span = [_seconds(_cell(cells, each), form == "msec", name, number) for each in times]
        for column in texts:
            yield number, [tier or header[column].strip(), participant, *span, cells[column], *cells]


def _eaf_rows(document: Element, name: str) -> Rows:
    slots = [(slot.get("TIME_SLOT_ID"), slot.get("TIME_VALUE")) for slot in document.iter("TIME_SLOT")]
    # A slot with no time of its own lies between its neighbours.
    earliest, latest = dict(_carried(slots)), dict(_carried(slots[::-1]))
    spans: dict[str | None, tuple[str, str]] = {
        each.get("ANNOTATION_ID"): (
            earliest.get(each.get("TIME_SLOT_REF1"), ""),
            latest.get(each.get("TIME_SLOT_REF2"), ""),
        )
        for each in document.iter("ALIGNABLE_ANNOTATION")
    }
    parents = {
        each.get("ANNOTATION_ID"): each.get("ANNOTATION_REF") for each in document.iter("REF_ANNOTATION")
    }
    # Annotations count from a point in the recording. Of several recordings, the first video's holds.
    media = sorted(
        document.iter("MEDIA_DESCRIPTOR"), key=lambda each: "video" not in each.get("MIME_TYPE", "")
    )
    origin = media[0].get("TIME_ORIGIN", "0") if media else "0"
    if not re.fullmatch(r"-?\d{1,12}", origin):
        raise InputError(
            f"{name} is a damaged ELAN file (TIME_ORIGIN is no number). Save it from ELAN again."
        )
    tiers = list(document.iter("TIER"))
    annotations = chain.from_iterable(
        ((tier, each) for each in tier.iterfind("ANNOTATION/*")) for tier in tiers
    )
    yield 0, _HEADER
    for number, (tier, annotation) in enumerate(annotations, 1):
        aligned = annotation.get("ANNOTATION_ID")
        for _step in tiers:  # each parent is on another tier, so this also ends a loop of references
            if aligned not in parents:
                break
            aligned = parents[aligned]
        span = [_seconds(time, True, name, number) for time in spans.get(aligned, ("", ""))]
        span = [time and f"{float(time) + int(origin) / 1000:.4f}" for time in span]
        text = annotation.findtext("ANNOTATION_VALUE") or ""
        yield number, [tier.get("TIER_ID", ""), tier.get("PARTICIPANT", ""), *span, text]


def _carried(slots: Sequence[tuple[str | None, str | None]]) -> Iterator[tuple[str | None, str]]:
    known = ""
    for slot, value in slots:
        known = value or known
        yield slot, known


def _seconds(cell: str, in_milliseconds: bool, name: str, number: int) -> str:
    if not cell:
        return ""
    seconds = None if in_milliseconds and not re.fullmatch(r"\d+(\.0)?", cell) else elapsed_seconds(cell)
    if seconds is None:
        raise InputError(f"{name}, row {number}: “{cell[:40]}” is not a time. Export it from ELAN again.")
    return f"{seconds / 1000 if in_milliseconds else seconds:.4f}"


def _cell(cells: list[str], column: int) -> str:
    return cells[column].strip() if column < len(cells) else ""


def _is_time(cell: str) -> bool:
    return bool(_TIME_CELL.fullmatch(cell.strip()))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
