"""Learning new weights for one indicator's markers, in any engine, with all else left as it is."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from calibration.fit.points import LEAST_GROUPS, SHARES_OF_CHANGE, Prior, Targets, solve, tuned_penalty
from calibration.fit.scanned import ScannedUnits
from instrument.rubric.model import Rubric
from reliability.arrays import Floats

#: A weight stays within these multiples of the parent's, and so keeps its sign.
LEAST_SHARE, MOST_GROWTH = 0.1, 3.0
#: A weight that moves by less than this share stays as it was, so that the changes are few enough to read.
LEAST_CHANGE = 0.05
#: What a standard deviation of the parent's score is expected to be worth: in those of codes, in log-odds.
WORTH, WORTH_IN_LOG_ODDS = 0.4, 1.0
#: How freely a marker's part of the score moves, and the part that is no marker's.
SPREAD, FIXED = 0.7, 1e-3


class WeightLearner:
    """Asks the engine itself what each marker adds to each unit, so its caps and floors are allowed for."""

    def __init__(self, scanned: ScannedUnits, *, seed: int) -> None:
        self._scanned, self._seed = scanned, seed
        parent, self._raw = scanned.parent, scanned.raw(scanned.parent)
        markers, hits = parent.indicators[scanned.indicator].markers, scanned.hits(parent)
        free = [
            n
            for n, marker in enumerate(markers)
            if hits[:, [n]].nnz >= LEAST_GROUPS and (not parent.stress or parent.stress.is_signal(marker))
        ]
        self._weights, self._hits = {markers[n].name: markers[n].weight for n in free}, hits[:, free]
        parts = [
            scanned.raw(self._with({name: 1.5 * weight})) - scanned.raw(self._with({name: 0.5 * weight}))
            for name, weight in self._weights.items()
        ]
        self._design = sparse.csr_array(np.column_stack([*parts, self._raw - sum(parts)]))

    def fit(self, codes: Floats, weight: Floats) -> Rubric:
        """No code of a unit with weight 0 is looked at."""
        scanned, targets = self._scanned, Targets.of(codes, weight, self._scanned.higher)
        deviation = self._raw[: len(codes)][weight > 0].std()
        if targets is None or deviation < 1e-9:
            return scanned.parent
        members = sparse.csr_array(((weight > 0) * 1.0, (scanned.group, np.arange(len(codes)))))
        seen = np.append(((members @ self._hits) > 0).sum(axis=0) >= LEAST_GROUPS, False)
        centre = np.full(len(seen), (WORTH_IN_LOG_ODDS if targets.yes_no else WORTH) / deviation)
        prior = Prior(centre, centre * np.where(seen, SPREAD, FIXED), np.ones(len(seen)))
        penalty = tuned_penalty(self._design, targets, prior, group=scanned.group, seed=self._seed)
        points, trust, _ = solve(self._design, targets, prior, penalty)
        change = np.clip(points / (trust * centre), LEAST_SHARE, MOST_GROWTH) - 1
        return scanned.first_in_order(self._changed(share * change) for share in SHARES_OF_CHANGE)

    def _changed(self, change: Floats) -> Rubric:
        moved = zip(self._weights.items(), change.tolist(), strict=False)
        return self._with(
            {name: float(f"{old * (1 + by):.3g}") for (name, old), by in moved if abs(by) >= LEAST_CHANGE}
        )

    def _with(self, weights: Mapping[str, float]) -> Rubric:
        return with_weights(self._scanned.parent, self._scanned.indicator, weights)


def weights_of(rubric: Rubric, indicator: str) -> dict[str, float]:
    """Of the indicator's markers, and then of its signals."""
    signals = (signal for signal in rubric.signals if signal.indicator == indicator)
    markers = {marker.name: marker.weight for marker in rubric.indicators[indicator].markers}
    return markers | {signal.name: signal.weight for signal in signals}


def with_weights(rubric: Rubric, indicator: str, weights: Mapping[str, float]) -> Rubric:
    """With these weights for some of the indicator's markers and signals."""
    markers = [
        m
        if weights.get(m.name, m.weight) == m.weight
        else m.model_copy(update={"weight": weights[m.name], "origin": "fitted"})
        for m in rubric.indicators[indicator].markers
    ]
    rubric = rubric.with_indicator(indicator, markers=markers)
    signals = {
        key: signal.model_copy(update={"weight": weights[signal.name]})
        for key, signal in rubric.dialogue or ()
        if signal in rubric.signals and signal.indicator == indicator and signal.name in weights
    }
    return rubric.revised(dialogue=rubric.dialogue.model_copy(update=signals)) if rubric.dialogue else rubric
