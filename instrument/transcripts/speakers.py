"""What about the speakers of a conversation would spoil its scores."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

from instrument.prose import listed

#: Above this, names are compared only for equality, since pairs grow with the square.
MOST_COMPARED = 60
ALIKE = 0.85
_UNKNOWN = re.compile(r"(?:unknown|unidentified)(?: speaker)?", re.IGNORECASE)
# Host is a surname too, so it must stand apart, as in `Co-host 2` or `Maria (host)`.
_FACILITATOR = re.compile(
    r"(?<![^\W\d_])(?:co)?(?:facilitator|moderator|interviewer)s?(?![^\W\d_])"
    r"|(?:^|[(\[,:/|–—]| - )\s*(?:the )?(?:co[- ]?|meeting )?hosts?(?:[ _#-]*\d+| [a-z])?"
    r"\s*(?:$|[]()\[,:/|–—]| - )",
    re.IGNORECASE,
)


def is_facilitator(label: str) -> bool:
    """Whether a speaker's label says that they lead the conversation."""
    return bool(_FACILITATOR.search(label))


def speaker_warnings(
    speakers: Sequence[str | None], texts: Sequence[str], shown_as: Mapping[str, str]
) -> list[str]:
    """`shown_as` gives pseudonyms, if names are not to be printed."""
    present = dict.fromkeys(speakers)
    names = tuple(name for name in present if name is not None)
    if not names:
        return ["No speakers are named, so all the speech is scored as one unit."]
    warnings = []
    if len(names) == 1:
        warnings.append("Only one speaker is named. If several people spoke, their speech is scored as one.")
    if None in present:
        words = sum(
            len(text.split()) for speaker, text in zip(speakers, texts, strict=True) if speaker is None
        )
        warnings.append(f"Words without a speaker are scored as a unit of their own: {words:,}.")
    for name in filter(_UNKNOWN.fullmatch, names):
        warnings.append(f'"{shown_as.get(name, name)}" may be several people, or one who is named elsewhere.')
    if pairs := near_duplicates(tuple(sorted(names))):
        # The name with fewer turns is likelier to be the slip, so it is the one to rename.
        turns = Counter(speakers)
        shown = [
            [shown_as.get(name, name) for name in sorted(pair, key=lambda n: -turns[n])] for pair in pairs
        ]
        first, *others = (f'"{usual}" and "{slip}"' for usual, slip in shown)
        remedy = (
            "an alias" if shown_as else " ".join(f'--alias "{slip}={usual}"' for usual, slip in shown[:3])
        )
        more = f", as may {listed(others, 2)}" if others else ""
        warnings.append(f"{first} may be one person{more}. If so, give {remedy}.")
    return warnings


@lru_cache(maxsize=256)
def near_duplicates(names: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Pairs that differ in case, accents, order, an addition or a slip of the keys, but not in a number."""
    if len(names) <= MOST_COMPARED:
        return tuple(pair for pair in combinations(names, 2) if _alike(*pair))
    firsts: dict[tuple[str, ...], str] = {}
    pairs = ((firsts.setdefault(_words(name), name), name) for name in names)
    return tuple((first, name) for first, name in pairs if first != name)


@lru_cache(maxsize=4096)
def _alike(first: str, second: str) -> bool:
    one, other = _words(first), _words(second)
    # `Jo & Al` is two people.
    if not one or not other or (" & " in first) != (" & " in second):
        return False
    if one == other:
        return True
    differing = set(one) ^ set(other)
    # `Speaker 1` and `Speaker 2`, or `Grad C` and `Grad D`.
    if any(word.isdigit() for word in differing):
        return False
    if set(one) < set(other) or set(other) < set(one):
        return True
    if any(len(word) < 4 for word in differing) or differing in (
        {"interviewer", "interviewee"},
        {"male", "female"},
    ):
        return False
    return SequenceMatcher(None, " ".join(one), " ".join(other)).ratio() >= ALIKE


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    core = re.sub(r"\([^()\d]*\)|\|.*|['’]s \w+$", "", name[:200])
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", core.casefold()) if not unicodedata.combining(c)
    )
    return tuple(sorted(word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", letters)))
