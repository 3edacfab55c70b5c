"""DataFrames, and SPSS and Stata files, as grids of text."""

import io
import sys
from collections.abc import Iterator
from typing import Any, TypeGuard

from instrument.files.decoding import damaged_file
from instrument.files.grid import Grid, NumberedRow, cell_text, is_filled
from instrument.results import Frame

FRAME_NAME = "the DataFrame"
_SPSS_STARTS = (b"$FL2", b"$FL3")
#: Before version 13, Stata began a file with the number of its format, its byte order and a 1.
DATA_FILE_STARTS = (
    *_SPSS_STARTS,
    b"<stata_dta>",
    *(bytes([n, order, 1]) for n in range(110, 116) for order in (1, 2)),
)
_ROWS_AT_ONCE = 10_000


def is_frame(source: object) -> TypeGuard[Frame]:
    """Without importing pandas: whoever has a DataFrame has imported it."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def frame_grid(frame: Frame, name: str = FRAME_NAME) -> Grid:
    """Rows are numbered from 1. A named index counts as a column."""
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    table = frame.reset_index(named) if named else frame

    def rows() -> Iterator[NumberedRow]:
        yield 0, [_column_name(column) for column in table.columns]
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE].astype(object)
            for number, values in enumerate(part.where(part.notna(), None).to_numpy().tolist(), start + 1):
                cells = [cell_text(value) for value in values]
                if is_filled(cells):
                    yield number, cells

    return Grid(name, rows, has_header=True)


def read_data_file(data: bytes, name: str) -> Grid:
    """Values that the file declares missing read as empty cells, with a note."""
    import pyreadstat

    try:
        is_spss = data.startswith(_SPSS_STARTS)
        frame, about = (pyreadstat.read_sav if is_spss else pyreadstat.read_dta)(
            io.BytesIO(data), user_missing=is_spss
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged_file(name) from error
    declared = sum(_blank_declared(frame, column, spans) for column, spans in about.missing_ranges.items())
    grid = frame_grid(frame, name)
    if declared:
        grid.note(f"{name}: values that the file declares missing were read as missing ({declared:,}).")
    grid.captions.update({position: label for position, label in enumerate(about.column_labels) if label})
    for column, labels in about.variable_value_labels.items():
        position = about.column_names.index(column)
        grid.value_labels[position] = {cell_text(value): label for value, label in labels.items()}
    return grid


def _blank_declared(frame: Frame, column: str, spans: list[dict[str, Any]]) -> int:
    before = frame[column].count()
    for span in spans:
        values = frame[column].dropna()
        frame[column] = values[~values.between(span["lo"], span["hi"])]
    return int(before - frame[column].count())


def _column_name(column: object) -> str:
    return "_".join(filter(None, map(cell_text, column if isinstance(column, tuple) else [column])))
