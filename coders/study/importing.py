"""Taking in returned codes. The record only grows: a correction is a new line, and the old one stays."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TextIO, Unpack

from coders.reference.options import ReferenceOptions, who_coded
from coders.reference.sources import paths_of
from coders.study.arguments import Folder, Names, each
from coders.study.independence import converging, twins
from coders.study.merging import Merge
from coders.study.model import Answer, Code, Slot, Value, code_text
from coders.study.returned import SOLE_CODER, Returned
from coders.study.store import Study, changing, open_study
from instrument.files.csv_output import write_csv
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.frames import is_frame
from instrument.names import loose
from instrument.prose import counted, listed
from instrument.results import Frame, Progress, Result, frame, no_progress
from instrument.texts.options import pairs_of


@dataclass(frozen=True)
class CoderCount:
    """`awaited` counts the units that the coder has still to finish."""

    coder: str
    added: int
    corrected: int
    unchanged: int
    awaited: int


@dataclass(frozen=True)
class Correction:
    """A code of None is "cannot rate", unless the code was `withdrawn`."""

    coder: str
    unit_id: str
    indicator: str
    before: Value | None
    after: Value | None
    withdrawn: bool


@dataclass(frozen=True)
class Import(Result):
    """`number` is None when nothing was new, and the study did not change."""

    number: int | None
    coders: tuple[CoderCount, ...]
    corrections: tuple[Correction, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.coders)


@dataclass(frozen=True)
class HistoryRow(Code):
    """`role` is sample, repeat, gold or training. `counts` is false for a code that another stands in for."""

    role: str
    counts: bool
    #: The line withdraws a code, or holds only a note.
    blank: bool


HISTORY_COLUMNS = [field.name for field in fields(HistoryRow)]


@dataclass(frozen=True)
class History(Result):
    codes: tuple[HistoryRow, ...]
    warnings: tuple[str, ...] = ()

    def to_frame(self) -> Frame:
        has_categories = any(isinstance(row.code, str) for row in self.codes)
        return frame(self.codes, HISTORY_COLUMNS).astype({"code": object if has_categories else "Int64"})

    def write_csv(self, stream: TextIO) -> None:
        def in_words(row: HistoryRow) -> dict[str, str]:
            flags = {name: "yes" if getattr(row, name) else "no" for name in ("counts", "blank")}
            return flags | {"code": "" if row.blank else code_text(row.code)}

        write_csv(stream, HISTORY_COLUMNS, ((vars(row) | in_words(row)).values() for row in self.codes))


def import_codes(
    study: Folder,
    files: Any,
    *,
    coder: Names | Mapping[str, str] = (),
    force: bool = False,
    latest: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> Import:
    """Record the codes in returned packets, or in any other layout that `read_reference` reads.

    Importing a file again changes nothing. A changed code is recorded as a correction, and the earlier one
    stays on record. Among a page's downloads the newest answer wins, and one that was cleared is withdrawn.
    A blank in any other file erases nothing. If any file has a problem, nothing is imported.

    Args:
        files: A file, a folder or list of them, or a DataFrame.
        coder: Whose codes a file holds, or {"name in the file": "name in the study"}.
        force: Go back to the codes of a file that has been corrected since.
        latest: Where the files cannot show it, take them as the coder's last word: in a conflict with the
            record, in a return to earlier codes, and in a workbook's blanks.
        options: Those of `read_reference`, such as `column`, `missing`, `scale` and `coded_by`.
    """
    with changing(study) as before:
        returned = _read(before, files, _renames(before, coder), options, progress)
        merge = Merge(before, returned, force=force, latest=latest)
        added = list(_news(before, merge.merged))
        after = before.add("history", added)
    was = {slot: answer for slot, answer in before.answers.items() if not answer.blank}
    corrections = [
        Correction(new.coder, new.unit_id, new.indicator, was[new.slot].code, new.code, new.blank)
        for new in added
        if new.slot in was and was[new.slot].said != new.said
    ]
    notes = [*(note for file in returned for note in file.notes), *_lone_notes(before, after, added)]
    warnings = [warning for file in returned for warning in file.warnings]
    warnings += [*merge.warnings, *_warnings(before, after, added, corrections)]
    return Import(
        number=after.imports if added else None,
        coders=_counts(after, {slot for file in returned for slot in file.coded}, was, corrections),
        corrections=tuple(corrections),
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def code_history(study: Folder) -> History:
    """Every code that was ever imported, corrected ones too, with its file and whether it counts."""
    opened = open_study(study)
    rows: Iterator[dict[str, Any]]
    rows = (opened.row_of(one) | {"counts": opened.standing.get(one.slot) is one} for one in opened.history)
    return History(tuple(HistoryRow(*(row[column] for column in HISTORY_COLUMNS)) for row in rows))


def _renames(study: Study, coder: Names | Mapping[str, str]) -> dict[str, str]:
    if not isinstance(coder, Mapping):
        given = [coder] if isinstance(coder, str) else coder
        sole = [(SOLE_CODER, name) for name in given if "=" not in name]
        if len(sole) > 1:
            raise InputError("--coder NAME says whose one file is. For several, write each as THEIRS=OURS.")
        coder = dict(pairs_of([name for name in given if "=" in name], "--coder", "AB=ana") + sole)
    return {loose(theirs): study.known_name(ours) for theirs, ours in coder.items()}


def _read(
    study: Study, files: Any, renames: Mapping[str, str], options: ReferenceOptions, progress: Progress
) -> list[Returned]:
    """One by one, so that a file may lie beside its correction."""
    coded_by = who_coded(options.get("coded_by") or "unstated")
    if coded_by is None:
        raise InputError(f"--coded-by {options['coded_by']!r} is not known. Give people or model.")
    if is_frame(files):
        table = Returned(study, "the DataFrame", renames, coded_by)
        table.take_table(study.read_codes(files, options))
        return [table]
    paths = list_files(paths_of(files))
    names = Counter(path.name for path in paths)

    def read(path: Path) -> Returned:
        progress("Reading files", paths.index(path), len(paths))
        # With `ana/codes.csv` beside `ben/codes.csv`, it is the folder that names the coder.
        name = f"{path.parent.name}/{path.name}" if names[path.name] > 1 else path.name
        file = Returned(study, name, renames, coded_by)
        file.read(path, options)
        return file

    return each(read, paths)


def _news(study: Study, merged: Mapping[Slot, Answer]) -> Iterator[Answer]:
    """A new revision is news too, since it shows up a file that comes later but is older."""
    noted = {
        slot[:3]
        for slot, answer in merged.items()
        if not answer.blank or answer.revision or slot in study.answers
    }
    for slot, answer in sorted(merged.items()):
        if known := study.answers.get(slot):
            if _content(answer) != _content(known):
                yield answer
        elif not answer.blank or answer.revision:
            yield answer
        elif answer.note and slot[:3] not in noted:
            # A download repeats a unit's note for each indicator, and once is enough.
            noted.add(slot[:3])
            yield answer


def _content(answer: Answer) -> tuple[object, ...]:
    return answer.said, answer.note, answer.revision, answer.note_revision


def _counts(
    study: Study, offered: Set[Slot], was: Mapping[Slot, Answer], corrections: Sequence[Correction]
) -> tuple[CoderCount, ...]:
    now = study.answers
    new = Counter(slot.coder for slot in now.keys() - was.keys() if not now[slot].blank)
    changed = Counter(correction.coder for correction in corrections)
    same = Counter(slot.coder for slot in offered & was.keys() if was[slot].said == now[slot].said)
    awaited = Counter(item.coder for item in study.awaited)
    return tuple(CoderCount(c, new[c], changed[c], same[c], awaited[c]) for c in sorted(new + changed + same))


def _lone_notes(before: Study, after: Study, added: Sequence[Answer]) -> Iterator[str]:
    """No queue or frozen set shows a note that has no code, and it often says why there is none."""
    coded = {slot[:3] for slot in after.standing}
    for answer in added:
        known = before.answers.get(answer.slot)
        if answer.note not in ("", known and known.note) and answer.slot[:3] not in coded:
            yield f'{answer.coder} gave {answer.unit_id} no code, but a note: "{answer.note}"'


def _warnings(
    before: Study, after: Study, added: Sequence[Answer], corrections: Sequence[Correction]
) -> Iterator[str]:
    if slots := before.standing.keys() - after.standing.keys():
        yield (
            f"Withdrawn by the coder, so no longer counting: {counted(len(slots), 'code')} of "
            f"{listed(sorted({slot.unit_id for slot in slots}))}."
        )
    if late := {c.unit_id for c in corrections if (c.unit_id, c.indicator) in before.resolved}:
        yield (
            f"Corrections of codes that were adjudicated already are on record, but do not count, since they "
            f"are not independent: {listed(sorted(late))}."
        )
    yield from twins(after, {answer.coder for answer in added})
    if corrections:
        yield from converging(after)
