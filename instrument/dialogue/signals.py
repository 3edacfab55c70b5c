"""The two signals that come from turn structure: follow-up questions and reciprocated disclosure."""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from instrument.rubric.dialogue_rules import FollowUp, Reciprocation
from instrument.scanner.context import Skip
from instrument.scanner.hits import Scan
from instrument.scanner.layout import NO_SPEAKER
from instrument.scanner.spans import Ints, Spans, starts_run

NO_TURN = NO_STEM = -1
# Follow-ups do not depend on weights, and a fit combines one scan many times.
_follow_ups: WeakKeyDictionary[Scan, tuple[FollowUp, Spans]] = WeakKeyDictionary()


def follow_ups(scan: Scan, rules: FollowUp) -> Spans:
    """Questions that share enough stemmed content words with the previous speaker's turn."""
    if scan not in _follow_ups or _follow_ups[scan][0] != rules:
        _follow_ups[scan] = rules, _find_follow_ups(scan, rules)
    return _follow_ups[scan][1]


def reciprocated(scan: Scan, spans: Spans, weights: NDArray[np.float64], rules: Reciprocation) -> Spans:
    """Given the disclosures that count, the strongest in each turn that closely follows someone else's."""
    turn = scan.tokens.turn[spans.start]
    earned = np.bincount(turn, weights, len(scan.layout.unit)).round(9)
    discloses = (earned > 0) & (earned >= rules.least_weight)
    order = np.lexsort((spans.end, spans.start, -weights, turn))
    strongest = order[starts_run(turn[order]) & discloses[turn[order]]]
    answers = np.zeros(len(strongest), dtype=bool)
    for back in range(1, min(rules.within_turns, len(discloses)) + 1):
        earlier = _others_turn(scan, turn[strongest], back)
        answers |= (earlier != NO_TURN) & discloses[earlier]
    return spans.take(strongest[answers])


def _others_turn(scan: Scan, turns: Ints, back: int) -> Ints:
    """The turn so many before each, if it is another speaker's. A turn of only fillers is no turn."""
    layout, spoken = scan.layout, np.flatnonzero(np.diff(scan.tokens.turn_start))
    place = np.searchsorted(spoken, turns) - back
    earlier = spoken[np.maximum(place, 0)]
    mine, theirs = layout.speaker[turns], layout.speaker[earlier]
    is_other = (mine != theirs) & (mine != NO_SPEAKER) & (theirs != NO_SPEAKER)
    together = (place >= 0) & (layout.conversation[earlier] == layout.conversation[turns])
    return np.where(together & is_other, earlier, NO_TURN)


def _find_follow_ups(scan: Scan, rules: FollowUp) -> Spans:
    tokens = scan.tokens
    previous = _others_turn(scan, tokens.turn[scan.questions.start], 1)
    # Only the question must be the speaker's own: it may well quote the words that it takes up.
    starts = scan.questions.start
    own = ~scan.scopes.reach(Skip.QUOTED, starts) & ~scan.scopes.reach(Skip.REPORTED, starts)
    questions, previous = (
        scan.questions.take(own & (previous != NO_TURN)),
        previous[own & (previous != NO_TURN)],
    )
    asked, question = questions.positions()
    turns = previous[starts_run(previous)]
    heard, _ = Spans(tokens.turn_start[turns], tokens.turn_start[turns + 1]).positions()

    stem = np.full(len(tokens.words), NO_STEM)
    used = np.flatnonzero(np.bincount(tokens.word[np.concatenate((asked, heard))]))
    stemmer = _stemmer(rules.model_dump_json())
    numbers: dict[str, int] = {"": NO_STEM}
    stem[used] = [numbers.setdefault(stemmer[tokens.words[word]], len(numbers)) for word in used.tolist()]

    width, asked_stem, heard_stem = len(numbers), stem[tokens.word[asked]], stem[tokens.word[heard]]
    heard_keys = (tokens.turn[heard].astype(np.intp) * width + heard_stem)[heard_stem != NO_STEM]
    question, asked_stem = question[asked_stem != NO_STEM], asked_stem[asked_stem != NO_STEM]
    shared = np.isin(previous[question] * width + asked_stem, heard_keys, kind="sort")
    distinct = np.unique(question[shared] * width + asked_stem[shared])
    return questions.take(np.bincount(distinct // width, minlength=len(previous)) >= rules.shared_words)


class _Stemmer(dict[str, str]):
    """Strips the rubric's suffixes; a stop word has the empty stem.

    A stemming library would change released scores whenever it changed its rules.
    """

    MOST_REMEMBERED = 200_000

    def __init__(self, rules: FollowUp) -> None:
        self._rules = rules
        self._stop_words = frozenset(rules.stop_words)
        self._suffixes = sorted(rules.suffixes, key=len, reverse=True)

    def __missing__(self, word: str) -> str:
        if len(self) > self.MOST_REMEMBERED:
            self.clear()
        self[word] = "" if word in self._stop_words else self._stem(self._rules.irregular.get(word, word))
        return self[word]

    def _stem(self, word: str) -> str:
        # Twice, so that "meetings" meets "meeting", and "buses" meets "bus".
        for _ in range(2):
            room = len(word) - self._rules.shortest_stem
            word = word.removesuffix(
                next((s for s in self._suffixes if len(s) <= room and word.endswith(s)), "")
            )
        doubled = len(word) > self._rules.shortest_stem and word[-1:] == word[-2:-1] and word.isalpha()
        return word[:-1] if doubled else word


@lru_cache(maxsize=2)
def _stemmer(rules_json: str) -> _Stemmer:
    return _Stemmer(FollowUp.model_validate_json(rules_json))
