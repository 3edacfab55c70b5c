"""The stress engine: the number and, only on request, everything else that a result says."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from instrument.engines.stress_sums import IN_FULL, MarkerTable, Sums, add_up, emphatic_runs
from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import COMPONENTS, Component, ConfidenceLabel, Modifiers
from instrument.rubric.wording import Marker
from instrument.scanner.context import Skip
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.spans import Spans, inside
from instrument.scores import Evidence, levels_of
from instrument.tally import Tally
from instrument.units import NO_UNIT

EMPHASIS = "emphasis"
Detail = dict[str, Any]


def combine(scan: Scan, rubric: Rubric, *, explain: bool = False) -> Tally:
    """The rubric may differ from the scanned one in weights, and may lack some of its markers.

    All the turns of a unit score as one text. Confidence is a label in the details, so its number is NaN.
    """
    assert rubric.stress is not None
    table = MarkerTable.of(scan, rubric, rubric.stress)
    hits = _without_lone_modifiers(_own_hits(scan.hits, table), scan, table, rubric.stress.modifiers)
    sums = add_up(scan, hits, table, rubric.stress)
    raw = sums.raw.astype(float)[:, None]
    confidence = np.full_like(raw, np.nan)
    if not explain:
        return Tally(raw, confidence, table.rules, hits)
    explainer = _Explainer(scan, rubric, table, sums)
    return Tally(raw, confidence, table.rules, hits, explainer.details(hits), explainer.emphasis_evidence())


def _own_hits(hits: Hits, table: MarkerTable) -> Hits:
    """The hits of the rubric's markers, with those that a denial reaches marked as negated."""
    denials = hits.take(table.is_denial[hits.marker] & (hits.skipped == 0))
    hits = hits.take((table.is_scored | table.is_safety)[hits.marker])
    starts = Spans(hits.start, hits.start + 1)
    denied = np.where(
        table.is_safety[hits.marker],
        inside(starts, denials.spans.take(table.denies_safety[denials.marker])),
        inside(starts, denials.spans),
    )
    return replace(hits, skipped=np.where(denied, Skip.NEGATED, hits.skipped))


def _without_lone_modifiers(hits: Hits, scan: Scan, table: MarkerTable, rules: Modifiers | None) -> Hits:
    """A modifier with nothing to modify is no evidence at all."""
    by_sentence = rules and rules.same_sentence
    place = scan.tokens.sentences_at(hits.start).start if by_sentence else scan.unit_at(hits.start)
    modifies = table.is_modifier[hits.marker]
    strained = place[(hits.skipped == 0) & table.is_positive[hits.marker] & ~modifies]
    return hits.take(~modifies | np.isin(place, strained))


class _Match(NamedTuple):
    """A marker in one unit. Its `share` is None if a stronger one of its pool was found too."""

    number: int
    marker: Marker
    share: float | None
    evidence: list[Detail]


