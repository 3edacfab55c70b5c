"""A conversation's page, for its facilitator."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from calibrant.exhibit import Chart, Table, named, share
from calibrant.formatting import label, percent
from calibrant.reports.page import Report, highlight, render
from calibrant.reports.plots import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, RED, shortened
from instrument.evidence import ClearTurn
from instrument.portrait import Portrait, Session
from instrument.prose import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Those who spoke less share one symbol, and one column.
MOST_NAMED = 6
EXCERPT, BEFORE = 280, 140
_STYLES = tuple(zip((BLUE, ORANGE, GREEN, RED, PURPLE, INK, GREY), "os^DvP.", strict=True))


def build(session: Session) -> Report:
    charts = {f"timeline-{n}": timeline(one) for n, one in enumerate(session.conversations, 1)}
    return Report(render("session.html", session, charts=charts), charts=charts)


def summary(one: Portrait) -> str:
    people = one.participants
    who = counted(len(people), "person", "people")
    text = f"{who} spoke {counted(one.words, 'word')} in {counted(one.turns, 'turn')}."
    if one.evenness is None:
        return text
    return (
        f"{text} Shares ran from {percent(people[-1].share)} to {percent(people[0].share)}, where equal ones "
        f"would be {percent(1 / len(people))}. Evenness is {one.evenness:.2f}, on a scale from 0 to 1."
    )


def talk(one: Portrait) -> Table:
    rows = ((p.name, share(p.share), p.words, p.turns, p.longest_turn) for p in one.participants)
    return Table("Who | Share | Words | Turns | Longest", rows)


def answers(one: Portrait) -> Table:
    names = [p.name for p in one.participants[:MOST_NAMED]]
    rows = (
        (
            p.name,
            *("–" if name == p.name else p.followed.get(name, 0) for name in names),
            *[sum(n for name, n in p.followed.items() if name not in names)]
            * (len(one.participants) > MOST_NAMED),
        )
        for p in one.participants
    )
    others = ["Others"] * (len(one.participants) > MOST_NAMED)
    return Table(
        ["Who", *names, *others], rows, read="How often each row’s speaker spoke right after each column’s."
    )


def thirds(one: Portrait) -> Table:
    rows = [
        (named(name), count, one.closing.clear_turns[name]) for name, count in one.opening.clear_turns.items()
    ]
    return Table(
        "Turns that show | Opening | Closing", [*rows, ("All turns", one.opening.turns, one.closing.turns)]
    )


def excerpt(turn: ClearTurn) -> Markup:
    """The stretch of the turn around its heaviest words."""
    hits = [hit for hit in turn.hits if hit.text and hit.weight > 0][:3]
    start = max(0, min(hits[0].start - EXCERPT // 4, len(turn.text) - EXCERPT)) if hits else 0
    start = turn.text.rfind(" ", 0, start) + 1
    end = len(turn.text) if (space := turn.text.find(" ", start + EXCERPT)) < 0 else space
    spans = ((h.start - start, h.end - start, "counts", "") for h in hits if start <= h.start < h.end <= end)
    return "… " * bool(start) + highlight(turn.text[start:end], spans) + " …" * (end < len(turn.text))


def before(turn: ClearTurn) -> str:
    return turn.after if len(turn.after) <= BEFORE else "… " + turn.after[-BEFORE:].partition(" ")[2]


def timeline(one: Portrait) -> Chart:
    rows, names = list(one.opening.clear_turns), [p.name for p in one.participants[:MOST_NAMED]]

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(4.8, 1.2 + 0.32 * len(rows))
        axes = figure.subplots()
        axes.hlines(range(len(rows)), 0, 1, color=PALE, zorder=0)
        for name, (colour, symbol) in zip([*names, None], _STYLES, strict=False):
            marks = [m for m in one.timeline if (m.speaker == name if name else m.speaker not in names)]
            if marks:
                places = [m.position for m in marks], [rows.index(m.indicator) for m in marks]
                axes.plot(*places, symbol, color=colour, alpha=0.8, label=shortened(name or "Others", 16))
        axes.set_yticks(range(len(rows)), map(label, rows))
        axes.set_xticks((0, 0.5, 1), ("Start", "Halfway", "End"))
        axes.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(False)
        if one.timeline:
            figure.legend(
                loc="outside upper center", ncols=2 if max(map(len, names)) > 7 else 4, frameon=False
            )

    return Chart(draw, "Each symbol is a turn whose wording shows the behaviour.")
