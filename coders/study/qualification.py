"""Scoring a trainee against the training gold, with feedback on each miss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from coders.study import store
from coders.study.codebook import Codebook
from coders.study.gold import gold_warnings
from coders.study.model import Attempt, Code, Item, Slot, code_text, codes_in
from coders.study.packets.content import Packet, Page
from coders.study.packets.masking import Masks
from coders.study.records import append_records
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import UNEXPORTED, Frame, Result, frame
from reliability.averages import mean, share
from reliability.estimate import Estimate

FEWEST_UNITS = 10


@dataclass(frozen=True)
class Bars:
    """The least shares of exact and of within-one-level agreement, and the most misses beyond that."""

    exact: float
    adjacent: float
    most_large_misses: int | None


@dataclass(frozen=True)
class IndicatorResult:
    """`passed` is None without gold. "Cannot rate" is a large miss, and is left out of `bias`."""

    units: int
    exact: Estimate
    adjacent: Estimate
    large_misses: int
    bias: Estimate
    passed: bool | None


@dataclass(frozen=True)
class Miss:
    """`item` is the unit's id in the trainee's packet."""

    item: str
    unit_id: str
    indicator: str
    given: int | None
    gold: int
    explanation: str
    note: str


@dataclass(frozen=True)
class Qualification(Result):
    coder: str
    attempt: int
    codebook: str
    bars: Bars
    passed: bool
    indicators: dict[str, IndicatorResult]
    misses: tuple[Miss, ...]
    warnings: tuple[str, ...]
    wording: Codebook = field(metadata=UNEXPORTED, repr=False)
    pages: tuple[Page, ...] = field(metadata=UNEXPORTED, repr=False)
    record: Attempt = field(metadata=UNEXPORTED, repr=False)

    def to_frame(self) -> Frame:
        return frame(
            {"indicator": name}
            | {
                key: value.estimate if isinstance(value, Estimate) else value
                for key, value in vars(scored).items()
            }
            for name, scored in self.indicators.items()
        )


def qualify(study: Study, coder: str, bars: Bars) -> Qualification:
    """The latest training packet. Once scored, its codes are fixed, since the feedback gives the answers."""
    _check(bars)
    coder = study.known_name(coder)
    items = _latest_training(study, coder)
    earlier = (a.after_import for a in study.attempts if (a.coder, a.batch) == (coder, items[0].batch))
    after_import = next(earlier, study.imports)
    codes = codes_in(answer for answer in study.history if answer.imported <= after_import)
    codebook = study.codebook_of(items[0])
    asked = {
        n: [item for item in items if (item.unit_id, n) in study.gold_codes] for n in codebook.indicators
    }
    if blank := sum(item.slot(name) not in codes for name, own in asked.items() for item in own):
        raise InputError(
            f"{blank} codes of {coder}'s packet {items[0].round} have not come back. When it is finished, "
            f"run: {study.command('import', 'RETURNED_FILE')}"
        )
    results = {name: _scored(study, name, own, codes, bars) for name, own in asked.items()}
    passed = {name: result.passed for name, result in results.items() if result.passed is not None}
    slots = (item.slot(name) for name, own in asked.items() for item in own)
    revised = any(code_text(codes[slot].code) != study.answers[slot].said for slot in slots)
    masks = Masks(study)
    return Qualification(
        coder=coder,
        attempt=items[0].batch,
        codebook=codebook.version,
        bars=bars,
        passed=all(passed.values()),
        indicators=results,
        misses=tuple(_misses(study, items, codebook, codes, masks)),
        warnings=(*gold_warnings(study, training=True), *_warnings(results, revised)),
        wording=codebook,
        pages=Packet.of(study, items, masks).pages,
        record=Attempt(coder, items[0].batch, after_import, vars(bars), passed),
    )


def record_attempt(study: Study, attempt: Attempt) -> None:
    if [earlier for earlier in study.attempts if earlier.coder == attempt.coder][-1:] != [attempt]:
        append_records(study.path / store.QUALIFICATIONS, study.attempts, [attempt])


def _check(bars: Bars) -> None:
    shares = {"--exact": bars.exact, "--adjacent": bars.adjacent}
    problems = [
        f"{o} is {v:g}. Give a share from 0 to 1, such as 0.7." for o, v in shares.items() if not 0 <= v <= 1
    ]
    if (bars.most_large_misses or 0) < 0:
        problems.append(f"--most-large-misses is {bars.most_large_misses}. Give 0 or more.")
    if problems:
        raise InputError(problems)


def _latest_training(study: Study, coder: str) -> list[Item]:
    items = [item for item in study.items if item.coder == coder and item.role == "training"]
    if not items:
        trainees = sorted({item.coder for item in study.items if item.role == "training"})
        others = f" Those who have: {listed(trainees, 12)}." if trainees else ""
        raise InputError(
            f"{coder!r} has had no training packet.{others} To give one, run: "
            + study.command("assign", coder, "--training")
        )
    return [item for item in items if item.batch == items[-1].batch]


def _scored(
    study: Study, indicator: str, items: Sequence[Item], codes: dict[Slot, Code], bars: Bars
) -> IndicatorResult:
    given = np.array([codes[item.slot(indicator)].code for item in items], dtype=float)
    error = given - [study.gold_codes[item.unit_id, indicator].code for item in items]
    groups = np.array([study.units[item.unit_id].group_id for item in items], dtype=str)
    exact, near, rated = error == 0, np.abs(error) <= 1, ~np.isnan(error)
    large = int((~near).sum())
    few_large = bars.most_large_misses is None or large <= bars.most_large_misses
    return IndicatorResult(
        units=len(items),
        exact=share(exact, groups=groups),
        adjacent=share(near, groups=groups),
        large_misses=large,
        bias=mean(error[rated], groups=groups[rated]),
        passed=bool(exact.mean() >= bars.exact and near.mean() >= bars.adjacent and few_large)
        if items
        else None,
    )


def _misses(
    study: Study, items: Sequence[Item], codebook: Codebook, codes: dict[Slot, Code], masks: Masks
) -> Iterator[Miss]:
    for item in items:
        for name in codebook.indicators:
            gold = study.gold_codes.get((item.unit_id, name))
            if gold and (code := codes[item.slot(name)]).code != gold.code:
                explanation = masks.of(study.passage_of[item.unit_id])(gold.note)
                yield Miss(item.id, item.unit_id, name, code.code, gold.code, explanation, code.note)


def _warnings(results: dict[str, IndicatorResult], revised: bool) -> Iterator[str]:
    if untested := [name for name, result in results.items() if not result.units]:
        yield f"The training gold has no codes of {', '.join(untested)}, so they were not tested."
    if few := [name for name, result in results.items() if 0 < result.units < FEWEST_UNITS]:
        yield f"Under {FEWEST_UNITS} units tested {', '.join(few)}, so luck has a large part in the result."
    if revised:
        yield (
            "Codes that were corrected after the feedback do not count. For another try, assign new training."
        )
