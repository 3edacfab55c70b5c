"""Counts and lists of names, as messages word them."""

from collections.abc import Iterable, Sequence
from typing import Self


class Caution(str):
    """A warning that bears on the figures, so that a shareable report keeps it. `names` fill its `{}`."""

    without_names: str

    def __new__(cls, text: str, names: Iterable[str] = ()) -> Self:
        names = list(dict.fromkeys(names))
        caution = super().__new__(cls, text.replace("{}", listed_in_quotes(names), 1) if names else text)
        caution.without_names = text.replace("{}", f"{len(names):,} (not named here)", 1) if names else text
        return caution

    def reworded(self, text: str) -> Self:
        caution = type(self)(text)
        caution.without_names = self.without_names
        return caution


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 unit`, `1,322 units`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """`a, b and 3 more`."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def listed_in_quotes(names: Iterable[str]) -> str:
    """Each name once. Quotation marks show stray spaces, and commas within a name."""
    return listed([f'"{name}"' for name in dict.fromkeys(names)], most=5)
