"""From hits to rates: suppress, cap, add the turn signals, normalise and damp."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from instrument.dialogue.signals import follow_ups, reciprocated
from instrument.rubric.dialogue_rules import Confidence
from instrument.rubric.model import Rubric
from instrument.scanner.context import Skip
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.layout import NO_UNIT
from instrument.scanner.spans import Flags, Ints, Spans, overlapping, rank_in_run
from instrument.tally import Rule, Tally

Floats = NDArray[np.float64]
# Far finer than any weight, but coarse enough that the order of a sum never moves a rate across a cut.
DECIMALS = 12
NO_CAP = np.iinfo(np.intp).max


def combine(scan: Scan, rubric: Rubric, *, explain: bool = False) -> Tally:
    """The rubric may differ from the scanned one in weights, and may lack some of its markers."""
    assert rubric.dialogue is not None
    rules, table = rubric.dialogue, _RuleTable.of(scan, rubric)
    hits = scan.hits.take(table.weight[scan.hits.marker] != 0)
    if rules.follow_up:
        hits = _with_signal(hits, follow_ups(scan, rules.follow_up), len(scan.markers))
    _suppress(hits, table, len(scan.tokens))
    _cap(hits, table, scan)
    if rules.reciprocation:
        own = table.indicator == table.indicator[-1]
        told = hits.take((hits.skipped == 0) & (own & (table.weight > 0) & ~table.is_signal)[hits.marker])
        spans = reciprocated(scan, told.spans, table.weight[told.marker], rules.reciprocation)
        hits = _with_signal(hits, spans, len(table.rules) - 1)

    unit = scan.unit_at(hits.start)
    counts = (hits.skipped == 0) & (unit != NO_UNIT)
    rule, shape = hits.marker[counts], (len(scan.layout.units), len(rubric.indicators))
    cell = unit[counts] * shape[1] + table.indicator[rule]

    def total(by_rule: Floats | Flags) -> Floats:
        return np.bincount(cell, by_rule[rule], shape[0] * shape[1]).reshape(shape).astype(float)

    from_markers = np.where(table.is_signal, 0.0, table.weight)
    earned, against = total(np.maximum(from_markers, 0)), total(np.maximum(-from_markers, 0))
    net = earned - np.minimum(against, rules.damping * earned) + total(table.weight - from_markers)
    raw = np.maximum(net, 0) * rules.per_words / np.maximum(scan.words, rules.least_words)[:, None]
    caps = np.array([indicator.confidence_cap for indicator in rubric.indicators.values()])
    confidence = np.minimum(_confidence(scan.words, total(table.weight > 0), rules.confidence), caps)
    return Tally(raw.round(DECIMALS), confidence.round(DECIMALS), table.rules, hits)


@dataclass(frozen=True, eq=False)
class _RuleTable:
    """The scanned markers, then the signals, with what the rubric says of each."""

    rules: tuple[Rule, ...]
    indicator: Ints
    weight: Floats
    most_per_turn: Ints
    is_signal: Flags

    @classmethod
    def of(cls, scan: Scan, rubric: Rubric) -> Self:
        markers = {(indicator, marker.name): marker for indicator, marker in rubric.markers}
        if unscanned := markers.keys() - scan.markers:
            raise ValueError(f"These markers were not scanned: {sorted(unscanned)}")
        scanned = [markers.get(key) for key in scan.markers]
        signals = rubric.dialogue.signals if rubric.dialogue else ()
        rules = [Rule(*key, m.weight if m else 0.0) for key, m in zip(scan.markers, scanned, strict=True)]
        rules += [Rule(signal.indicator, signal.name, signal.weight) for signal in signals]
        column = {name: number for number, name in enumerate(rubric.indicators)}
        return cls(
            rules=tuple(rules),
            indicator=np.array([column.get(rule.indicator, 0) for rule in rules], dtype=np.intp),
            weight=np.array([rule.weight for rule in rules], dtype=float),
            most_per_turn=np.array(
                [getattr(r, "most_per_turn", None) or NO_CAP for r in (*scanned, *signals)]
            ),
            is_signal=np.arange(len(rules)) >= len(scanned),
        )


def _with_signal(hits: Hits, spans: Spans, rule: int) -> Hits:
    count = len(spans.start)
    return Hits.joined([hits, Hits(np.full(count, rule), *spans, np.zeros(count, dtype=np.int8))])


def _suppress(hits: Hits, table: _RuleTable, word_count: int) -> None:
    """Drop each positive hit that a counter-marker of its indicator covers any of."""
    # Each indicator gets a stretch of positions of its own, so that one search serves all.
    shift = table.indicator[hits.marker] * word_count
    spans, weight = Spans(hits.start + shift, hits.end + shift), table.weight[hits.marker]
    positive = np.flatnonzero((hits.skipped == 0) & (weight > 0))
    covered = overlapping(spans.take(positive), spans.take((hits.skipped == 0) & (weight < 0)))
    hits.skipped[positive[covered]] = Skip.SUPPRESSED


def _cap(hits: Hits, table: _RuleTable, scan: Scan) -> None:
    limited = np.flatnonzero((hits.skipped == 0) & (table.most_per_turn[hits.marker] != NO_CAP))
    rule = hits.marker[limited]
    rank = rank_in_run(rule * len(scan.layout.unit) + scan.tokens.turn[hits.start[limited]])
    hits.skipped[limited[rank >= table.most_per_turn[rule]]] = Skip.CAPPED


def _confidence(words: Ints, positive_hits: Floats, rules: Confidence) -> Floats:
    from_words = rules.words_share * np.minimum(1, words / rules.full_words)
    confidence = (
        rules.base + from_words[:, None] + rules.hits_share * np.minimum(1, positive_hits / rules.full_hits)
    )
    return np.minimum(confidence, np.where(words < rules.short_words, rules.short_cap, 1.0)[:, None])
