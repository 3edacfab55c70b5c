"""An indicator's `scorecard` table: points for short runs of words, and for measures of a turn in context."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from instrument.rubric.base import Number, Origin, PositiveCount, Table, Weight
from instrument.rubric.wording import Language

LONGEST_RUN = 4
#: In evidence, these stand before the row of a scorecard, where a marker's hit has the marker's name.
RUN, MEASURE = "run: ", "measure: "

FORM_MEASURES = {
    "length": "The turn's length, for each doubling of its words.",
    "brevity": "The turn is short: one over its number of words.",
    "asks": "The turn holds a question.",
    "question_share": "The share of the turn's words that are in a question.",
    "ends_asking": "The turn ends with a question.",
    "reply": "The turn comes straight after another speaker's.",
    "answer": "The turn comes straight after another speaker's question.",
    "length_heard": "The length of the other speaker's last turn, for each doubling of its words.",
}
#: Their points are shared among the words taken up.
ECHO_MEASURES = {
    "echo": "Takes up the other's words: the square root of how many.",
    "echo_share": "Takes up the other's words: their share of this turn's content words.",
    "echo_cover": "Takes up the other's words: their share of the other's content words.",
    "echo_in_order": "Takes up the other's words in the other's order: their share of its content words.",
    "echo_to_you": "Takes up the other's words in a statement that addresses them.",
    "echo_in_question": "Takes up the other's words in a question.",
}
#: These need the table `language.uptake`.
UPTAKE_MEASURES = ECHO_MEASURES | {
    "content_share": "The share of the turn's words that are content words.",
    "new_content": "Content words that the other did not use, for each doubling.",
    "i_to_you": "The other spoke of themselves, and this turn makes a statement about them.",
}
MEASURES = FORM_MEASURES | UPTAKE_MEASURES
_RUN = re.compile(rf"(\^?)([^\W_]+(?: [^\W_]+){{0,{LONGEST_RUN - 1}}})( \?)?")


class Run(NamedTuple):
    """Plain words. With `^` before them, they must open a clause; with ` ?` after, be in a question."""

    words: tuple[str, ...]
    opens: bool = False
    asks: bool = False

    @classmethod
    def read(cls, row: str) -> Self:
        words = row.removeprefix("^").removesuffix(" ?")
        return cls(tuple(words.split(" ")), row.startswith("^"), row.endswith(" ?"))

    @property
    def row(self) -> str:
        return "^" * self.opens + " ".join(self.words) + " ?" * self.asks


class Scorecard(Table):
    """A turn's points are `base` and those of its markers, runs and measures."""

    origin: Origin = "fitted"
    #: In a turn of more words, runs earn less, by the square root.
    full_words: PositiveCount
    base: Weight = 0.0
    #: The points of a clear instance. Without it, a speaker's score is an average of their turns.
    clear: Annotated[Number, Field(gt=0)] | None = None
    #: Clear instances count for less, by the square root, in a speaker who says more words than this.
    speaker_words: PositiveCount = 100
    #: The stress engine's own number takes the place of markers' points, and is multiplied by this.
    engine_share: Annotated[Number, Field(ge=0, le=1000)] = 1.0
    measures: dict[str, Weight] = {}
    runs: dict[str, Weight] = {}

    def notes(self) -> dict[str, str]:
        """What each row means, by its name in evidence."""
        notes = {MEASURE + name: MEASURES[name] for name in self.measures}
        for row in self.runs:
            run = Run.read(row)
            where = " that opens a clause" * run.opens + " in a question" * run.asks
            notes[RUN + row] = f"Wording{where}, with points of its own on the scorecard."
        return notes

    def problems(self, language: Language) -> Iterator[str]:
        for name in self.measures:
            if name not in MEASURES:
                yield f"measures: there is no {name!r}; choose from {', '.join(MEASURES)}"
            elif name in UPTAKE_MEASURES and language.uptake is None:
                yield f"measures: {name!r} needs a [language.uptake] table; copy it from the dialogue rubric"
        respelled = {*language.spellings, *language.fillers}
        for row in self.runs:
            if not _RUN.fullmatch(row) or row != row.casefold():
                yield (
                    f"runs: {row!r} is no run; write 1 to {LONGEST_RUN} words in lower case, with "
                    'contractions spelled out, as in "you are", "^so you" or "why ?"'
                )
            elif unheard := respelled.intersection(Run.read(row).words):
                word = min(unheard)
                remedy = f"write {language.spellings[word]!r}" if word in language.spellings else "remove it"
                yield f"runs: {row!r} can never match, since {word!r} is not read as written; {remedy}"
