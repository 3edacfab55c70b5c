"""The backend's words with the baseline's punctuation: the half-way text that splits a score's movement."""

from dataclasses import replace

from calibration.retest.alignment import Alignment
from calibration.retest.script import Script, is_sentence_end

_QUOTES = frozenset("\"“”„«»‘’'")


def with_baseline_punctuation(baseline: Script, carried: Script, alignment: Alignment) -> Script:
    """Capitals count as punctuation. If the two have the same words, this is the baseline itself."""
    leads, words, trails = list[str](), list[str](), list[str]()
    last, adds_sentence = -1, False
    for at, (place, kind) in enumerate(zip(alignment.places, alignment.kinds, strict=True)):
        word = carried.words[at].lower()
        if kind == "insert":
            if at == 0 or alignment.kinds[at - 1] != "insert":
                adds_sentence = baseline.ends_sentence(place) and carried.ends_sentence(at - 1)
            lead, trail = "", " "
            if adds_sentence:  # which has no counterpart, so its punctuation came with its words
                lead, trail = carried.leads[at], carried.trails[at]
            elif trails and is_sentence_end(trails[-1]):
                trail, trails[-1] = trails[-1], " "
        else:
            lead = _keep_dropped_punctuation(baseline, last, place, trails) + baseline.leads[place]
            same = baseline.words[place].lower() == word
            word, trail, last = baseline.words[place] if same else word, baseline.trails[place], place
        leads.append(lead)
        words.append(word)
        trails.append(trail)
    _keep_dropped_punctuation(baseline, last, len(baseline), trails)
    return replace(carried, leads=leads, words=words, trails=trails)


def _keep_dropped_punctuation(baseline: Script, last: int, following: int, trails: list[str]) -> str:
    """The marks of deleted words close the word before them. Returns a quotation mark left open."""
    opened = ""
    for dropped in range(last + 1, following):
        trail = baseline.trails[dropped]
        opened = baseline.leads[dropped] or opened
        if opened and (not _QUOTES.isdisjoint(trail) or baseline.ends_sentence(dropped)):
            opened = ""
        elif last >= 0 and baseline.turns[dropped] == baseline.turns[last]:
            trails[-1] = max(trails[-1], trail, key=_strength)
    return opened


def _strength(trail: str) -> tuple[bool, bool, bool, bool]:
    return not _QUOTES.isdisjoint(trail), is_sentence_end(trail), "," in trail, trail[-1:].isspace()
