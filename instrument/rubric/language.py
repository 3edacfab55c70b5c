"""The rubric's `[language]` tables: how text becomes words, clauses and questions."""

from pydantic import Field

from instrument.rubric.base import Count, PositiveCount, Table, Word, Words
from instrument.rubric.wording import Wording


class Stutters(Table):
    """A stretch of up to `longest` words, said again up to `most_repeats` times, is read once."""

    longest: PositiveCount = Field(le=10)
    most_repeats: PositiveCount
    # "I hear you, you're worried": these can end one clause and start the next.
    echoes: Words = ()


class Context(Table):
    """What makes a match someone else's words, or not meant."""

    negators: Wording = Wording()
    reporters: Wording = Wording()
    clause_starts: Wording = Wording()
    # A comma beside a filler ends a clause only before a subject, and never after a carrier ("say, um, you").
    subjects: Words = ()
    carriers: Words = ()
    # How many words a negator or reporter reaches in a turn without punctuation.
    unpunctuated_reach: Count
    # An apostrophe before these ('em, 'til) opens no quotation.
    elisions: Words = ()


class Language(Table):
    spellings: dict[Word, Word] = {}
    endings: dict[Word, Word] = {}
    fillers: Words = ()
    asides: Words = ()
    bracketed_marks: bool = False
    parenthesised_marks: Words = ()
    lead_ins: Words = ()
    # No clause ends in these ("my, dad"), so a comma after one is a hesitation.
    unfinished: Words = ()
    questions: Wording = Wording()
    # How far a question or `to_sentence_end` runs when no full stop comes; 0 is no limit.
    longest_sentence: Count = 0
    stutters: Stutters | None = None
    context: Context | None = None
