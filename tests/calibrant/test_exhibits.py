"""One exhibit shows the same values in the terminal, on a page and in a frame."""

import re

import numpy as np
import pandas as pd
import pytest

import calibrant
from calibrant.commands import terminal
from calibrant.exhibit import Cell, Table, brief, exact, named, share, verdict
from calibrant.reports.drawing import drawn
from calibrant.reports.page import as_html
from calibrant.reports.plots import Point, Series, interval_plot
from reliability.estimate import Estimate

KNOWN, ALONE = Estimate(0.7149, (0.615, 0.78)), Estimate(0.5, reason="no interval: one group")
CONSTANT = Estimate.undefined("all codes are the same")
ROWS = [
    (named("perspective_taking"), np.int64(1322), "", KNOWN, share(KNOWN), verdict("not met")),
    ("<b>[red]x[/red]", 3, "", CONSTANT, share(ALONE)),
]
TABLE = Table(
    "Indicator | Units | Unused | Alpha | Exact | Verdict", ROWS, "A <caption>", own="A note.", no=""
)
NOTES = ["A note.", "Undefined (Alpha): all codes are the same.", "Exact: no interval: one group."]


@pytest.mark.parametrize(
    ("cell", "text", "interval"),
    [
        (Cell(-0.001), "0.00", ""),
        (Cell(None), "undefined", ""),
        (Cell(float("nan")), "undefined", ""),
        (Cell(0.0004, "p"), "<0.001", ""),
        (exact(0.127), "0.127", ""),
        (share(0.0456, 1), "4.6%", ""),
        (brief(KNOWN), "0.71", ""),
        (Cell(ALONE), "0.50", "[no interval]"),
    ],
)
def test_how_a_value_is_written(cell, text, interval):
    assert (cell.text, cell.interval) == (text, interval)


def test_the_terminal_shows_values_as_they_are_and_says_why_any_is_missing(capsys):
    terminal.show([TABLE, Table("Nothing", [], "Unseen", own="Unseen.")])
    caption, headings, _, *lines = capsys.readouterr().out.splitlines()
    assert (caption, headings.split()) == ("A <caption>", ["Indicator", "Units", "Alpha", "Exact", "Verdict"])
    assert [re.split(r"\s{2,}", line.strip()) for line in lines[:2]] == [
        ["perspective_taking", "1,322", "0.71 [0.61, 0.78]", "71% [62%, 78%]", "not met"],
        ["<b>[red]x[/red]", "3", "undefined", "50% [no interval]"],
    ]
    assert lines[2:] == NOTES
    assert [note.code for note in TABLE.notes] == ["own", "undefined", "no_interval"]


def test_two_reasons_in_one_column_name_their_rows():
    table = Table("Who | Alpha", [("a", CONSTANT), ("b", Estimate.undefined("no pairs")), ("c", CONSTANT)])
    assert table.notes == [
        "Undefined (Alpha, for a, c): all codes are the same.",
        "Undefined (Alpha, for b): no pairs.",
    ]


def test_a_narrow_terminal_keeps_each_interval_whole(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "PIPED_WIDTH", 64)
    terminal.show([TABLE])
    lines = capsys.readouterr().out.splitlines()
    assert lines[4].split() == ["[0.61,", "0.78]", "[62%,", "78%]"]


def test_the_page_shows_the_same(browser):
    page = browser.new_page()
    page.set_content(as_html(TABLE))
    assert page.locator("caption").inner_text() == "A <caption>"
    assert [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()] == [
        ["Perspective taking", "1,322", "0.71 [0.61, 0.78]", "71% [62%, 78%]", "not met"],
        ["<b>[red]x[/red]", "3", "undefined", "50% [no interval]", ""],
    ]
    assert page.locator(".note").all_inner_texts() == NOTES


def test_a_frame_has_the_values_unrounded():
    frame = TABLE.to_frame()
    assert list(frame.columns[3:6]) == ["Alpha", "Alpha_low", "Alpha_high"]
    assert frame.iloc[0].tolist() == ["perspective_taking", 1322, "", *[0.7149, 0.615, 0.78] * 2, "not met"]
    assert frame.loc[1, ["Alpha", "Alpha_low", "Exact_high"]].isna().all()


def test_an_interval_plot_puts_each_estimate_in_its_row_even_where_names_recur():
    rows = [("a", KNOWN), ("b", CONSTANT), ("a", Estimate(-0.3, (-0.5, 0.1)))]
    (axes,) = drawn(interval_plot([Point(row, Series(""), value) for row, value in rows], "")).axes
    assert [tick.get_text() for tick in axes.get_yticklabels()] == ["a", "b", "a"]
    assert [line.get_xydata().tolist() for line in axes.lines if not np.isnan(line.get_xdata()).any()] == [
        *([[0.615, 0], [0.78, 0]], [[0.7149, 0]]),
        *([[-0.5, 2], [0.1, 2]], [[-0.3, 2]]),
    ]
    assert [(text.get_text(), text.get_position()[1]) for text in axes.texts] == [("undefined", 1)]
    assert axes.get_xlim()[0] < -0.5 and axes.get_xlim()[1] > 0.78


def test_every_page_gives_a_turn_the_same_number():
    # Turns count from 0, so Cy's only turn is number 2. The coders miss what Cy says.
    said = {"Ana": "Hello.", "Ben": "The bus is late.", "Cy": "You're right, that's a fair point."}
    turns = pd.DataFrame(
        [(f"talk{n}", *turn) for n in range(6) for turn in said.items()],
        columns=["conversation", "speaker", "text"],
    )
    codes = (
        turns.drop(columns="text")
        .assign(concession=[1, 0, 0] * 6)
        .merge(pd.DataFrame({"coder": ["a", "b"]}), how="cross")
    )
    results = (
        calibrant.calibrate(codes, transcripts=turns),
        calibrant.extract_evidence(turns),
        calibrant.analyze_cohort(turns, indicators=["concession"]),
    )
    fit, evidence, cohort = (re.sub(r"<[^>]+>", "", calibrant.report(result).html) for result in results)
    assert set(re.findall(r"Turn (\d+) You", fit)) == {"2"}
    assert set(re.findall(r"Cy turn&nbsp;(\d+)", evidence)) == {"2"}
    assert set(re.findall(r"Cy, talk\d, turn (\d+)", cohort)) == {"2"}
