"""Compiling a rubric's wording once, and scanning batches of conversations with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from instrument.conversation import Conversation
from instrument.rubric.model import Rubric
from instrument.rubric.wording import Context, Marker, Wording
from instrument.scanner import context
from instrument.scanner.context import Scopes, Skip
from instrument.scanner.entries import Entries
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.layout import Layout
from instrument.scanner.matching import PhraseFinder, find_pattern
from instrument.scanner.spans import Ints, Spans, inside, joined, leftmost_longest
from instrument.scanner.tokenizer import Tokenizer
from instrument.scanner.tokens import Tokens
from instrument.scanner.vocabulary import Vocabulary

Family = tuple[str, ...]  # phrase templates that are searched for together


class Scanner:
    """Not for sharing between threads: it remembers the words that it has seen."""

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        self._markers = [marker for _, marker in rubric.markers]
        self._families = _families(rubric)
        vocabulary = Vocabulary(rubric.language)
        rules = rubric.language.context
        self._subjects = vocabulary.numbers(rules.subjects if rules else ())
        self._carriers = vocabulary.numbers(rules.carriers if rules else ())
        self._finder = PhraseFinder([rubric.expander.phrases(f) for f in self._families], vocabulary)
        has_words = any(marker.words for marker in self._markers)
        self._entries = Entries(self._markers, vocabulary) if has_words else None
        self._tokenizer = Tokenizer(vocabulary)

    def scan(self, conversations: Sequence[Conversation], *, segments: int = 1) -> Scan:
        language = self._rubric.language
        tokens = self._tokenizer.tokenize([text for c in conversations for text in c.texts])
        phrases = _Phrases(tokens, dict(zip(self._families, self._finder.find(tokens), strict=True)))
        questions = context.questions(tokens, phrases.wording(language.questions), language.longest_sentence)
        scopes = self._scopes(phrases, language.context) if language.context else Scopes({})
        listed = self._entries.find(tokens) if self._entries else [phrases.spans[()]] * len(self._markers)
        matches = [
            phrases.marker(marker, words, questions, language.longest_sentence)
            for marker, words in zip(self._markers, listed, strict=True)
        ]
        number = np.repeat(np.arange(len(matches)), [len(spans.start) for spans in matches])
        spans = joined(phrases.spans[()], *matches)
        return Scan(
            markers=tuple((indicator, marker.name) for indicator, marker in self._rubric.markers),
            layout=Layout.of(conversations, segments),
            tokens=tokens,
            hits=Hits(number, spans.start, spans.end, self._skipped(number, spans, scopes)),
            scopes=scopes,
            questions=questions,
        )

    def _scopes(self, phrases: "_Phrases", rules: Context) -> Scopes:
        tokens = phrases.tokens
        clauses = context.clause_starts(
            tokens, phrases.wording(rules.clause_starts), subjects=self._subjects, carriers=self._carriers
        )
        negated, reported = (
            context.scope_of(
                phrases.wording(cues), tokens, clauses, unpunctuated_reach=rules.unpunctuated_reach
            )
            for cues in (rules.negators, rules.reporters)
        )
        return Scopes({Skip.QUOTED: tokens.quotations, Skip.REPORTED: reported, Skip.NEGATED: negated})

    def _skipped(self, number: Ints, spans: Spans, scopes: Scopes) -> Ints:
        skipped = np.zeros(len(number), dtype=np.int8)
        for reason in reversed(scopes.by_reason):
            applies = np.array([reason.name.lower() not in m.counts_when for m in self._markers], dtype=bool)
            skipped[applies[number] & scopes.reach(reason, spans.start)] = reason
        return skipped


def _families(rubric: Rubric) -> list[Family]:
    language, families = rubric.language, list[Family]([()])
    rules = language.context
    for wording in (
        language.questions,
        *((rules.negators, rules.reporters, rules.clause_starts) if rules else ()),
    ):
        families += [wording.phrases, wording.unless]
    for _, marker in rubric.markers:
        families += [marker.phrases, marker.unless, marker.then, *(p.anchors for p in marker.patterns)]
    return list(dict.fromkeys(families))


@dataclass(frozen=True, eq=False)
class _Phrases:
    """The phrases' matches in one batch, from which each rule picks its own."""

    tokens: Tokens
    spans: dict[Family, Spans]

    def wording(self, wording: Wording) -> Spans:
        return self._unless(self.spans[wording.phrases], wording.unless)

    def marker(self, marker: Marker, words: Spans, questions: Spans, longest_sentence: int) -> Spans:
        spans = questions if marker.is_any_question else self.spans[marker.phrases]
        spans = joined(spans, words) if marker.words else spans
        for pattern in marker.patterns:
            anchors = self.spans[pattern.anchors] if pattern.anchors else None
            spans = joined(spans, find_pattern(pattern, anchors, self.tokens, marker=marker.name))
        if not len(spans.start):
            return spans
        spans = self._unless(spans, marker.unless)
        if marker.only_in:
            asks = inside(Spans(spans.end - 1, spans.end), questions)
            spans = spans.take(asks == (marker.only_in == "question"))
        if marker.then:
            spans = self._followed(spans, self.spans[marker.then], marker.within)
        if marker.to_sentence_end:
            spans = Spans(spans.start, context.sentence_end(self.tokens, spans, longest_sentence))
        return spans.take(leftmost_longest(spans))

    def _unless(self, spans: Spans, exceptions: Family) -> Spans:
        return spans.take(~inside(spans, self.spans[exceptions])) if exceptions else spans

    def _followed(self, spans: Spans, sequels: Spans, within: int) -> Spans:
        """Spans stretched to the next sequel, which must start in their sentence or open the one after it."""
        sequels = sequels.take(np.lexsort((-sequels.end, sequels.start)))
        following = np.searchsorted(sequels.start, spans.end)
        has_sequel = following < len(sequels.start)
        spans, sequels = spans.take(has_sequel), sequels.take(following[has_sequel])
        latest = np.minimum(spans.end + within, self.tokens.sentences_at(spans.end - 1).end)
        same_turn = self.tokens.turn[spans.start] == self.tokens.turn[sequels.start]
        return Spans(spans.start, sequels.end).take((sequels.start <= latest) & same_turn)
