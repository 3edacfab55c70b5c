"""Numbers as people and spreadsheets write them."""

import math
import re

_MISSING = frozenset({"", ".", "na", "n/a", "#n/a", "#null!", "nan", "null", "<na>"})
_SIGNS = str.maketrans("−–‒－．，", "----.,")
_PLAIN = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[,.'’ \xa0\u202f\u2009])\d{3}((?P=mark)\d{3})*)"
    r"((?!(?P=mark))[.,](?P<fraction>\d+))?"
)
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def parse_number(text: str) -> float | None:
    """A finite number, or None. A lone comma is a decimal comma."""
    text = text.strip().translate(_SIGNS)
    if _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
    elif grouped := _GROUPED.fullmatch(text):
        value = float(f"{grouped['whole'].replace(grouped['mark'], '')}.{grouped['fraction'] or 0}")
    else:
        return None
    return value if math.isfinite(value) else None


def number_problem(text: str) -> str | None:
    """Why a number could be read in two ways, for columns whose values may reach the thousands."""
    text = text.strip().translate(_SIGNS)
    if not _AMBIGUOUS.fullmatch(text):
        return None
    return f'"{text}" could mean {text.replace(",", "")} or {text.replace(",", ".")}. Write one of those.'


def is_missing(text: str) -> bool:
    """Whether a cell that should hold a number says that it has none. `None` may name a level, so is not."""
    return text.strip().casefold() in _MISSING
