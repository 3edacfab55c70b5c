"""A small made-up world whose true codes are known: each speaker says "thanks" as often as their warmth."""

import json
import random
from pathlib import Path

import openpyxl
import pytest

import calibrant
from coders.study.store import open_study

RUBRIC = """
format = 1
name = "tiny"
version = "1.0.0"
engine = "dialogue"
engine_revision = 1
levels = ["Absent", "Slight", "Mixed", "Clear", "Strong"]

[indicators.warmth]
definition = "Shows goodwill."
anchors = ["No goodwill.", "A trace.", "Some.", "Plenty.", "Throughout."]
cuts = [20.0, 30.0, 40.0, 50.0]
markers = [{name = "secret_marker", weight = 1.0, phrases = ["thanks"]}]

[indicators.scorn]
definition = "Looks down on others."
anchors = ["No scorn.", "A hint.", "One jibe.", "Several jibes.", "Relentless."]
cuts = [1.0, 2.0, 3.0, 4.0]
markers = [{name = "secret_jibe", weight = 1.0, phrases = ["nonsense"]}]

[dialogue]
per_words = 100
least_words = 1
damping = 1.0

[dialogue.confidence]
base = 0.2
words_share = 0.4
full_words = 100
hits_share = 0.4
full_hits = 4
short_words = 5
short_cap = 0.3
low = 0.3
"""
SPEAKERS = ("Ida_control", "Omar_treated", "Wen_control")
INDICATORS = ("warmth", "scorn")


class World:
    def __init__(self, folder):
        self.folder, self.study, self.truth = folder, folder / "study", {}
        self.rubric = folder / "tiny.toml"
        self.rubric.write_text(RUBRIC, encoding="utf-8")

    def transcripts(self, prefix, count):
        folder, draw = self.folder / prefix, random.Random(prefix)
        folder.mkdir(exist_ok=True)
        for number in range(count):
            name, lines = f"{prefix}{number:02}", []
            levels = {who: (draw.randrange(5), draw.randrange(3) * (number % 5 == 0)) for who in SPEAKERS}
            for turn in range(4):
                for who, (warmth, scorn) in levels.items():
                    said = (
                        f"{'Thanks' if turn < warmth else 'Well'}, that is "
                        f"{'nonsense' if turn < scorn else 'news'}"
                    )
                    lines.append(f"{who}: {said} about item {draw.randrange(10**6)} on the list.")
                    self.truth |= {(f"{name}/{who}", "warmth"): warmth, (f"{name}/{who}", "scorn"): scorn}
            (folder / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return folder

    def start(self, count=12, **options):
        return calibrant.sample_study(
            self.study, self.transcripts("talk", count), rubric=self.rubric, **options
        )

    def start_with(self, texts, **options):
        return calibrant.sample_study(self.study, texts, rubric=self.rubric, seal=0, **options)

    def add_gold(self, count=8, **options):
        folder = self.transcripts("key", count)
        rows = [
            f"{unit.replace('/', ',')},expert,{name},{code},Counted {code} <b>of them</b>"
            for (unit, name), code in self.truth.items()
            if unit.startswith("key")
        ]
        file = self.write("gold.csv", "conversation,speaker,coder,indicator,code,note", *rows)
        return calibrant.add_gold(self.study, file, transcripts=folder, **options)

    def write(self, name, *lines):
        (self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self.folder / name

    def open(self):
        return open_study(self.study)

    def items(self, coder=None, round_=None):
        return [i for i in self.open().items if coder in (None, i.coder) and round_ in (None, i.round)]

    def true_code(self, item, indicator):
        return self.truth[item.unit_id, indicator]

    def returned(self, coder, round_=None, code=None, name=None):
        """A file like the page's download. `code` gives each item and indicator's answer."""
        rows = [
            {"unit_id": item.id, "coder": coder, "indicator": n, "code": (code or self.true_code)(item, n)}
            for item in self.items(coder, round_)
            for n in INDICATORS
        ]
        return self.write(name or f"{coder}-{round_}.json", json.dumps(rows))

    def packet(self, coder, round_, kind):
        return self.study / "packets" / round_ / f"{coder}-{round_}.{kind}"

    def filled_workbook(self, coder, round_, code=None):
        book, items = (
            openpyxl.load_workbook(self.packet(coder, round_, "xlsx")),
            {i.id: i for i in self.items()},
        )
        header = [cell.value for cell in book["Codes"][1]]
        for row in book["Codes"].iter_rows(min_row=2):
            for name in INDICATORS:
                row[header.index(name)].value = (code or self.true_code)(
                    items[row[header.index("unit_id")].value], name
                )
        book.save(path := self.folder / f"back from {coder} {round_}.xlsx")
        return path

    def filled_queue(self, file, resolution=2, reason="Read it again."):
        book = openpyxl.load_workbook(file)
        for row in book["Queue"].iter_rows(min_row=2):
            row[4].value, row[5].value = resolution, reason
        book.save(path := self.folder / f"queue {resolution}.xlsx")
        return path

    def snapshot(self, folder=None):
        """Every file's bytes, but for the lock and the hidden scratch that a killed command leaves."""
        folder = Path(folder or self.study)
        files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
        return {
            f.as_posix(): (folder / f).read_bytes()
            for f in files
            if not any(p.startswith((".lock", ".calibrant-")) for p in f.parts)
        }


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def assigned(world):
    """Twelve conversations, each given to both ana and ben."""
    world.start()
    calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0, gold=0)
    return world


@pytest.fixture
def open_page(browser):
    """Open a file in a fresh profile. Any script error or request for anything else fails the test."""
    contexts, faults = [], []

    def open_(path, *, before=None, **device):
        contexts.append(context := browser.new_context(**device))
        if before:
            context.add_init_script(before)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        page.keyboard.press("Escape")
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
