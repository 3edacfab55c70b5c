"""Counts and lists of names, as messages word them."""

from collections.abc import Iterable, Sequence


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
