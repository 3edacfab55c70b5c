"""Scoring a trainee against the training gold, with feedback on each miss."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from coders.study.arguments import out_of_range, refuse
from coders.study.codebook import Codebook
from coders.study.gold import gold_warnings
from coders.study.model import Attempt, Item, Value
from coders.study.packets.content import Packet, Page
from coders.study.packets.masking import Masks
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import UNEXPORTED, Frame, Result, frame
from reliability.averages import mean, share
from reliability.estimate import Estimate
from reliability.kappa import cohen_kappas
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE

FEWEST_UNITS = 10


@dataclass(frozen=True)
class Bars:
    """The least shares of exact and of within-one-level agreement, and the most misses beyond that.

    Yes/no codes and categories must also reach `kappa`, since always saying no is often right.
    """

    exact: float
    adjacent: float
    most_large_misses: int | None
    kappa: float = 0.6


@dataclass(frozen=True)
class IndicatorResult:
    """`passed` is None without gold. "Cannot rate" is a large miss, and is left out of `bias`."""

    units: int
    exact: Estimate
    adjacent: Estimate
    large_misses: int
    bias: Estimate
    passed: bool | None
    kappa: Estimate | None = None


@dataclass(frozen=True)
class Miss:
    """`item` is the unit's id in the trainee's packet."""

    item: str
    unit_id: str
    indicator: str
    given: Value | None
    gold: Value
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

    def to_frame(self) -> Frame:
        figures = ({"indicator": name} | vars(scored) for name, scored in self.indicators.items())
        return frame(
            {key: getattr(value, "estimate", value) for key, value in row.items()} for row in figures
        )


def qualify(study: Study, coder: str, bars: Bars) -> Qualification:
    """Score and record the latest training packet. Its codes are then fixed, as the feedback answers it."""
    refuse(
        out_of_range(0, 1, exact=bars.exact, adjacent=bars.adjacent, kappa=bars.kappa),
        out_of_range(0, most_large_misses=bars.most_large_misses),
    )
    items = _latest_training(study, coder := study.known_name(coder))
    attempt, masks = items[0].batch, Masks(study)
    packet = Packet.of(study, items, masks)
    earlier = (one.after_import for one in study.attempts if (one.coder, one.batch) == (coder, attempt))
    after_import = next(earlier, study.imports)
    codes = replace(study, history=tuple(a for a in study.history if a.imported <= after_import)).standing
    names = packet.codebook.indicators
    asked = [item.slot(name) for item in items for name in names if (item.unit_id, name) in study.gold_codes]
    if blank := sum(slot not in codes for slot in asked):
        raise InputError(
            f"{blank} codes of {coder}'s packet {packet.round} have not come back. When it is finished, "
            f"run: {study.command('import', 'RETURNED_FILE')}"
        )
    marks = []
    for slot in asked:
        given, gold = codes[slot], study.gold_codes[slot.unit_id, slot.indicator]
        why = masks.of(study.passage_of[slot.unit_id])(gold.note)
        item = study.asked[slot].id
        marks.append(Miss(item, slot.unit_id, slot.indicator, given.code, gold.code, why, given.note))
    results = {
        name: (_scored if study.codebook.kinds[name] == "levels" else _scored_by_kappa)(
            study, [mark for mark in marks if mark.indicator == name], bars
        )
        for name in names
    }
    passed = {name: result.passed for name, result in results.items() if result.passed is not None}
    record = Attempt(coder, attempt, after_import, vars(bars), passed)
    if [one for one in study.attempts if one.coder == coder][-1:] != [record]:
        study.add("attempts", [record])
    revised = any(codes[slot].said != study.answers[slot].said for slot in asked)
    return Qualification(
        coder=coder,
        attempt=attempt,
        codebook=packet.codebook.version,
        bars=bars,
        passed=bool(passed) and all(passed.values()),
        indicators=results,
        misses=tuple(mark for mark in marks if mark.given != mark.gold),
        warnings=(*gold_warnings(study, training=True), *_warnings(results, revised)),
        wording=packet.codebook,
        pages=packet.pages,
    )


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


def _scored(study: Study, marks: list[Miss], bars: Bars) -> IndicatorResult:
    """`marks` are all the codes of one indicator, missed or not."""
    error = np.array([mark.given for mark in marks], dtype=float) - [mark.gold for mark in marks]
    groups = np.array([study.units[mark.unit_id].group_id for mark in marks], dtype=str)
    exact, near, rated = error == 0, np.abs(error) <= 1, ~np.isnan(error)
    large = int((~near).sum())
    few_large = bars.most_large_misses is None or large <= bars.most_large_misses
    passed = (
        bool(exact.mean() >= bars.exact and near.mean() >= bars.adjacent and few_large) if marks else None
    )
    shares = share(exact, groups=groups), share(near, groups=groups)
    return IndicatorResult(len(marks), *shares, large, mean(error[rated], groups=groups[rated]), passed)


def _scored_by_kappa(study: Study, marks: list[Miss], bars: Bars) -> IndicatorResult:
    """Where the gold has one code throughout, kappa tests nothing."""
    groups = np.array([study.units[mark.unit_id].group_id for mark in marks], dtype=str)
    said = [(str(mark.given), str(mark.gold)) for mark in marks]
    positions = np.unique(said, return_inverse=True)[1].reshape(-1, 2)
    exact = share(positions[:, 0] == positions[:, 1], groups=groups)
    kappa = cohen_kappas(Ratings.from_table(positions, groups=groups), interval=JACKKNIFE)["cohen_kappa"]
    unordered = Estimate.undefined("these codes have no levels")
    passed = None
    if kappa.estimate is not None and len({mark.gold for mark in marks}) > 1:
        passed = kappa.estimate >= bars.kappa and (exact.estimate or 0) >= bars.exact
    return IndicatorResult(len(marks), exact, unordered, 0, unordered, passed, kappa)


def _warnings(results: dict[str, IndicatorResult], revised: bool) -> Iterator[str]:
    if untested := [name for name, result in results.items() if not result.units]:
        yield f"The training gold has no codes of {', '.join(untested)}, so they were not tested."
    if alike := [name for name, result in results.items() if result.units and result.passed is None]:
        yield f"The training gold has one code throughout for {', '.join(alike)}, so they were not tested."
    if few := [name for name, result in results.items() if 0 < result.units < FEWEST_UNITS]:
        yield f"Under {FEWEST_UNITS} units tested {', '.join(few)}, so luck has a large part in the result."
    if revised:
        yield (
            "Codes that were corrected after the feedback do not count. For another try, assign new training."
        )
