"""What the coding page downloads: a row for each unit and indicator, with each answer's revision.

A download of format 1 has no revisions, and is read as any other table of codes.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, PositiveInt, TypeAdapter, ValidationError

from coders.reference.sources import is_json
from instrument.files.errors import InputError
from instrument.files.grid import cell_text
from instrument.files.json_documents import read_json

FORMAT = 2


@dataclass(frozen=True)
class DownloadRow:
    """`code` is a level, "cannot rate", or empty. The notes are the unit's, and stand in each of its rows."""

    unit_id: str
    coder: str
    indicator: str
    code: Annotated[str, BeforeValidator(cell_text)]
    notes: str
    packet_id: str
    revision: dict[str, PositiveInt]
    notes_revision: dict[str, PositiveInt]


Download = list[DownloadRow]


def read_download(path: Path) -> Download | None:
    """None for any other file. It is told by its content, as mail programs rename files."""
    try:
        rows = read_json(path) if is_json(path) else []
        version = rows[0]["packet_format"]
    except (InputError, LookupError, TypeError):
        return None
    if version == 1:
        return None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has packet format {version}, which this Calibrant does not read. Upgrade it."
        )
    try:
        return TypeAdapter(Download).validate_python(rows)
    except ValidationError as error:
        record, *field = (first := error.errors()[0])["loc"]
        raise InputError(
            f"{path}, record {int(record) + 1}, {' '.join(map(str, field))}: {first['msg']}. Ask the coder "
            "to download it again."
        ) from None
