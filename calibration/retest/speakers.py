"""Giving a backend's words the baseline's speakers, or matching its own speakers to them."""

from collections import Counter
from dataclasses import replace
from itertools import groupby

from scipy.optimize import linear_sum_assignment

from calibration.retest.alignment import Alignment
from calibration.retest.script import Script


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
