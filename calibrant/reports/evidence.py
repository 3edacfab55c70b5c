"""A transcript with its hits highlighted."""

from collections.abc import Iterable
from itertools import groupby
from typing import Protocol

from markupsafe import Markup

from calibrant.reports.page import Report, highlight, render
from instrument.evidence import ExtractedEvidence

#: Broad markers lighter than this match so often that they would hide the hits that matter.
FAINT_WEIGHT = 0.2


class Highlightable(Protocol):
    @property
    def indicator(self) -> str: ...
    @property
    def marker(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def weight(self) -> float: ...
    @property
    def skipped(self) -> str | None: ...


def build(evidence: ExtractedEvidence) -> Report:
    scores = evidence.scores
    row_of = {unit.unit_id: row for row, unit in enumerate(scores.units)}
    sections = []
    for name, grouped in groupby(evidence.turns, key=lambda turn: turn.conversation):
        turns = list(grouped)
        rows = list(dict.fromkeys(row_of[turn.unit_id] for turn in turns if turn.scored))
        sections.append({"name": name or "Texts", "turns": turns, "rows": rows})
    rules = {(hit.indicator, hit.marker): hit for hit in (*evidence.hits, *evidence.skipped)}
    html = render(
        "evidence.html",
        evidence=evidence,
        scores=scores,
        rubric=evidence.source_rubric,
        columns=[scores.indicators.index(name) for name in evidence.indicators],
        sections=sections,
        rules=[rules[key] for key in sorted(rules)],
        marked=marked,
        tone=tone,
        faint_weight=FAINT_WEIGHT,
    )
    return Report(html, tables={"evidence": evidence.to_frame(), "scores": scores.to_frame()})


def marked(text: str, hits: Iterable[Highlightable]) -> Markup:
    """The text with each hit marked as counting, counting against, skipped, or faint."""
    return highlight(
        text,
        (
            (h.start, h.end, tone(h), f"{h.indicator}, {h.marker}: {h.skipped or format(h.weight, '+g')}")
            for h in hits
        ),
    )


def tone(hit: Highlightable) -> str:
    if 0 < abs(hit.weight) < FAINT_WEIGHT:
        return "faint"
    return "skipped" if hit.skipped else "against" if hit.weight < 0 else "counts"
