"""Reads what learning platforms export. docs/platform-records.md describes the formats."""

from collections import Counter
from pathlib import Path

from analytics.errors import InputError
from analytics.readers.options import ReadOptions
from analytics.readers.platform import gradebooks, logs, plain, xapi
from analytics.readers.platform.entries import MOST_BYTES, MOST_PEOPLE, PlatformFile, over_limit
from analytics.readers.platform.grid import Grid, read_grid
from analytics.readers.pupils import is_from_canvas


def read_platform_file(
    path: Path, options: ReadOptions, *, name: str, is_zone_given: bool = False
) -> PlatformFile:
    """The content says which format it is. Unless `is_zone_given`, the options' zone is only the school's."""
    if path.stat().st_size > MOST_BYTES:
        raise over_limit(name, f"{MOST_BYTES // 10**6} MB")
    with path.open("rb") as opened:
        is_json = xapi.is_json(opened.read(1000))
    if is_json:
        file = xapi.read_xapi(path.read_bytes(), name, options, is_zone_given)
    else:
        grid = read_grid(path, name, options.code_page)
        file = _read_table(grid, options, is_zone_given)
        file.skipped += Counter({"no_record": sum(each.rows for each in grid.table.dropped.values())})
    if len(file.accounts) > MOST_PEOPLE:
        raise over_limit(name, f"{MOST_PEOPLE:,} people")
    if not (file.entries or file.skipped or file.voided):
        raise InputError(f"{name} holds no records: its list of statements is empty. Export it again.")
    return file


def _read_table(grid: Grid, options: ReadOptions, is_zone_given: bool) -> PlatformFile:
    if "moodle_name" in grid.table:
        return logs.read_moodle_log(grid, options)
    if "anon_id" in grid.table:
        return logs.read_datashop(grid, options, is_zone_given)
    if "activity" in grid.table:
        return plain.read_plain(grid, options)
    if is_from_canvas(grid.table):
        return gradebooks.read_canvas(grid)
    if gradebooks.is_moodle_gradebook(grid):
        return gradebooks.read_moodle_gradebook(grid)
    if gradebooks.dated_columns(grid):
        return gradebooks.read_register(grid, options)
    raise InputError(
        f"{grid.table.name} is not an export from Moodle, Canvas or DataShop, and has no activity column. "
        "A table of your own needs a student, a date or a time, and an activity in each row."
    )
