"""The turns behind each level, and a transcript with its hits highlighted."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from calibrant.exhibit import Cell, Table, named
from calibrant.formatting import label, number
from calibrant.reports.page import Report, highlight, render
from instrument.evidence import FAINT_WEIGHT, ClearTurn, ExtractedEvidence, Hit, least_clear_points
from instrument.rubric import Rubric
from instrument.rubric.scorecard_rules import MEASURE, RUN
from instrument.scores import Scores

#: Less than this is too little to name beside a turn.
LEAST_NAMED = 0.1


class Grounds(NamedTuple):
    """Why one unit has its level. `place` is the page's anchor."""

    place: str
    speaker: str | None
    heading: str
    reason: str
    turns: Sequence[ClearTurn]


def build(evidence: ExtractedEvidence) -> Report:
    scores, rubric, sections = evidence.scores, evidence.source_rubric, []
    row_of = {unit.unit_id: row for row, unit in enumerate(scores.units)}
    clear: dict[tuple[int, str], list[ClearTurn]] = {}
    for turn in evidence.clear_turns:
        clear.setdefault((row_of[turn.unit_id], turn.indicator), []).append(turn)
    links = {key: f"#grounds-{number}" for number, key in enumerate(clear)}
    for name, grouped in groupby(evidence.turns, key=lambda turn: turn.conversation):
        turns = list(grouped)
        rows = list(dict.fromkeys(row_of[turn.unit_id] for turn in turns if turn.scored))
        table = levels(((_title(scores, r), scores, r) for r in rows), rubric, evidence.indicators, links)
        keys = [(row, each) for each in evidence.indicators for row in rows if (row, each) in clear]
        keys.sort(key=lambda key: (evidence.indicators.index(key[1]), -clear[key][0].points))
        grounds = [_grounds(evidence, *key, links[key], clear[key]) for key in keys]
        sections.append((name or "Texts", turns, table, grounds))
    speakers = list(dict.fromkeys(turn.speaker for turn in evidence.turns if turn.scored and turn.speaker))
    numbered = {speaker: number for number, speaker in enumerate(speakers)}
    sheets = {"evidence": evidence.to_frame(), "scores": scores.to_frame()}
    return Report(render("evidence.html", evidence, sections=sections, speakers=numbered), sheets=sheets)


def _title(scores: Scores, row: int) -> str:
    unit = scores.units[row]
    part = unit.segment if unit.turn is None else f"turn {unit.turn}"
    return (
        ", ".join(filter(None, (unit.speaker or "Unlabelled", part))) if unit.conversation else unit.unit_id
    )


def _grounds(evidence: ExtractedEvidence, row: int, name: str, link: str, turns: list[ClearTurn]) -> Grounds:
    scores, rubric = evidence.scores, evidence.source_rubric
    column, unit = scores.indicators.index(name), scores.units[row]
    level, cuts = int(scores.level[row, column]), rubric.indicators[name].cuts_for([unit])
    limits = [f"reaches {cut:g}" for cut in cuts[max(level - 1, 0) : level]]
    limits += [f"is under {cut:g}" for cut in cuts[level : level + 1]]
    reason = f"The score, {number(scores.raw[row, column])}, {' and '.join(limits)}."
    heading = f"{label(name)}: {_title(scores, row)}, level {level} ({rubric.levels[level]})"
    return Grounds(link[1:], unit.speaker, heading, reason, turns)


def cut_points(evidence: ExtractedEvidence) -> Table:
    rubric, rows = evidence.source_rubric, []
    for name in evidence.indicators:
        cuts, least = (
            rubric.indicators[name].cuts_for(evidence.scores.units),
            least_clear_points(rubric, name),
        )
        clear = f"a match of {FAINT_WEIGHT}" if least is None else Cell(least, "exact")
        rows.append((named(name), *(Cell(cut, "exact") for cut in cuts), clear))
    names = [f"{level} {name}" for level, name in enumerate(rubric.levels)][1:]
    return Table(["Indicator", *names, "A clear turn"], rows, "The least score for each level")


def earnings(turn: ClearTurn) -> list[tuple[float, str]]:
    """The points of each rule with its words, the heaviest first, and then all the small ones together."""
    by_rule: dict[str, list[Hit]] = {}
    for hit in turn.hits:
        by_rule.setdefault(hit.marker, []).append(hit)
    parts = []
    for marker, hits in by_rule.items():
        words = ", ".join(dict.fromkeys(f"“{' '.join(hit.text.split())}”" for hit in hits[:4] if hit.text))
        what = "" if marker.startswith(RUN) else marker.removeprefix(MEASURE).replace("_", " ")
        parts.append((sum(hit.weight for hit in hits), f"{what} {words}".strip()))
    named_parts = sorted((part for part in parts if abs(part[0]) >= LEAST_NAMED), reverse=True)
    rest = turn.points - sum(points for points, _ in named_parts)
    return named_parts + [(rest, "all else")] * (abs(rest) >= 0.005)


def levels(
    units: Iterable[tuple[str, Scores, int]],
    rubric: Rubric,
    indicators: Sequence[str],
    links: Mapping[tuple[int, str], str] | None = None,
) -> Table:
    """`units` gives the title of each, and where its scores are. `links` are by row and indicator."""
    rows, any_thin = [], False
    for title, scores, row in units:
        cells = []
        for column in map(scores.indicators.index, indicators):
            level, raw = int(scores.level[row, column]), scores.raw[row, column]
            thin = bool(rubric.dialogue and rubric.dialogue.is_thin(scores.confidence[row, column]))
            detail = (
                f"({number(raw)}){'*' * thin}" if rubric.dialogue else f"({raw:g}) {rubric.levels[level]}"
            )
            cells.append(
                Cell(level, detail=detail, link=(links or {}).get((row, scores.indicators[column]), ""))
            )
            any_thin |= thin
        rows.append((title, scores.words[row], *cells))
    names = ", ".join(f"{level} {name}" for level, name in enumerate(rubric.levels))
    lower = [name for name in indicators if rubric.indicators[name].lower_is_better]
    return Table(
        ["Unit", "Words", *map(label, indicators)],
        rows,
        levels=f"Level (raw score) by {rubric.signature}: {names}.",
        lower_is_better=f"Lower is better for {', '.join(lower)}." * bool(lower),
        thin="* Low confidence, from few words or hits: read the evidence first (calibrant evidence)."
        * any_thin,
    )


def rules(evidence: ExtractedEvidence) -> Table:
    """Runs of words explain themselves."""
    hits = {
        (h.indicator, h.marker): h
        for h in (*evidence.hits, *evidence.skipped)
        if not h.marker.startswith(RUN)
    }
    rows = ((named(name), rule.replace("_", " "), hits[name, rule].rule) for name, rule in sorted(hits))
    return Table("Indicator | Rule | What it looks for", rows)


def marked(text: str, hits: Iterable[Hit], least: float | None = None) -> Markup:
    """The text with each hit marked by its `tone`. With `least`, only those that weigh as much."""
    spans = (
        (
            h.start,
            h.end,
            tone(h, least or FAINT_WEIGHT),
            f"{h.indicator}, {h.marker}: {h.skipped or format(h.weight, '+g')}",
        )
        for h in hits
        if h.text and abs(h.weight) >= (least or 0)
    )
    return highlight(text, spans)


def tone(hit: Hit, least: float = FAINT_WEIGHT) -> str:
    if 0 < abs(hit.weight) < least:
        return "faint"
    return "skipped" if hit.skipped else "against" if hit.weight < 0 else "counts"
