"""Any kind of table as grids of text. The kind is told by the content, not by the extension."""

import io
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from instrument.files.decoding import ZIP_START, empty_file, open_input, read_bytes
from instrument.files.delimited import read_delimited
from instrument.files.errors import InputError
from instrument.files.frames import DATA_FILE_STARTS, frame_grid, is_frame, read_data_file
from instrument.files.grid import Grid
from instrument.files.workbooks import read_workbook

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["TABLE_SUFFIXES", "Grid", "TableSource", "grids_of_bytes", "is_frame", "read_grids"]

TableSource: TypeAlias = "str | Path | pd.DataFrame"
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".sav", ".zsav", ".dta"})


def read_grids(source: TableSource, *, headers: Collection[str] = ()) -> list[Grid]:
    """One grid, or one for each sheet of a workbook. A text table is streamed anew each time it is read."""
    if is_frame(source):
        return [frame_grid(source)]
    if not isinstance(source, str | Path):
        raise InputError(f"A table must be a path or a DataFrame, not {type(source).__name__}.")
    # A pipe can be read only once, so it is held in memory.
    if Path(source).is_file():
        with open_input(source) as stream:
            if not stream.read(16).startswith((ZIP_START, *DATA_FILE_STARTS)):
                return [read_delimited(partial(open_input, source), str(source), headers)]
    return grids_of_bytes(read_bytes(source), str(source), headers=headers)


def grids_of_bytes(data: bytes, name: str, *, headers: Collection[str] = ()) -> list[Grid]:
    if data.startswith(DATA_FILE_STARTS):
        return [read_data_file(data, name)]
    if not data.startswith(ZIP_START):
        return [read_delimited(partial(io.BytesIO, data), name, headers)]
    grids = read_workbook(data, name)
    if not grids:
        raise empty_file(name)
    return grids
