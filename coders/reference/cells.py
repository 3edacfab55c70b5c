"""What one cell says: a code, no code, or something that a person must settle."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from coders.reference.names import squashed
from coders.reference.scale import Scale
from instrument.files.grid import SuspectCell
from instrument.files.numbers import is_missing, parse_number
from instrument.names import tidy


class NoCode(Enum):
    MISSING = auto()
    CANNOT_RATE = auto()


#: A code, no code, or a problem in words.
Reading = float | NoCode | str

_NUMBER = r"[-+−]?\d+(?:[.,]\d+)?"
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]+)?")
_LABEL = r"[^\W\d_].*?"
_NUMBER_FIRST = re.compile(rf"\(?(?P<code>{_NUMBER})(?:\s*[-–—:=.,)(]\s*|\s+)(?P<label>{_LABEL})\)?")
_LABEL_FIRST = re.compile(rf"(?P<label>{_LABEL})\s*(?:[(\[]|[-–—:=]\s|=)\s*(?P<code>{_NUMBER})[)\]]?")
#: A number as Label Studio's CSV holds it, or with Excel's mark for text or the word "level" before it.
_WRAPPED = re.compile(rf'\[\{{"(?:rating|number)":\s*({_NUMBER})\}}\]|(?:\'|[Ll]evel ?)({_NUMBER})')
_HEDGE = re.compile(
    r"\?|^(?:or|to|and|maybe|perhaps|probably|ish|unsure|not sure)\b"
    r"|\b(?:or|maybe) \d|[,;] ?\d+\b\W+\w|[/|] ?\d",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}\b.*|\d\d?[-. ]+{_MONTH}\.?(?:[- ]\d+)?|{_MONTH}[- ]\d+",
    re.IGNORECASE,
)
_CANNOT_RATE = frozenset(
    f"{cannot}{rate}"
    for cannot in ("cannot", "cant", "couldnot", "unableto")
    for rate in ("rate", "code", "judge", "tell", "berated", "becoded")
) | {"unrateable", "unratable", "uncodable", "uncodeable", "notrateable", "notratable", "notcodable"}
#: Besides the usual ones. ReCal's is `#`. A dash is not among them, since some coders mean 0 by it.
_GAPS = frozenset({"#", "n.a.", "n.a", "missing", "not rated", "not coded", "not applicable"})


YES_OR_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}


def yes_or_no(text: str) -> bool | None:
    """A box that is ticked or not."""
    answer = (YES_OR_NO | {"": 0.0, "x": 1.0}).get(text.strip().casefold(), parse_number(text))
    return bool(answer) if answer in (0, 1) else None


@dataclass(frozen=True)
class CellRules:
    """`labels` gives the code for some words, by their squashed form."""

    labels: Mapping[str, float] = field(default_factory=dict)
    missing: tuple[str, ...] = ()

    def read(self, cell: str) -> Reading:
        if isinstance(cell, SuspectCell):
            return f'"{cell}" {cell.problem}'
        if not self.missing and _PLAIN.fullmatch(cell):
            return float(cell) + 0.0
        text = tidy(cell)
        if self._is_declared_missing(text):
            return NoCode.MISSING
        if (number := parse_number(text)) is not None:
            return number + 0.0
        if (code := self.labels.get(squashed(text) or text)) is not None and not _HEDGE.search(text):
            return code
        if is_missing(text) or text.casefold() in _GAPS:
            return NoCode.MISSING
        if squashed(text) in _CANNOT_RATE:
            return NoCode.CANNOT_RATE
        if _DATE.fullmatch(text):
            return (
                f'"{text}" is a date. A spreadsheet may have made it from a code such as 2-3. '
                "Enter one number there."
            )
        if wrapped := _WRAPPED.fullmatch(text):
            return self.read(wrapped[1] or wrapped[2])
        match = _NUMBER_FIRST.fullmatch(text) or _LABEL_FIRST.fullmatch(text)
        if match and not _HEDGE.search(match["label"]):
            return self._labelled(text, match["code"], match["label"])
        return _unknown(text)

    def _labelled(self, text: str, code: str, label: str) -> Reading:
        if squashed(label) in _CANNOT_RATE:
            return NoCode.CANNOT_RATE
        if self._is_declared_missing(label):
            return NoCode.MISSING
        number = self.read(code)
        # In "3 - Consistent: asks and follows up", the level's name is what comes before the colon.
        named = self.labels.get(
            squashed(label), self.labels.get(squashed(re.split(r"[:(]| [-–—] ", label)[0]))
        )
        if isinstance(number, float) and named is not None and named != number:
            return (
                f'"{text}" says {number:g}, but "{label}" is the name of code {named:g}. Correct the cell. '
                f'If the coders had another codebook, give --scale LO..HI or --label "{label}={number:g}".'
            )
        return number

    def _is_declared_missing(self, text: str) -> bool:
        number = parse_number(text) if self.missing else None
        return any(
            text.casefold() == code.strip().casefold()
            or (number is not None and number == parse_number(code))
            for code in self.missing
        )


def codebook_labels(levels: Sequence[str], anchors: Iterable[str], scale: Scale) -> dict[str, float]:
    """The code for each level's name and anchor. They say nothing of a scale with other points."""
    if scale.yes_no and len(levels) > 2:
        return {word: scale.smallest + answer for word, answer in YES_OR_NO.items()}
    if scale.nominal or scale.span != len(levels) - 1:
        return {}
    named = (pair for texts in (anchors, levels) for pair in enumerate(texts))
    return {squashed(text): scale.to_code(level) for level, text in named if squashed(text)}


def _unknown(text: str) -> str:
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    if any(map(str.isdigit, text)) or "?" in text:
        return f'"{shown}" is not one code. Enter a single number, or leave the cell blank.'
    return (
        f'"{shown}" is neither a number nor a known label. Give its code with --label "{shown}=CODE", '
        f'or declare it missing with --missing "{shown}". If it means "cannot rate", write that.'
    )
