"""Lending a backend the baseline's punctuation and speakers, to tell apart what moves a score."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

from scipy.optimize import linear_sum_assignment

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


def carry_speakers(baseline: Script, backend: Script, alignment: Alignment) -> Script:
    """The backend's wording and punctuation, in the baseline's turns."""
    speaker_of = dict(zip(baseline.turns, baseline.speakers, strict=True))
    turns = [baseline.turns[max(place, 0)] for place in alignment.places]
    _end_turns_at_sentences(turns, backend, alignment)
    return replace(backend, turns=_rejoined(turns, speaker_of), speakers=[speaker_of[turn] for turn in turns])


def _end_turns_at_sentences(turns: list[int], backend: Script, alignment: Alignment) -> None:
    """Among unmatched words the alignment is arbitrary, so the backend's own punctuation decides."""
    for at in range(1, len(turns)):
        before, after = turns[at - 1], turns[at]
        if before == after or backend.ends_sentence(at - 1):
            continue
        low = high = at
        while low > 1 and alignment.kinds[low - 1] != "equal" and turns[low - 1] == before:
            low -= 1
        while high < len(turns) and alignment.kinds[high] != "equal" and turns[high] == after:
            high += 1
        cuts = [cut for cut in range(low, high + 1) if backend.ends_sentence(cut - 1)]
        cut = min(cuts, key=lambda cut: abs(cut - at), default=at)
        turns[low:high] = [before] * (cut - low) + [after] * (high - cut)


def _rejoined(turns: list[int], speaker_of: dict[int, str | None]) -> list[int]:
    """When the backend missed an interjection, the turns around it are one, as in any parsed transcript."""
    joined: list[int] = []
    last = None
    for turn, run in groupby(turns):
        continues = last is not None and turn > last + 1 and speaker_of[turn] == speaker_of[last]
        joined += [joined[-1] if continues else turn] * len(list(run))
        last = turn
    return joined


def match_speakers(baseline: Script, backend: Script, alignment: Alignment) -> tuple[Script, int, int]:
    """Rename the backend's speakers, one to one, so that most aligned words agree.

    Returns the renamed script, the aligned words given to the wrong speaker, and all aligned words.
    """
    together = Counter(
        (own, baseline.speakers[place])
        for own, place, kind in zip(backend.speakers, alignment.places, alignment.kinds, strict=True)
        if kind != "insert"
    )
    # In order of first speaking, so that a tie does not depend on what speakers are called.
    theirs = [speaker for speaker in dict.fromkeys(backend.speakers) if speaker is not None]
    ours = [speaker for speaker in dict.fromkeys(baseline.speakers) if speaker is not None]
    rows, columns = linear_sum_assignment([[together[a, b] for b in ours] for a in theirs], maximize=True)
    names: dict[str | None, str | None] = {None: None}
    names |= {own: f"\0{own}" for own in theirs}  # a speaker too many must not take a baseline speaker's name
    names |= {theirs[row]: ours[column] for row, column in zip(rows, columns, strict=True)}
    wrong = sum(count for (own, true), count in together.items() if names[own] != true)
    return replace(backend, speakers=[names[own] for own in backend.speakers]), wrong, together.total()
