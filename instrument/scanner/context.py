"""Where words are someone else's or not meant, and where they ask a question."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from instrument.scanner.spans import Flags, Ints, Spans, inside, joined, leftmost_longest, spans_of
from instrument.scanner.tokens import Pause, Tokens


class Skip(IntEnum):
    """Why a hit does not count."""

    NOT_SKIPPED = 0
    QUOTED = 1
    NEGATED = 2
    REPORTED = 3
    SUPPRESSED = 4
    CAPPED = 5


@dataclass(frozen=True, eq=False)
class Scopes:
    """The stretches that each reason for skipping reaches over, the strongest reason first."""

    by_reason: dict[Skip, Spans]

    def reach(self, reason: Skip, positions: Ints) -> Flags:
        return inside(Spans(positions, positions + 1), self.by_reason.get(reason, spans_of([])))


def clause_starts(tokens: Tokens, opened_by_word: Spans, *, subjects: Ints, carriers: Ints) -> Ints:
    """Sorted, with one more entry for the end."""
    starts = tokens.pause >= Pause.COMMA
    hesitant = np.flatnonzero(tokens.pause == Pause.HESITATION)
    starts[hesitant] = tokens.is_one_of(hesitant, subjects) & ~tokens.is_one_of(hesitant - 1, carriers)
    starts[opened_by_word.start] = True
    return np.flatnonzero(starts)


def scope_of(cues: Spans, tokens: Tokens, clauses: Ints, *, unpunctuated_reach: int) -> Spans:
    """From each cue to the end of its clause. A cue inside a quotation stays there."""
    cues = cues.take(~inside(cues, tokens.quotations))
    end = clauses[np.searchsorted(clauses, cues.end)]
    punctuated = tokens.punctuated[tokens.turn[cues.start]]
    return Spans(cues.end, np.where(punctuated, end, np.minimum(end, cues.end + unpunctuated_reach)))


def sentence_end(tokens: Tokens, spans: Spans, longest: int) -> Ints:
    """The end of each span's sentence, but at most `longest` words from its start."""
    end = tokens.sentences_at(spans.end - 1).end
    return np.maximum(spans.end, np.minimum(end, spans.start + longest)) if longest else end


def questions(tokens: Tokens, openers: Spans, longest: int) -> Spans:
    """Sentences that end in a question mark, and stretches that start with a question's wording."""
    sentences = Spans(tokens.sentence_start[:-1], tokens.sentence_start[1:])
    marked = sentences.take(tokens.after_question_mark[sentences.end])
    # The mark after a quotation may be the quotation's own, so there the wording decides.
    marked = marked.take(~inside(Spans(marked.end - 1, marked.end), tokens.quotations))
    openers = openers.take(~inside(Spans(openers.start, openers.start + 1), marked))
    openers = openers.take(leftmost_longest(openers))
    end = np.minimum(
        sentence_end(tokens, openers, longest),
        np.append(openers.start[1:], len(tokens))[: len(openers.start)],
    )
    both = joined(marked, Spans(openers.start, end))
    return both.take(np.argsort(both.start))
