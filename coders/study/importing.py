"""Taking in returned codes. The record only grows: a correction is a new line, and the old one stays."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from coders.reference.model import ReferenceSet
from coders.study import store
from coders.study.independence import converging, twins
from coders.study.matching import Matched, Matcher
from coders.study.model import Code, Slot, code_text
from coders.study.records import append_records
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import Result

if TYPE_CHECKING:
    import pandas as pd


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
    coder: str
    unit_id: str
    indicator: str
    before: int | None
    after: int | None


@dataclass(frozen=True)
class Import(Result):
    """`number` is None when nothing was new, and the study did not change."""

    number: int | None
    coders: tuple[CoderCount, ...]
    corrections: tuple[Correction, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.coders)


@dataclass(frozen=True)
class HistoryRow(Code):
    """`role` is sample, repeat, gold or training. `counts` is false for a code that another stands in for."""

    role: str
    counts: bool


@dataclass(frozen=True)
class History(Result):
    codes: tuple[HistoryRow, ...]
    warnings: tuple[str, ...] = ()

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.codes, columns=list(HistoryRow.__dataclass_fields__)).astype(
            {"code": "Int64"}
        )


def import_codes(
    study: Study, files: Sequence[tuple[str, ReferenceSet]], *, renames: Mapping[str, str], force: bool
) -> Import:
    """All the files go in, or none does."""
    matched = _matched(Matcher(study, renames), files)
    latest = {code.slot: code for code in study.history}
    warnings = [warning for found in matched for warning in found.warnings]
    offered = matched
    if not force:
        offered, doubts = _without_old_files(matched, study, latest)
        warnings += doubts
    incoming = _merged(offered, latest)
    added = [_keeping_note(code, latest) for _, code in sorted(incoming.items()) if _is_news(code, latest)]
    if added:
        append_records(study.path / store.CODES, study.history, added)
    corrections = [
        Correction(code.coder, code.unit_id, code.indicator, latest[code.slot].code, code.code)
        for code in added
        if code.slot in latest and latest[code.slot].code != code.code
    ]
    after = replace(study, history=(*study.history, *added))
    warnings += [*_late(study, corrections), *twins(after, {code.coder for code in added})]
    if corrections:
        warnings += converging(after)
    return Import(
        number=after.imports if added else None,
        coders=_counts(after, incoming, latest, corrections),
        corrections=tuple(corrections),
        notes=tuple(dict.fromkeys(note for found in matched for note in found.notes)),
        warnings=tuple(dict.fromkeys(warnings)),
    )


def history_of(study: Study) -> History:
    roles = {item.slot("")[:3]: item.role for item in study.items}
    return History(
        tuple(
            HistoryRow(
                **vars(code),
                role=roles.get(code.slot[:3], "repeat" if code.occasion > 1 else "sample"),
                counts=study.codes[code.slot] is code,
            )
            for code in study.history
        )
    )


def _matched(matcher: Matcher, files: Sequence[tuple[str, ReferenceSet]]) -> list[Matched]:
    matched: list[Matched] = []
    problems: list[str] = []
    for name, reference in files:
        try:
            matched.append(matcher.match(reference, name))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return matched


def _without_old_files(
    matched: Sequence[Matched], study: Study, latest: Mapping[Slot, Code]
) -> tuple[list[Matched], list[str]]:
    """An old file holds nothing new, and must not undo the corrections that came after it."""
    seen = {(code.slot, code.code, note) for code in study.history for note in (code.note, "")}
    offered, warnings = [], []
    for found in matched:
        codes = found.codes.values()
        if any(_is_news(c, latest) for c in codes) and all((c.slot, c.code, c.note) in seen for c in codes):
            warnings.append(
                f"{found.file} was passed over: its codes were corrected since. --force goes back to them."
            )
            continue
        offered.append(found)
        if found.omitted and any(latest.get(code.slot, code).code != code.code for code in codes):
            warnings.append(
                f"{found.file} changes codes, yet lacks some that are on record ({found.omitted:,}), which "
                "stay. If it is an unfinished earlier copy, import the latest one again with --force."
            )
    return offered, warnings


def _is_news(code: Code, latest: Mapping[Slot, Code]) -> bool:
    known = latest.get(code.slot)
    return known is None or known.code != code.code or code.note not in ("", known.note)


def _keeping_note(code: Code, latest: Mapping[Slot, Code]) -> Code:
    """A blank never erases anything."""
    return replace(code, note=latest[code.slot].note) if not code.note and code.slot in latest else code


def _merged(offered: Sequence[Matched], latest: Mapping[Slot, Code]) -> dict[Slot, Code]:
    """Files that bring nothing new give way. Two that both bring news must agree."""
    news = [found for found in offered if any(_is_news(code, latest) for code in found.codes.values())]
    first: dict[Slot, Matched] = {}
    problems = []
    for found in news:
        for slot, code in found.codes.items():
            earlier = first.setdefault(slot, found)
            if (other := earlier.codes[slot].code) != code.code:
                problems.append(
                    f"{earlier.places[slot]} and {found.places[slot]}: {slot.coder} gives {slot.indicator} "
                    f"two codes, {code_text(other)} and {code_text(code.code)}. Import the older file "
                    "first, alone. If they are two coders', import each with its own --coder NAME."
                )
    if problems:
        raise InputError(problems)
    merged = {slot: code for found in offered for slot, code in found.codes.items()}
    return merged | {slot: found.codes[slot] for slot, found in first.items()}


def _counts(
    study: Study,
    incoming: Mapping[Slot, Code],
    before: Mapping[Slot, Code],
    corrections: Sequence[Correction],
) -> tuple[CoderCount, ...]:
    total = Counter(slot.coder for slot in incoming)
    new = Counter(slot.coder for slot in incoming if slot not in before)
    changed = Counter(correction.coder for correction in corrections)
    awaited = Counter(item.coder for item in study.awaited)
    return tuple(
        CoderCount(c, new[c], changed[c], total[c] - new[c] - changed[c], awaited[c]) for c in sorted(total)
    )


def _late(study: Study, corrections: Sequence[Correction]) -> Iterator[str]:
    if late := [found.unit_id for found in corrections if (found.unit_id, found.indicator) in study.resolved]:
        yield (
            f"Corrections of codes that were adjudicated already are on record, but do not count, since they "
            f"are not independent: {listed(sorted(set(late)))}."
        )
