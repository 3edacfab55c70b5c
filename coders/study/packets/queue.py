"""The adjudicator's workbook."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from coders.study.adjudication import Queue, case_id, codes_text, queue_file
from coders.study.draws import shuffled
from coders.study.model import CANNOT_RATE, grouped
from coders.study.packets import sheets
from coders.study.packets.cells import FAINT, book_bytes, new_sheet, put
from coders.study.packets.content import Page
from coders.study.packets.masking import Masks
from coders.study.records import FORMAT
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.output import write_file

COLUMNS = (
    ("Read", 13),
    ("Rate", 16),
    ("indicator", 20),
    ("codes_given", 26),
    ("resolution", 13),
    ("reason", 44),
    ("What the coders noted", 44),
    ("unit_id", 14),
)
LONGEST_NOTES = 30_000


def write_queue(study: Study, queue: Queue, out: Path | None, *, names: bool, force: bool) -> Queue:
    if out is not None and out.suffix.lower() != ".xlsx":
        raise InputError(f"{out}: the queue is a workbook. End its name in .xlsx.")
    if not queue.disagreements:
        return queue
    path, content = out or study.path / queue_file(study, queue.gap), _workbook(study, queue, names=names)
    if not path.is_file() or path.read_bytes() != content:
        write_file(path, content, force=force)
    return replace(queue, file=path)


def _workbook(study: Study, queue: Queue, *, names: bool) -> bytes:
    book = sheets.new_book("Disagreements to resolve", _instructions(study))
    sheet = new_sheet(book, "Queue", COLUMNS)
    by_passage = grouped(queue.disagreements, lambda case: study.passage_of[case.unit_id].key)
    # In random order, which hides the sequence of sessions and of their thirds.
    cases = [by_passage[key] for key in shuffled(by_passage, study.salt, "queue")]
    masks = None if names else Masks(study)
    pages = [Page.of(study, [(case_id(study, c.unit_id), c.unit_id) for c in own], masks) for own in cases]
    sheets.add_passages(book, pages, sheet, "E")
    for row, case in enumerate(chain.from_iterable(cases), 2):
        notes = "\n".join(f"{coder}: {note}" for coder, note in case.notes.items())
        put(sheet, row, 3, case.indicator)
        put(sheet, row, 4, codes_text(case.codes))
        sheets.add_text_box(sheet, row, 6)
        put(sheet, row, 7, notes[:LONGEST_NOTES])
        put(sheet, row, 8, case_id(study, case.unit_id), font=FAINT)
    sheets.add_drop_downs(sheet, f"E2:E{sheet.max_row}", study.codebook)
    sheets.add_codebook(book, study.codebook)
    return book_bytes(book)


def _instructions(study: Study) -> list[str]:
    return [
        "Each row of Queue is a code that the coders disagree on. Follow its link and read the passage.",
        f'Then fill in both yellow cells: the code that should stand (or "{CANNOT_RATE}"), and why.',
        "Rows that you leave blank stay in the queue. The coders' own codes are kept, whatever you decide.",
        "Leave the other columns as they are. When you have finished, save this file and send it back.",
        f"Queue format {FORMAT}, codebook {study.codebook.version}.",
    ]
