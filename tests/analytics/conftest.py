import openpyxl
import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes in a file, by default without an extension, as uploads are stored."""

    def save(content, name="upload"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def write_workbook(tmp_path):
    def save(**sheets):
        workbook = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "workbook")
        return tmp_path / "workbook"

    return save
