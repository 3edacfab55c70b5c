"""Explaining the score of one text in the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from calibrant import formatting
from instrument.evidence import rule_notes
from instrument.prose import counted
from instrument.rubric import Rubric
from instrument.rubric.scorecard_rules import MEASURE, MEASURES, RUN, Scorecard
from instrument.rubric.stress_rules import COMPONENTS, StressRules
from instrument.scores import Evidence, Scores

MOST_QUOTES_SHOWN = 5
Detail = Mapping[str, Any]


def explanation(scores: Scores, rubric: Rubric) -> Iterator[str]:
    """How the one unit in `scores`, which must hold evidence, came by its result."""
    card = next(iter(rubric.scorecards.values()), None)
    yield from _stress(scores, rubric.stress, card) if rubric.stress else _dialogue(scores, rubric)
    yield f"\n{counted(int(scores.words[0]), 'word')}, scored by {rubric.signature}."
    for caveat in rubric.caveats:
        if rubric.stress is None or caveat != rubric.stress.notice:
            yield f"- {caveat}"


def _dialogue(scores: Scores, rubric: Rubric) -> Iterator[str]:
    assert rubric.dialogue is not None
    notes, rules = rule_notes(rubric), rubric.dialogue
    for column, (name, indicator) in enumerate(rubric.indicators.items()):
        level, confidence = int(scores.level[0, column]), float(scores.confidence[0, column])
        yield (
            f"{formatting.label(name)}{' (lower is better)' if indicator.lower_is_better else ''}: "
            f"level {level}, {rubric.levels[level]}; raw {formatting.number(scores.raw[0, column])}; "
            f"confidence {formatting.number(confidence)}{' (low)' if rules.is_thin(confidence) else ''}"
        )
        hits = [hit for hit in _evidence(scores) if hit.indicator == name]
        ruled = [hit for hit in hits if not hit.marker.startswith((RUN, MEASURE))]
        lines = [_hit(hit, notes.get((name, hit.marker), "")) for hit in ruled]
        lines += _scorecard(hits, indicator.scorecard) if indicator.scorecard else ()
        yield from lines or ["  Nothing matched."]
        yield ""
    if rubric.scorecards:
        yield "Under a scorecard, raw is the sum of the points."
    if len(rubric.scorecards) < len(rubric.indicators):
        per, least = rules.per_words, rules.least_words
        yield f"Raw is weighted hits per {per} words, dividing by at least {least} words."
    if any(map(rules.is_thin, scores.confidence[0])):
        yield "Where confidence is low, there are few words or hits: read the evidence before the score."


def _scorecard(hits: Sequence[Evidence], card: Scorecard) -> Iterator[str]:
    """Its runs on one line, strongest first, and each measure on a line."""
    if runs := sorted((hit for hit in hits if hit.marker.startswith(RUN)), key=lambda hit: -abs(hit.weight)):
        shown = [f"{_quoted(hit.text)} {hit.weight:+.2f}" for hit in runs[:MOST_QUOTES_SHOWN]]
        shown += [f"and {len(runs) - len(shown)} more"] * (len(runs) > len(shown))
        yield f"  {sum(hit.weight for hit in runs):+.2f} for wording: {', '.join(shown)}"
    for name in card.measures:
        if own := [hit for hit in hits if hit.marker == MEASURE + name]:
            words = "".join(f"{_quoted(hit.text)} " for hit in own if hit.text)
            yield f"  {sum(hit.weight for hit in own):+.2f} {words}[{name}] {MEASURES[name]}"
    if card.base:
        yield f"  {card.base:+.2f} for any turn"


def _hit(hit: Evidence, note: str) -> str:
    words = f"{_quoted(hit.text)} [{hit.marker}]"
    if hit.skipped:
        return f"  Skipped as {hit.skipped}: {words}"
    return f"  {hit.weight:+g} {words} {note}".rstrip()


def _stress(scores: Scores, rules: StressRules, card: Scorecard | None) -> Iterator[str]:
    assert scores.details is not None
    [result] = scores.details[0].values()
    yield f"Stress language: {scores.raw[0, 0]:g} of {rules.bounds.total}, {result['label']}"
    yield rules.notice
    if result["safety_flag"]:
        yield f"\nSafety flag: {_quotes(result['safety_evidence'])}\n{result['safety_message']}"
    yield ""
    if card:
        yield f"Scorecard, added to {card.engine_share:g} × {result['before_scorecard']} from the parts below"
        yield from (*_scorecard(_evidence(scores), card), "")
    for component in COMPONENTS:
        yield _component_heading(component, result, rules)
        yield from _contributions(component, result, rules, _evidence(scores))
    yield from (_hit(hit, "") for hit in _evidence(scores) if hit.skipped)
    yield f"\nPreliminary: {result['preliminary']} (the sum, kept from 0 to {rules.bounds.total})"
    yield f"Floor: {_floor(result, rules)}"
    yield f"Outrage: {result['outrage_label']}"
    yield f"Confidence: {result['confidence_label']} (how much evidence there is, not a probability)"
    if result["semantic_frames"]:
        yield "\nSemantic frames, which are not part of the sum:"
        yield from (
            f"  {formatting.label(frame['name'])}, {frame['strength']}: {_quotes(frame['evidence'])}"
            for frame in result["semantic_frames"]
        )
    if result["suggestion"]:
        yield f"\nSuggestion: {result['suggestion']}"


def _component_heading(component: str, result: Detail, rules: StressRules) -> str:
    value, unbounded = result["components"][component], result["components_before_bounds"][component]
    low, high = sorted((0, getattr(rules.bounds, component)))
    cut_back = f"; {unbounded} before the bound" if unbounded != value else ""
    return f"{formatting.label(component)}: {value} ({low} to {high}{cut_back})"


def _contributions(
    component: str, result: Detail, rules: StressRules, evidence: Sequence[Evidence]
) -> Iterator[str]:
    signals, frames, boosts = (
        [part for part in result[kind] if part["component"] == component]
        for kind in ("signals", "context_frames", "boosts")
    )
    for signal in signals:
        category = f" [{signal['category']}]" if signal["category"] else ""
        words = f"{_quotes(signal['evidence'])}{category}"
        if signal["counted"]:
            yield f"  {signal['weight']:+g} {words} {signal['description']}".rstrip() + _share(signal)
        else:
            yield f"  Not added, as its category counts once: {words}, weight {signal['weight']:g}"
    if component == "lexical" and signals:
        yield _lexical_sum(sum(signal["weight"] * signal["share"] for signal in signals), rules)
    for frame in frames:
        words = f"{_quotes(frame['evidence'])} [{frame['name']} frame]"
        yield f"  {frame['adjustment']:+g} {words} {frame['description']}".rstrip() + _share(frame)
    for boost in boosts:
        runs = [hit._asdict() for hit in evidence if hit.marker == boost["source"]]
        yield f"  {boost['points']:+g} boost for {boost['source']} {_quotes(runs)}".rstrip()


def _share(part: Detail) -> str:
    return "" if part["share"] == 1 else f" Counts {part['share']:.0%}, for the text's length."


def _lexical_sum(total: float, rules: StressRules) -> str:
    factor, half_at = rules.lexical.factor, rules.lexical.half_at
    weighed, bound = total * factor, rules.bounds.lexical
    steps = f"{total:g} x {factor:g} = {weighed:g}"
    if half_at:
        eased = bound * weighed / (weighed + half_at)
        steps += f"; {bound} x {weighed:g} / ({weighed:g} + {half_at}) = {eased:.2f}"
    return f"  {steps}, rounded, halves up"


def _floor(result: Detail, rules: StressRules) -> str:
    if rules.floor is None:
        return "this rubric has none"
    high = [f["name"] for f in result["semantic_frames"] if f["guards_floor"] and f["strength"] == "high"]
    if result["floor_applied"]:
        return f"lifted {result['preliminary']} to {rules.floor.value} (rated high: {', '.join(high)})"
    if not high:
        return "not applied, as no frame that guards it is rated high"
    return "not needed" if result["preliminary"] else "not applied, as zero stays zero"


def _evidence(scores: Scores) -> Sequence[Evidence]:
    return scores.evidence[0] if scores.evidence else ()


def _quotes(evidence: Sequence[Detail]) -> str:
    distinct = list(dict.fromkeys(_quoted(place["text"]) for place in evidence))
    more = len(distinct) - MOST_QUOTES_SHOWN
    return ", ".join(distinct[:MOST_QUOTES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _quoted(text: str) -> str:
    return f'"{" ".join(text.split())}"'
