"""When two spellings are one name: the rule for conversations, speakers, groups and coders alike."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Generic, TypeVar

MEDIA_ENDING = re.compile(
    r"\.(3gp|aac|ac3|aif[cf]?|amr|asf|au|avi|caf|flac|flv|m2?ts|m4[abv]|mk[av]|mov|mp[234g]|mpeg|og[agv]|opus"
    r"|ts|w64|wav|webm|wm[av])",
    re.IGNORECASE,
)
# Only known endings, since `interview.2` and `interview.3` are two names.
_ENDINGS = re.compile(
    rf"(\.(txt|vtt|srt|sbv|docx|jsonl?|csv|tsv|md|xlsx)|{MEDIA_ENDING.pattern})+$", re.IGNORECASE
)
_POWER = re.compile(r"\d(\.\d+)?e\+\d\d")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LETTERS_OR_DIGITS = re.compile(r"[^\W\d_]+|\d+")

Named = TypeVar("Named")
#: A conversation's or text's name, then any speaker and segment.
Key = tuple[str, ...]


def tidy(name: str) -> str:
    """A name without the differences that nobody can see."""
    return " ".join((name if name.isascii() else unicodedata.normalize("NFC", name)).split())


def loose(name: str) -> str:
    """A name without letter case, the leading zeros that spreadsheets lose, or the `.0` that pandas adds.

    R writes the id 100000 as `1e+05`.
    """
    folded = tidy(name).casefold().replace("’", "'")
    digits = (
        f"{Decimal(folded):f}" if "e+" in folded and _POWER.fullmatch(folded) else folded.removesuffix(".0")
    )
    return digits.lstrip("0") or "0" if digits.isdecimal() else folded


def skeleton(name: str) -> tuple[str, ...]:
    """What is left of a name without accents, punctuation and leading zeros: `W-01/José` is `w1/Jose`."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    return tuple(part.lstrip("0") for part in _LETTERS_OR_DIGITS.findall(bare))


def one_spelling(spellings: Iterable[str]) -> dict[str, str]:
    """Each spelling's usual form: of those that are loosely equal, the longest, then the first in order."""
    forms = {name: loose(name) for name in spellings}
    chosen: dict[str, str] = {}
    for name, form in forms.items():
        if (other := chosen.setdefault(form, name)) != name:
            chosen[form] = min(name, other, key=lambda one: (-len(one), one.isupper(), one))
    return {name: chosen[form] for name, form in forms.items()}


def bare(name: str) -> str:
    """A loose name without file endings: `Talk.wav.json` is `talk`."""
    return loose(_ENDINGS.sub("", tidy(name)))


_FORMS: tuple[Callable[[Key], Key], ...] = (
    lambda key: tuple(map(tidy, key)),
    lambda key: tuple(map(loose, key)),
    lambda key: (bare(key[0]), *map(loose, key[1:])),
)


class Lookup(Generic[Named]):
    """A name matches as written; failing that, loosely; and failing that, without its file ending."""

    def __init__(self, entries: Iterable[tuple[Key, Named]]) -> None:
        self._entries = list(entries)
        self._by_form: dict[int, Mapping[Key, list[Named]]] = {}

    def find(self, *key: str) -> list[Named]:
        """More than one means that the name is ambiguous."""
        for strictness, form in enumerate(_FORMS):
            if matches := self._index(strictness).get(form(key)):
                return list(dict.fromkeys(matches))
        return []

    def only(self, *key: str) -> Named | None:
        matches = self.find(*key)
        return matches[0] if len(matches) == 1 else None

    def _index(self, strictness: int) -> Mapping[Key, list[Named]]:
        if strictness not in self._by_form:
            index = self._by_form[strictness] = defaultdict(list)
            for key, named in self._entries:
                index[_FORMS[strictness](key)].append(named)
        return self._by_form[strictness]


def name_lookup(names: Iterable[str]) -> Lookup[str]:
    return Lookup(((name,), name) for name in names)
