"""A transcript with its hits highlighted, and the table of its levels."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from markupsafe import Markup

from calibrant.exhibit import Cell, Table, named
from calibrant.formatting import label, number
from calibrant.reports.page import Report, highlight, render
from instrument.evidence import ExtractedEvidence, Hit
from instrument.rubric import Rubric
from instrument.scores import Scores

#: Broad markers lighter than this match so often that they would hide the hits that matter.
FAINT_WEIGHT = 0.2


def build(evidence: ExtractedEvidence) -> Report:
    scores, sections = evidence.scores, []
    row_of = {unit.unit_id: row for row, unit in enumerate(scores.units)}
    for name, grouped in groupby(evidence.turns, key=lambda turn: turn.conversation):
        turns, units = list(grouped), []
        for row in dict.fromkeys(row_of[turn.unit_id] for turn in turns if turn.scored):
            unit = scores.units[row]
            part = unit.segment if unit.turn is None else f"turn {unit.turn}"
            within = ", ".join(filter(None, (unit.speaker or "Unlabelled", part)))
            units.append((within if unit.conversation else unit.unit_id, scores, row))
        sections.append((name or "Texts", turns, levels(units, evidence.source_rubric, evidence.indicators)))
    sheets = {"evidence": evidence.to_frame(), "scores": scores.to_frame()}
    return Report(render("evidence.html", evidence, sections=sections), sheets=sheets)


def levels(units: Iterable[tuple[str, Scores, int]], rubric: Rubric, indicators: Sequence[str]) -> Table:
    """`units` gives the title of each, and where its scores are."""
    rows, any_thin = [], False
    for title, scores, row in units:
        cells = []
        for column in map(scores.indicators.index, indicators):
            level, raw = int(scores.level[row, column]), scores.raw[row, column]
            thin = bool(rubric.dialogue and rubric.dialogue.is_thin(scores.confidence[row, column]))
            detail = (
                f"({number(raw)}){'*' * thin}" if rubric.dialogue else f"({raw:g}) {rubric.levels[level]}"
            )
            cells.append(Cell(level, detail=detail))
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
    hits = {(hit.indicator, hit.marker): hit for hit in (*evidence.hits, *evidence.skipped)}
    rows = (
        (
            named(name),
            marker.replace("_", " "),
            hits[name, marker].rule,
            Cell(hits[name, marker].weight, "exact"),
        )
        for name, marker in sorted(hits)
    )
    return Table("Indicator | Marker | What it looks for | Weight", rows)


def marked(text: str, hits: Iterable[Hit]) -> Markup:
    """The text with each hit marked as counting, counting against, skipped, or faint."""
    spans = (
        (h.start, h.end, tone(h), f"{h.indicator}, {h.marker}: {h.skipped or format(h.weight, '+g')}")
        for h in hits
    )
    return highlight(text, spans)


def tone(hit: Hit) -> str:
    if 0 < abs(hit.weight) < FAINT_WEIGHT:
        return "faint"
    return "skipped" if hit.skipped else "against" if hit.weight < 0 else "counts"
