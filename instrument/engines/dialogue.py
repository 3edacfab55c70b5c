"""The dialogue engine: suppress hits, cap them, add the signals of turn structure, normalise and damp.

Under a scorecard, the hits' weights are points of their turns, and are neither normalised nor damped.
"""

from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from instrument.engines.scorecard import Sheet, repeat_shares
from instrument.engines.stems import NO_STEM, stem_numbers
from instrument.rubric.dialogue_rules import Confidence, FollowUp, Reciprocation
from instrument.rubric.model import Rubric
from instrument.scanner.context import Skip
from instrument.scanner.hits import NO_STRETCH, Hits, Scan
from instrument.scanner.spans import Flags, Ints, Spans, overlapping, rank_in_run, starts_run
from instrument.tally import Rule, Tally, scanned_markers
from instrument.units import NO_UNIT

Floats = NDArray[np.float64]
# Far finer than any weight, but coarse enough that the order of a sum never moves a rate across a cut.
DECIMALS = 12
NO_CAP = np.iinfo(np.intp).max

# Follow-ups do not depend on weights, and a fit combines one scan many times.
_follow_ups: WeakKeyDictionary[Scan, tuple[FollowUp, Spans]] = WeakKeyDictionary()


def combine(scan: Scan, rubric: Rubric, *, explain: bool = False) -> Tally:
    """The rubric may differ from the scanned one in weights, and may lack some of its markers."""
    assert rubric.dialogue is not None
    rules, table = rubric.dialogue, _RuleTable.of(scan, rubric)
    hits = scan.hits.take(table.weight[scan.hits.marker] != 0)
    if rules.follow_up:
        hits = _with_signal(hits, follow_ups(scan, rules.follow_up), len(scan.markers))
    if not rules.signed:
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
    net = total(table.weight) if rules.signed else np.maximum(net, 0)
    raw = net * rules.per_words / np.maximum(scan.words, rules.least_words)[:, None]
    caps = np.array([indicator.confidence_cap for indicator in rubric.indicators.values()])
    confidence = np.minimum(_confidence(scan.words, total(table.weight > 0), rules.confidence), caps)
    tally = Tally(raw.round(DECIMALS), confidence.round(DECIMALS), table.rules, hits)
    return _by_scorecards(scan, rubric, table, tally, explain=explain) if rubric.scorecards else tally


def _by_scorecards(scan: Scan, rubric: Rubric, table: "_RuleTable", tally: Tally, *, explain: bool) -> Tally:
    sheet, hits, raw = Sheet(scan, rubric), tally.hits, tally.raw.copy()
    has_card = np.array([name in rubric.scorecards for name in rubric.indicators])
    column, turns = table.indicator[hits.marker], len(scan.layout.unit)
    shares = np.where(has_card[column], repeat_shares(scan, hits), 1.0)
    earned = table.weight[hits.marker] * shares * (hits.skipped == 0)
    cells = column * turns + scan.tokens.turn[hits.start]
    from_markers = np.bincount(cells, earned, len(has_card) * turns).reshape(len(has_card), turns)
    points = {}
    for name, card in rubric.scorecards.items():
        number = list(rubric.indicators).index(name)
        points[name] = (from_markers[number] + sheet.points(name)).round(DECIMALS)
        raw[:, number] = sheet.turns.rolled_up(points[name], card).round(DECIMALS) + 0.0
    evidence = sheet.evidence() if explain else ()
    return replace(tally, raw=raw, shares=shares, other_evidence=evidence, turn_points=points)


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
        scanned = scanned_markers(scan, rubric)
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


def follow_ups(scan: Scan, rules: FollowUp) -> Spans:
    """Questions that share enough stemmed content words with the previous speaker's turn."""
    if scan not in _follow_ups or _follow_ups[scan][0] != rules:
        _follow_ups[scan] = rules, _find_follow_ups(scan, rules)
    return _follow_ups[scan][1]


def reciprocated(scan: Scan, spans: Spans, weights: NDArray[np.float64], rules: Reciprocation) -> Spans:
    """Given the disclosures that count, the strongest in each turn that closely follows someone else's."""
    turn = scan.tokens.turn[spans.start]
    stretch = scan.layout.stretch[turn]
    earned = np.bincount(stretch, weights, len(scan.layout.stretch_start)).round(9)
    discloses = (earned > 0) & (earned >= rules.least_weight)
    order = np.lexsort((spans.end, spans.start, -weights, stretch))
    strongest = order[starts_run(stretch[order]) & discloses[stretch[order]]]
    answers = np.zeros(len(strongest), dtype=bool)
    for back in range(1, min(rules.within_turns, len(discloses)) + 1):
        earlier = scan.others_stretch(turn[strongest], back)
        answers |= (earlier != NO_STRETCH) & discloses[earlier]
    return spans.take(strongest[answers])


def _find_follow_ups(scan: Scan, rules: FollowUp) -> Spans:
    tokens = scan.tokens
    previous = scan.others_stretch(tokens.turn[scan.questions.start])
    # Only the question must be the speaker's own: it may well quote the words that it takes up.
    starts = scan.questions.start
    own = ~scan.scopes.reach(Skip.QUOTED, starts) & ~scan.scopes.reach(Skip.REPORTED, starts)
    own &= previous != NO_STRETCH
    questions, previous = scan.questions.take(own), previous[own]
    asked, question = questions.positions()
    heard, _ = scan.stretch_spans(previous[starts_run(previous)]).positions()

    stem = stem_numbers(tokens, tokens.word[np.concatenate((asked, heard))], rules)
    width, asked_stem, heard_stem = len(stem) + 2, stem[tokens.word[asked]], stem[tokens.word[heard]]
    heard_keys = (scan.layout.stretch[tokens.turn[heard]] * width + heard_stem)[heard_stem != NO_STEM]
    question, asked_stem = question[asked_stem != NO_STEM], asked_stem[asked_stem != NO_STEM]
    shared = np.isin(previous[question] * width + asked_stem, heard_keys, kind="sort")
    distinct = np.unique(question[shared] * width + asked_stem[shared])
    return questions.take(np.bincount(distinct // width, minlength=len(previous)) >= rules.shared_words)
