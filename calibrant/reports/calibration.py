"""The calibration report, and the version of it that may be shared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from calibrant.reports import calibration_figures, calibration_prose
from calibrant.reports.evidence import marked
from calibrant.reports.figures import Figure
from calibrant.reports.page import Report, render
from calibrant.reports.sharing import shareable_warnings
from calibration.fit.disagreements import worst_disagreements
from calibration.fit.result import Calibration
from instrument.evidence import MarkedTurn, rule_notes

TURNS_SHOWN = 3
LONGEST_TURN = 1_200


def build(result: Calibration) -> Report:
    figures = calibration_figures.draw_all(result)
    tables = {"summary": result.to_frame(), "held_out": result.held_out_scores()}
    if result.settings.fit == "phrases":
        tables["proposals"] = result.proposals()
    return Report(_page(result, figures), figures, tables, _page(result, figures, shareable=True))


def pages(result: Calibration) -> tuple[str, str]:
    """The full report, and one with no participant's text and no names of units, files or coders."""
    figures = calibration_figures.draw_all(result)
    return _page(result, figures), _page(result, figures, shareable=True)


def _page(result: Calibration, figures: Mapping[str, Figure], *, shareable: bool = False) -> str:
    each_way = 3 if len(result.indicators) == 1 else 1
    return render(
        "calibration.html",
        shareable=shareable,
        result=result,
        file_warnings=shareable_warnings(result.file_warnings) if shareable else result.file_warnings,
        reference=result.reference,
        indicators=result.indicators,
        figures=figures,
        prose=calibration_prose,
        notes=rule_notes(result.candidate) | rule_notes(result.parent),
        disagreements={
            name: worst_disagreements(found, result.reference, result.rubric, each_way=each_way)
            for name, found in result.indicators.items()
            if not shareable
        },
        telling_turns=_telling_turns,
        excerpt=_excerpt,
    )


def _telling_turns(turns: Sequence[MarkedTurn]) -> list[MarkedTurn]:
    """Those with the most evidence, or else the most words, in the order spoken."""
    weighed = sorted(turns, key=lambda t: (-sum(abs(hit.weight) for hit in t.hits), -len(t.text)))
    return sorted(weighed[:TURNS_SHOWN], key=lambda turn: turn.turn)


def _excerpt(turn: MarkedTurn) -> str:
    """A long turn is cut down to the stretch that starts near its first hit."""
    first = min((hit.start for hit in turn.hits), default=0)
    start = max(0, min(first - LONGEST_TURN // 4, len(turn.text) - LONGEST_TURN))
    end = start + LONGEST_TURN
    hits = [replace(hit, start=hit.start - start, end=hit.end - start) for hit in turn.hits if hit.end <= end]
    return "… " * (start > 0) + marked(turn.text[start:end], hits) + " …" * (end < len(turn.text))
