"""The adjudicator's workbook."""

from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from coders.study.adjudication import Disagreement, Queue, case_id, codes_text, queue_file
from coders.study.draws import shuffled
from coders.study.model import CANNOT_RATE
from coders.study.packets import sheets
from coders.study.packets.cells import FAINT, book_bytes, fill, new_book, new_sheet, put, put_link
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
    book = new_book()
    sheets.add_instructions(book, "Disagreements to resolve", _instructions(study))
    sheet = new_sheet(book, "Queue", COLUMNS)
    cases = _by_passage(study, queue)
    masks = None if names else Masks(study)
    pages = [
        Page.of(
            study.passage_of[own[0].unit_id],
            ((case_id(study, case.unit_id), study.units[case.unit_id].speaker) for case in own),
            masks,
        )
        for own in cases
    ]
    *first_rows, end = accumulate(map(len, cases), initial=2)
    starts = sheets.add_passages(book, pages, [f"Queue!E{row}" for row in first_rows])
    for at, (page, own) in enumerate(zip(pages, cases, strict=True)):
        tints = sheets.speaker_tints(page)
        for row, (case, (item, speaker)) in enumerate(zip(own, page.units, strict=True), first_rows[at]):
            put_link(sheet, row, 1, f"Passage {at + 1}", starts[at])
            put(sheet, row, 2, speaker, fill=fill(tints[speaker]), border=sheets.BOXED)
            put(sheet, row, 3, case.indicator)
            put(sheet, row, 4, codes_text(case.codes))
            sheets.add_text_box(sheet, row, 6)
            put(
                sheet,
                row,
                7,
                "\n".join(f"{coder}: {note}" for coder, note in case.notes.items())[:LONGEST_NOTES],
            )
            put(sheet, row, 8, item, font=FAINT)
    sheets.add_drop_downs(sheet, f"E2:E{end - 1}", study.codebook)
    sheets.add_codebook(book, study.codebook)
    return book_bytes(book)


def _by_passage(study: Study, queue: Queue) -> list[list[Disagreement]]:
    """In random order, which hides the sequence of sessions and of their thirds."""
    cases = defaultdict(list)
    for case in queue.disagreements:
        cases[study.passage_of[case.unit_id].key].append(case)
    return [cases[key] for key in shuffled(cases, study.salt, "queue")]


def _instructions(study: Study) -> list[str]:
    return [
        "Each row of Queue is a code that the coders disagree on. Follow its link and read the passage.",
        f'Then fill in both yellow cells: the code that should stand (or "{CANNOT_RATE}"), and why.',
        "Rows that you leave blank stay in the queue. The coders' own codes are kept, whatever you decide.",
        "Leave the other columns as they are. When you have finished, save this file and send it back.",
        f"Queue format {FORMAT}, codebook {study.codebook.version}.",
    ]
