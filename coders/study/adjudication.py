"""The queue of disagreements. Resolutions stand beside the coders' own codes, and never replace them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from coders.study.draws import opaque_id
from coders.study.model import Code, code_text, grouped
from coders.study.store import PACKETS, Study
from instrument.files.errors import InputError
from instrument.results import UNEXPORTED, Frame, Result, frame


@dataclass(frozen=True)
class Disagreement:
    """`gap` is the distance between the codes in levels, or None if one coder alone could not rate."""

    unit_id: str
    indicator: str
    codes: dict[str, int | None]
    gap: int | None
    notes: dict[str, str]


@dataclass(frozen=True)
class Queue(Result):
    """`smaller` counts unresolved disagreements under the `gap`. `file` is the workbook."""

    gap: int
    disagreements: tuple[Disagreement, ...]
    smaller: int
    resolved: int
    warnings: tuple[str, ...]
    file: Path | None = field(default=None, metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        rows = [(d.unit_id, d.indicator, codes_text(d.codes), d.gap, None, None) for d in self.disagreements]
        return frame(rows, columns=["unit_id", "indicator", "codes_given", "gap", "resolution", "reason"])


def queue(study: Study, gap: int | None = None) -> Queue:
    """By default, codes two or more levels apart; on a scale of under four levels, any that differ."""
    if gap is None:
        gap = 2 if len(study.codebook.levels) > 3 else 1
    if gap < 1:
        raise InputError(
            f"--gap is {gap}. Give 1 to queue every disagreement, or more for only the larger ones."
        )
    unresolved = []
    for key, codes in first_codes(study).items():
        given = {code.coder: code.code for code in codes}
        # A resolution lapses when a further coder's code arrives, since the adjudicator has not seen it.
        if len(set(given.values())) > 1 and (
            key not in study.resolved or study.resolved[key].originals != given
        ):
            levels = [level for level in given.values() if level is not None]
            notes = {code.coder: code.note for code in codes if code.note}
            unresolved.append(Disagreement(*key, given, max(levels) - min(levels) or None, notes))
    queued = tuple(case for case in unresolved if None in case.codes.values() or (case.gap or 0) >= gap)
    pending = {item.unit_id for item in study.awaited} & {case.unit_id for case in queued}
    early = (
        f"{len(pending)} queued units still await a code or a repeat. Do not discuss them with coders yet."
    )
    return Queue(gap, queued, len(unresolved) - len(queued), len(study.resolved), (early,) if pending else ())


def queue_file(study: Study, gap: int | str) -> str:
    """Within the study. Each state of the codes has its own name, so a queue in use is never written over."""
    return f"{PACKETS}/queue-{study.imports}-{len(study.resolutions)}-gap{gap}.xlsx"


def first_codes(study: Study) -> dict[tuple[str, str], list[Code]]:
    """Each sampled unit and indicator's independent codes, in the order of the units and the codebook."""
    firsts = (code for code in study.sample_codes if code.occasion == 1)
    by_case = grouped(firsts, lambda code: (code.unit_id, code.indicator))
    keys = product(study.sampled_units, study.codebook.indicators)
    return {key: by_case[key] for key in keys if key in by_case}


def case_id(study: Study, unit_id: str) -> str:
    """The adjudicator is kept as blind as the coders."""
    return opaque_id(study.salt, "case", unit_id)


def codes_text(codes: Mapping[str, int | None]) -> str:
    return "; ".join(f"{coder}: {code_text(code)}" for coder, code in codes.items())
