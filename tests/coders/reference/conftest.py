import json
import textwrap

import pytest

from calibrant.api.reference import read_reference
from instrument.files.errors import InputError


class Desk:
    """Writes small coded files and reads them back."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="coded.csv", encoding="utf-8"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = textwrap.dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode(encoding))
        return path

    def workbook(self, sheets, name="coded.xlsx", merged=()):
        from openpyxl import Workbook

        book = Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        (self.folder / name).parent.mkdir(exist_ok=True)
        book.save(self.folder / name)
        return self.folder / name

    def read(self, source, name="coded.csv", **options):
        is_content = isinstance(source, str | dict) or (
            isinstance(source, list) and isinstance(source[0], dict)
        )
        return read_reference(self.write(source, name) if is_content else source, **options)

    def codes(self, source, name="coded.csv", **options):
        return self.listed(self.read(source, name, **options))

    def refusal(self, source, name="coded.csv", **options):
        with pytest.raises(InputError) as raised:
            self.read(source, name, **options)
        return str(raised.value)

    @staticmethod
    def listed(reference, kind="rating"):
        """Each rating as `unit coder indicator code`."""
        return {
            f"{reference.units[row.unit].unit_id} {row.coder} {row.indicator} {row.code:g}"
            for row in reference.of_kind(kind).itertuples()
        }

    @staticmethod
    def excluded(reference):
        return {found.reason: found.count for found in reference.account.exclusions}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
