"""All that a scorecard could give points for in some units' turns. It is found once, and uses no codes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from calibration.fit.candidates import Screen
from calibration.fit.points import LEAST_GROUPS
from instrument.engines.adjusted_stress import floors
from instrument.engines.measures import Measures
from instrument.engines.runs import ASKS, OPENS, SETTINGS, Matches, RunTree, Words
from instrument.engines.scorecard import Turns
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import Run, Scorecard
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Ints
from instrument.scoring import combine
from instrument.units import NO_UNIT
from reliability.arrays import Floats, Integers

LONGEST_LEARNED = 3
#: A run that demands a setting is the same evidence twice if it has this share of the plain run's places.
SAME = 0.9
NO_GROUP = -1


class Candidates(NamedTuple):
    """Runs must be of words that pass the screen, and occur in so many groups."""

    screen: Screen
    least_groups: int = LEAST_GROUPS
    most: int = 30_000


@dataclass(frozen=True, eq=False)
class TurnFeatures:
    """Matrices have a row for each turn of all the scans. `turns.unit` numbers the wanted units.

    `markers` has a column for each of the indicator's markers, then for each of its signals. For the stress
    engine it has one, the engine's own number. `present` holds every run in a turn, nested ones too.
    """

    turns: Turns
    markers: sparse.csr_array
    measures: sparse.csr_array
    runs: list[Run]
    present: sparse.csr_array
    floors: Floats  # by unit
    _tree: RunTree
    _matches: Matches
    _fade: Floats

    def counting(self, chosen: Integers) -> sparse.csr_array:
        """As `present`, for a scorecard of these runs alone, and only where the engine counts them."""
        counted = self._tree.table([self.runs[number] for number in chosen]).counted(self._matches)
        cells = counted.turn, counted.row
        return sparse.csr_array((self._fade[counted.turn], cells), (len(self._fade), len(chosen)))


def turn_features(
    scans: Sequence[Scan],
    rows: Integers,
    rubric: Rubric,
    indicator: str,
    *,
    group: Integers,
    measures: Sequence[str],
    candidates: Candidates,
) -> TurnFeatures:
    """`rows` are the wanted units' positions among those of all the scans, and `group` has their groups.

    The indicator must have a scorecard, whose own runs come first.
    """
    card = rubric.scorecards[indicator]
    turns = _wanted_turns(scans, rows)
    words = [Words.of(scan, rubric.language.lead_ins) for scan in scans]
    first_turns = np.cumsum([0, *(len(scan.layout.unit) for scan in scans)])
    turn_groups = np.split(np.append(group, NO_GROUP)[turns.unit], first_turns[1:-1])
    recurring = _recurring(scans, words, turn_groups, candidates, rubric)
    runs = list(dict.fromkeys([*map(Run.read, card.runs), *recurring]))
    tree, fade = RunTree(runs), turns.fade(card)
    matches = _joined([tree.find(*pair) for pair in zip(scans, words, strict=True)], scans, first_turns)
    matches = Matches(*(column[turns.unit[matches.turn] != NO_UNIT] for column in matches))
    measured = [Measures(*pair, rubric.language.uptake) for pair in zip(scans, words, strict=True)]
    values = np.array([np.concatenate([part[name] for part in measured]) for name in measures])
    markers, least = zip(*(_marker_features(scan, rubric, indicator) for scan in scans), strict=True)
    return TurnFeatures(
        turns=turns,
        markers=sparse.csr_array(sparse.vstack(markers)),
        measures=sparse.csr_array(values.reshape(len(measures), len(fade)).T),
        runs=runs,
        present=_present(tree, runs, matches, fade),
        floors=np.concatenate(least)[rows],
        _tree=tree,
        _matches=matches,
        _fade=fade,
    )


def _wanted_turns(scans: Sequence[Scan], rows: Integers) -> Turns:
    parts = [Turns.of(scan) for scan in scans]
    firsts = np.cumsum([0, *(part.units for part in parts)])
    wanted = np.full(firsts[-1] + 1, NO_UNIT)
    wanted[rows] = np.arange(len(rows))
    unit = [
        np.where(p.unit == NO_UNIT, NO_UNIT, p.unit + first) for p, first in zip(parts, firsts, strict=False)
    ]
    return Turns(wanted[np.concatenate(unit)], np.concatenate([part.words for part in parts]), len(rows))


def _joined(parts: Sequence[Matches], scans: Sequence[Scan], first_turns: Ints) -> Matches:
    first_words = np.cumsum([0, *(len(scan.tokens) for scan in scans)])
    shifted = zip(parts, first_words, first_turns, strict=False)
    columns = zip(
        *((part.start + word, part.turn + turn, part.key) for part, word, turn in shifted), strict=True
    )
    return Matches(*map(np.concatenate, columns))


def _marker_features(scan: Scan, rubric: Rubric, indicator: str) -> tuple[sparse.csr_array, Floats]:
    turns = Turns.of(scan)
    if rubric.stress:
        own = combine(scan, rubric.with_indicator(indicator, scorecard=None)).raw[:, 0]
        return sparse.csr_array(turns.of_unit(own)[:, None]), floors(scan, rubric, own)
    tally = combine(scan, rubric)
    names = [marker.name for marker in rubric.indicators[indicator].markers]
    names += [signal.name for signal in rubric.signals if signal.indicator == indicator]
    place = {(indicator, name): number for number, name in enumerate(names)}
    column = np.array([place.get(rule[:2], -1) for rule in tally.rules], dtype=np.intp)[tally.hits.marker]
    counts = (column >= 0) & (tally.hits.skipped == 0)
    assert tally.shares is not None
    cells = scan.tokens.turn[tally.hits.start[counts]], column[counts]
    return sparse.csr_array((tally.shares[counts], cells), (len(turns.unit), len(names))), np.zeros(
        turns.units
    )


def _present(tree: RunTree, runs: Sequence[Run], matches: Matches, fade: Floats) -> sparse.csr_array:
    """Runs of one length and one demand cannot hide each other at the word where they start."""
    kinds: dict[tuple[int, bool, bool], list[int]] = {}
    for number, run in enumerate(runs):
        kinds.setdefault((len(run.words), run.opens, run.asks), []).append(number)
    cells = [np.empty(0, dtype=np.int64)]
    for numbers in kinds.values():
        row = tree.table([runs[number] for number in numbers]).row[matches.key]
        cells.append(matches.turn[row >= 0].astype(np.int64) * len(runs) + np.array(numbers)[row[row >= 0]])
    turn, column = np.divmod(np.unique(np.concatenate(cells)), max(len(runs), 1))
    return sparse.csr_array((fade[turn], (turn, column)), (len(fade), len(runs)))


def _recurring(
    scans: Sequence[Scan],
    words: Sequence[Words],
    turn_groups: Sequence[Ints],
    wanted: Candidates,
    rubric: Rubric,
) -> list[Run]:
    """Those in the most groups."""
    screen, blank = wanted.screen, Scorecard(full_words=1)
    heard = sorted({word for scan in scans for word in scan.tokens.words if screen.allows_word(word)})
    allowed = [
        w for w in heard if not any(blank.model_copy(update={"runs": {w: 0}}).problems(rubric.language))
    ]
    number = {word: place for place, word in enumerate(allowed)}
    word = np.concatenate(
        [np.array([number.get(w, -1) for w in s.tokens.words], dtype=np.int64)[s.tokens.word] for s in scans]
    )
    group = np.concatenate([own[scan.tokens.turn] for scan, own in zip(scans, turn_groups, strict=True)])
    meant = np.concatenate([part.meant for part in words])
    setting = np.concatenate([part.setting for part in words])
    joins = np.append(np.concatenate([part.joins[:-1] for part in words]) & (word >= 0), False)

    spread: dict[Run, int] = {}
    start = np.flatnonzero(meant & (word >= 0) & (group != NO_GROUP))
    key = word[start]
    for length in range(1, LONGEST_LEARNED + 1):
        _, first, key = np.unique(key, return_index=True, return_inverse=True)
        tally = _tallier(key, group[start], len(first))
        count, groups = tally(np.ones(len(key), dtype=bool))
        recurs = groups >= wanted.least_groups
        said = {
            n: tuple(allowed[w] for w in word[start[first[n]] :][:length]) for n in np.flatnonzero(recurs)
        }
        said = {n: run for n, run in said.items() if screen.allows_phrase(run)}
        spread |= {Run(run): int(groups[n]) for n, run in said.items()}
        for demand in range(1, SETTINGS):
            own_count, own_groups = tally(setting[start] & demand == demand)
            distinct = (own_groups >= wanted.least_groups) & (own_count < SAME * count)
            opens, asks = bool(demand & OPENS), bool(demand & ASKS)
            spread |= {Run(run, opens, asks): int(own_groups[n]) for n, run in said.items() if distinct[n]}
        grows = recurs[key] & joins[start + length]
        start = start[grows]
        key = key[grows] * len(allowed) + word[start + length]
    return sorted(sorted(spread, key=lambda run: (-spread[run], run))[: wanted.most])


def _tallier(run: Ints, group: Ints, runs: int) -> Callable[[Flags], tuple[Ints, Ints]]:
    """Gives how often each run occurs at some of its places, and in how many groups."""
    width = int(group.max(initial=0)) + 1

    def tally(where: Flags) -> tuple[Ints, Ints]:
        in_groups = np.unique(run[where] * width + group[where]) // width
        return np.bincount(run[where], minlength=runs), np.bincount(in_groups, minlength=runs)

    return tally
