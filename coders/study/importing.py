"""Taking in returned codes. The record only grows: a correction is a new line, and the old one stays."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from coders.reference.model import ReferenceSet
from coders.study import store
from coders.study.independence import converging, twins
from coders.study.matching import Matched, Matcher
from coders.study.merging import Merge, merge_downloads, merge_tables
from coders.study.model import Answer, Code, CodedBy, Slot, code_text, codes_in
from coders.study.records import append_records
from coders.study.returned import Download
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import counted, listed
from instrument.results import Frame, Result, frame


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
    before: int | None
    after: int | None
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


@dataclass(frozen=True)
class History(Result):
    codes: tuple[HistoryRow, ...]
    warnings: tuple[str, ...] = ()

    def to_frame(self) -> Frame:
        return frame(self.codes, HistoryRow.__dataclass_fields__).astype({"code": "Int64"})


def import_codes(
    study: Study,
    files: Sequence[tuple[str, ReferenceSet | Download]],
    *,
    renames: Mapping[str, str],
    coded_by: CodedBy,
    force: bool,
    latest: bool,
) -> Import:
    """All the files go in, or none does. `coded_by` is for downloads, which do not say."""
    matched, merge = _matched(Matcher(study, renames), files, coded_by), Merge(study, force, latest)
    merge_downloads(merge, [file for file in matched if file.has_revisions])
    merge_tables(merge, [file for file in matched if not file.has_revisions])
    added = list(_news(study, merge.finish()))
    append_records(study.path / store.CODES, study.history, added)
    before = codes_in(study.history)
    corrections = [
        Correction(new.coder, new.unit_id, new.indicator, before[new.slot].code, new.code, new.blank)
        for new in added
        if new.slot in before and code_text(before[new.slot].code) != new.said
    ]
    after = replace(study, history=(*study.history, *added))
    warnings = [
        *(warning for file in matched for warning in file.warnings),
        *merge.warnings,
        *_warnings(study, after, added, corrections),
    ]
    notes = [*(note for file in matched for note in file.notes), *_lone_notes(study, after, added)]
    return Import(
        number=after.imports if added else None,
        coders=_counts(after, {slot for file in matched for slot in file.codes}, before, corrections),
        corrections=tuple(corrections),
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def history_of(study: Study) -> History:
    rows = []
    for answer in study.history:
        item, code = study.item_of(answer.slot), answer.as_code()
        role = item.role if item else "repeat" if answer.occasion > 1 else "sample"
        counts = study.codes.get(answer.slot) == code
        rows.append(HistoryRow(**vars(code), role=role, counts=counts, blank=answer.blank))
    return History(tuple(rows))


def _matched(
    matcher: Matcher, files: Sequence[tuple[str, ReferenceSet | Download]], coded_by: CodedBy
) -> list[Matched]:
    matched: list[Matched] = []
    problems: list[str] = []
    for name, content in files:
        try:
            matched.append(
                matcher.match(content, name)
                if isinstance(content, ReferenceSet)
                else matcher.match_download(content, name, coded_by)
            )
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return matched


def _news(study: Study, standing: Mapping[Slot, Answer]) -> Iterator[Answer]:
    """A new revision is news too, since it shows up a file that comes later but is older."""
    noted = {
        slot[:3]
        for slot, answer in standing.items()
        if not answer.blank or answer.revision or slot in study.answers
    }
    for slot, answer in sorted(standing.items()):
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
    study: Study, offered: Set[Slot], before: Mapping[Slot, Code], corrections: Sequence[Correction]
) -> tuple[CoderCount, ...]:
    now = codes_in(study.history)
    new = Counter(slot.coder for slot in now.keys() - before.keys())
    changed = Counter(correction.coder for correction in corrections)
    same = Counter(s.coder for s in offered & before.keys() & now.keys() if before[s].code == now[s].code)
    awaited = Counter(item.coder for item in study.awaited)
    return tuple(
        CoderCount(c, new[c], changed[c], same[c], awaited[c]) for c in sorted({*new, *changed, *same})
    )


def _lone_notes(before: Study, after: Study, added: Sequence[Answer]) -> Iterator[str]:
    """No queue or frozen set shows a note that has no code, and it often says why there is none."""
    coded = {slot[:3] for slot in after.codes}
    for answer in added:
        known = before.answers.get(answer.slot)
        if answer.note not in ("", known and known.note) and answer.slot[:3] not in coded:
            yield f'{answer.coder} gave {answer.unit_id} no code, but a note: "{answer.note}"'


def _warnings(
    before: Study, after: Study, added: Sequence[Answer], corrections: Sequence[Correction]
) -> Iterator[str]:
    if slots := before.codes.keys() - after.codes.keys():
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
