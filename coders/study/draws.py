"""Random order from hashes, so that a seed gives the same draw for any row order, machine or NumPy."""

import hashlib
import json
from collections.abc import Iterable
from typing import TypeVar

Key = TypeVar("Key")
# No vowels, so that no id spells a word or reads as a number, and nothing that looks like 0 or 1.
_ID_LETTERS = "bcdfghjkmnpqrstvwxz23456789"
_ID_LENGTH = 10
_BITS = 64


def random_number(*context: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(context).encode()).digest()[: _BITS // 8])


def uniform(*context: object) -> float:
    return (random_number(*context) >> 11) / (1 << _BITS - 11)


def shuffled(keys: Iterable[Key], *context: object) -> list[Key]:
    """Keys are strings, or tuples of them. `context` holds the seed and says what the draw is for."""
    return sorted(keys, key=lambda key: random_number(*context, key))


def evenly_spaced(count: int, total: int, *context: object) -> set[int]:
    """`count` of `total` positions from a random start: each has the same chance, and none cluster."""
    start = random_number(*context) % total if total else 0
    return {(start + step * total) // count for step in range(count)}


def opaque_id(*context: object) -> str:
    number, base = random_number(*context), len(_ID_LETTERS)
    return "u" + "".join(_ID_LETTERS[number // base**place % base] for place in range(_ID_LENGTH))


def looks_opaque(text: str) -> bool:
    """Whether it could be one of `opaque_id`'s, give or take a slip of the finger."""
    return (
        text[:1] == "u"
        and abs(len(text) - 1 - _ID_LENGTH) <= 1
        and set(text[1:]) <= set(_ID_LETTERS)
        and (sum(map(str.isalpha, text)) > 3)
    )
