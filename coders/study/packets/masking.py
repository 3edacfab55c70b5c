"""Hiding speakers' names where they are spoken, without taking ordinary words from the coder."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache
from importlib.resources import files
from itertools import pairwise
from string import ascii_uppercase

import regex

from coders.reference.names import tokens
from coders.study.model import Passage
from coders.study.store import Study

#: For someone who does not speak in the passage, or a name that two of its speakers share.
SOMEONE = "name"
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "his", "our", "their"})
#: "Will you" and "Hope so" begin a sentence with no name.
PRONOUNS = frozenset({"i", "you", "he", "she", "it", "we", "they", "that", "this", "there"})
AFTER_A_VERB = DETERMINERS | PRONOUNS | {"so", "not"}
#: Apostrophes join `O'Neill` and `don't`, but not the endings of `Ana's` or `Ana'll`.
_WORD = regex.compile(r"[\p{L}\p{M}\d]+(?:['’](?!(?:s|d|ll|ve|re)\b)[\p{L}\p{M}]+)*", regex.IGNORECASE)
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.?!…:\"“\n–—])[\s'‘(]*$")
_AFTER_NOUN = regex.compile(rf"\b(?i:{'|'.join(sorted(DETERMINERS))}) (?=(\p{{Ll}}+)\b)")


def labels_in(passage: Passage, *, names: bool = False) -> dict[str | None, str]:
    """What each speaker is called in a packet. Labels such as `P07_control` would give too much away."""
    named = enumerate(dict.fromkeys(speaker for speaker, _ in passage.turns if speaker is not None))
    labels: dict[str | None, str] = {name: name if names else f"Speaker {_letters(at)}" for at, name in named}
    return {None: "Text" if passage.is_text else "Unlabelled speech", **labels}


class Masks:
    """Makes each passage's mask. Only the sample has a say, so that a mask tells nothing of the gold."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.texts = {text.id: text for text in (*study.texts, *(gold.text for gold in study.gold))}
        labels = {label for text in study.texts for label in text.speakers} | study.known_as.keys()
        self.everyone = {word for label in labels for word in _name_words(label)}
        speech = (said for text in study.texts for part in text.parts for _, said in part.turns)
        # "The project" shows that Project Manager is called by no name.
        nouns = {noun for said in speech for noun in _AFTER_NOUN.findall(said)} if self.everyone else set()
        self.ordinary = _listed_words()["also words"] | nouns

    def of(self, passage: Passage) -> "Mask":
        gold = next((gold for gold in self.study.gold if gold.text.id == passage.text_id), None)
        known_as = {**self.study.known_as, **(gold.known_as if gold else {})}
        speakers, labels = self.texts[passage.text_id].speakers, labels_in(passage)
        called = {name: name for name in speakers} | {a: b for a, b in known_as.items() if b in speakers}
        meant = defaultdict(set)
        for label, speaker in called.items():
            for word in _name_words(label):
                meant[word].add(labels.get(speaker, SOMEONE))
        # An absent person's name that is also a word is more likely the word.
        absent = self.everyone.union(*map(_name_words, known_as)) - self.ordinary
        own = {
            word: candidates.pop() if len(candidates) == 1 else SOMEONE for word, candidates in meant.items()
        }
        return Mask(dict.fromkeys(absent, SOMEONE) | own, self.ordinary)


class Mask:
    """Puts `[Speaker A]` or `[name]` for each name in a text."""

    def __init__(self, stand_ins: Mapping[str, str], ordinary: Set[str]) -> None:
        self.stand_ins, self.ordinary = stand_ins, ordinary

    def __call__(self, text: str) -> str:
        spans: list[tuple[int, int, str]] = []
        for start, end, label in self._names(text):
            # "Ana María Ruiz" is one person.
            follows = spans and text[spans[-1][1] : start] in (" ", "-")
            if follows and len({spans[-1][2], label} - {SOMEONE}) < 2:
                start, _, first = spans.pop()
                label = label if first == SOMEONE else first
            spans.append((start, end, label))
        ends = [0, *(end for _, end, _ in spans)]
        pieces = (
            f"{text[since:start]}[{label}]" for since, (start, _, label) in zip(ends, spans, strict=False)
        )
        return "".join(pieces) + text[ends[-1] :]

    def _names(self, text: str) -> Iterator[tuple[int, int, str]]:
        words = list(_WORD.finditer(text)) if self.stand_ins else []
        keys = ["", *(_key(word[0]) for word in words), ""]
        for at, word in enumerate(words):
            if keys[at + 1] in self.stand_ins and self._is_name(text, *word.span(), keys[at : at + 3]):
                yield *word.span(), self.stand_ins[keys[at + 1]]

    def _is_name(self, text: str, start: int, end: int, around: Sequence[str]) -> bool:
        previous, word, following = around
        if word not in self.ordinary:
            return True
        before, after = text[max(0, start - 4) : start], text[end : end + 1]
        if previous in DETERMINERS and before[-2:-1].isalpha():
            return False
        if text[start].islower():
            beside_a_name = any(w in self.stand_ins and w not in self.ordinary for w in (previous, following))
            return beside_a_name or (before.endswith(", ") and after in ",.?!")
        return not (following in AFTER_A_VERB and after == " " and _SENTENCE_START.search(text, 0, start))


def _letters(number: int) -> str:
    """A to Z, then AA."""
    higher, last = divmod(number, len(ascii_uppercase))
    return (_letters(higher - 1) if higher else "") + ascii_uppercase[last]


def _name_words(label: str) -> set[str]:
    """Of `Dr Ana McLeod's iPad`: ana, mcleod and leod. In `Ida_control`, the capital tells the name."""
    label = label.partition("@")[0]
    whole = _WORD.findall(label)
    parts = [*whole, *(part for word in whole if word.isalnum() for part in tokens(word))]
    parts += [part.rstrip("0123456789") for part in parts]
    words = {_key(part) for part in parts if label.islower() or not part.islower()}
    return {word for word in words if len(word) > 1 and not word.isdigit()} - _listed_words()["no names"]


@cache
def _key(word: str) -> str:
    """`José`, `JOSE` and `jose` are one name, as are `O'Neill` and `O’Neill`."""
    return regex.sub(r"[\p{M}'’]", "", unicodedata.normalize("NFKD", word.casefold()))


@cache
def _listed_words() -> dict[str, frozenset[str]]:
    text = regex.sub(r"(?m)^#.*$", "", files(__package__).joinpath("name_words.txt").read_text("utf-8"))
    parts = regex.split(r"(?m)^\[(.+)\]$", text)[1:]
    return {name: frozenset(body.split()) for name, body in list(pairwise(parts))[::2]}
