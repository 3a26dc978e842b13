"""A zip of tables with their dictionary. Text stays text in any spreadsheet."""

import io
import tempfile
import time
import zipfile
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import xlsxwriter
from defusedcsv import csv
from django.http import StreamingHttpResponse

Rows = Iterable[Sequence[object]]
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    columns: Mapping[str, str]  # each with its meaning


class Archive:
    """It is built in a file with no name, so that no copy can be left behind."""

    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self.zip = zipfile.ZipFile(self.file, "w", zipfile.ZIP_DEFLATED)
        self._tables: list[Table] = []

    def discard(self) -> None:
        self.zip.close()
        self.file.close()

    @contextmanager
    def table(self, table: Table) -> Iterator[IO[str]]:
        """The open CSV, below its header."""
        self._tables.append(table)
        with self._text(f"{table.name}.csv") as text:
            csv.writer(text).writerow(table.columns)
            yield text

    def add_table(self, table: Table, rows: Rows) -> None:
        with self.table(table) as text:
            csv.writer(text).writerows(rows)

    def add_workbook(self, name: str, sheets: Mapping[str, Rows]) -> None:
        options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
        content = io.BytesIO()
        with xlsxwriter.Workbook(content, options) as workbook:
            for title, rows in sheets.items():
                sheet: Any = workbook.add_worksheet(title)
                # The library takes {=…} for a formula whatever its options say.
                sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
                sheet.autofit()
        self.zip.writestr(name, content.getvalue())

    def download(self, name: str) -> StreamingHttpResponse:
        with self._text("dictionary.csv") as text:
            writer = csv.writer(text)
            writer.writerow(["table", "column", "meaning"])
            for table in self._tables:
                writer.writerows(
                    (table.name, *column) for column in [("", table.meaning), *table.columns.items()]
                )
        self.zip.close()
        headers = {
            "Content-Disposition": f'attachment; filename="{name}"',
            "Content-Length": str(self.file.tell()),
            "Content-Encoding": "identity",
        }
        return StreamingHttpResponse(self._chunks(), content_type="application/zip", headers=headers)

    def _text(self, name: str) -> IO[str]:
        entry = zipfile.ZipInfo(name, time.localtime()[:6])
        entry.compress_type = zipfile.ZIP_DEFLATED
        # Excel needs the byte-order mark to read UTF-8.
        return io.TextIOWrapper(self.zip.open(entry, "w", force_zip64=True), encoding="utf-8-sig", newline="")

    async def _chunks(self) -> AsyncIterator[bytes]:
        """Under ASGI, Django would read an ordinary iterator whole into memory."""
        with self.file:
            self.file.seek(0)
            while chunk := self.file.read(CHUNK_BYTES):
                yield chunk