class _Explainer:
    def __init__(self, scan: Scan, rubric: Rubric, table: MarkerTable, sums: Sums) -> None:
        assert rubric.stress is not None
        self._scan, self._table, self._sums, self._rules = scan, table, sums, rubric.stress
        [(self._indicator, indicator)] = rubric.indicators.items()
        cuts = indicator.cuts_for(scan.layout.units)
        self._labels = [rubric.levels[level] for level in levels_of(sums.raw, cuts)]

    def details(self, hits: Hits) -> list[dict[str, Detail]]:
        emphatic = {unit for unit, _ in self.emphasis_evidence()}
        return [
            {self._indicator: self._unit(unit, matches, emphatic=unit in emphatic)}
            for unit, matches in enumerate(self._matches(hits))
        ]

    def emphasis_evidence(self) -> list[tuple[int, Evidence]]:
        if self._rules.emphasis is None:
            return []
        runs, weight = emphatic_runs(self._scan, self._rules.emphasis), float(self._rules.emphasis.points)
        texts, numbers = self._scan.tokens.texts, self._scan.layout.number[runs.turn]
        return [
            (unit, Evidence(self._indicator, EMPHASIS, number, start, end, texts[turn][start:end], weight))
            for unit, turn, start, end, number in zip(*(c.tolist() for c in (*runs, numbers)), strict=True)
        ]

    def _matches(self, hits: Hits) -> list[list[_Match]]:
        """Each unit's markers, in the order that they first occur."""
        scan = self._scan
        hits = hits.take((hits.skipped == 0) & (scan.unit_at(hits.start) != NO_UNIT))
        hits = hits.take(hits.start.argsort(kind="stable"))
        units, turns = scan.unit_at(hits.start), scan.tokens.turn[hits.start]
        counting = zip(*(c.tolist() for c in self._sums.counting), strict=True)
        shares = {(unit, number): percent / IN_FULL for unit, number, percent in counting}
        by_unit: list[dict[int, _Match]] = [{} for _ in scan.layout.units]
        columns = (units, hits.marker, turns, scan.layout.number[turns], *scan.tokens.offsets(hits.spans))
        for unit, number, batch_turn, turn, start, end in zip(*(c.tolist() for c in columns), strict=True):
            match = _Match(number, self._table.markers[number], shares.get((unit, number)), [])
            place = {
                "turn": turn,
                "start": start,
                "end": end,
                "text": scan.tokens.texts[batch_turn][start:end],
            }
            by_unit[unit].setdefault(number, match).evidence.append(place)
        return [list(own.values()) for own in by_unit]

    def _unit(self, unit: int, matches: Sequence[_Match], *, emphatic: bool) -> Detail:
        rules, sums = self._rules, self._sums
        scored = [match for match in matches if self._table.is_scored[match.number]]
        safety = [match for match in matches if self._table.is_safety[match.number]]
        signals, frames = self._signals(scored), self._frames(scored)
        components = dict(zip(COMPONENTS, sums.components[unit].tolist(), strict=True))
        return {
            "label": self._labels[unit],
            "confidence_label": _confidence(
                len(signals), len(frames), int(self._scan.words[unit]), rules.confidence_label
            ),
            "outrage_label": rules.outrage_label.grade(components["outrage"]),
            "components": components,
            "components_before_bounds": dict(zip(COMPONENTS, sums.unbounded[unit].tolist(), strict=True)),
            "preliminary": int(sums.preliminary[unit]),
            "floor_applied": bool(sums.raw[unit] != sums.preliminary[unit]),
            "signals": signals,
            "context_frames": frames,
            "boosts": self._boosts(unit, scored, emphatic=emphatic),
            "semantic_frames": self._semantic_frames(unit, scored),
            "safety_flag": bool(safety),
            "safety_evidence": _evidence(safety),
            "safety_message": rules.safety.message if safety and rules.safety else None,
            "suggestion": None if safety else rules.suggestions[_leading(components)],
            "notice": rules.notice,
        }

    def _signals(self, matches: Sequence[_Match]) -> list[Detail]:
        return [
            {
                "marker": match.marker.name,
                "phrase": match.evidence[0]["text"],
                "category": match.marker.category,
                "weight": match.marker.weight,
                "description": match.marker.note,
                "component": COMPONENTS[self._table.component[match.number]],
                "counted": match.share is not None,
                "share": match.share or 0.0,
                "evidence": match.evidence,
            }
            for match in matches
            if self._table.frames[match.number] is None
        ]

    def _frames(self, matches: Sequence[_Match]) -> list[Detail]:
        frames = self._table.frames
        return [
            {
                "name": frame.name,
                "marker": match.marker.name,
                "component": frame.component,
                "adjustment": match.marker.weight,
                "share": match.share,
                "description": match.marker.note,
                "evidence": _evidence([other for other in matches if frames[other.number] is frame]),
            }
            for match in matches
            if match.share is not None and (frame := frames[match.number])
        ]

    def _boosts(self, unit: int, matches: Sequence[_Match], *, emphatic: bool) -> list[Detail]:
        categories = {match.marker.category for match in matches}
        earned = zip(self._rules.boosts, self._sums.boosts[unit].tolist(), strict=True)
        boosts = [(b.category, b.component, points) for b, points in earned if b.category in categories]
        if emphatic and self._rules.emphasis:
            boosts.append((EMPHASIS, "outrage", self._rules.emphasis.points))
        return [{"source": source, "component": part, "points": points} for source, part, points in boosts]

    def _semantic_frames(self, unit: int, matches: Sequence[_Match]) -> list[Detail]:
        earned = self._sums.semantic_points[unit].tolist()
        return [
            {
                "name": frame.name,
                "strength": frame.grade(points),
                "guards_floor": frame.guards_floor and self._rules.floor is not None,
                "evidence": _evidence([match for match in matches if match.marker.category in frame.points]),
            }
            for frame, points in zip(self._rules.semantic_frames, earned, strict=True)
            if points
        ]


def _evidence(matches: Sequence[_Match]) -> list[Detail]:
    """The distinct places of several markers, in the order of the text."""
    places = {(p["turn"], p["start"], p["end"]): p for match in matches for p in match.evidence}
    return [places[key] for key in sorted(places)]


def _confidence(signals: int, frames: int, words: int, rules: ConfidenceLabel) -> str:
    matches = signals + frames
    if matches >= rules.high_matches and frames >= rules.high_frames:
        return "high"
    return "medium" if matches >= rules.medium_matches or words >= rules.medium_words else "low"


def _leading(components: dict[Component, int]) -> Component:
    largest = max(components, key=components.__getitem__)
    return largest if components[largest] > 0 else "calming"
