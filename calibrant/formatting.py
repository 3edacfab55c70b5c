"""Numbers in words, the same in the terminal and in reports."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reliability.estimate import Estimate

UNDEFINED = "undefined"


def number(value: float | None, digits: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{value:z,.{digits}f}"


def percent(share: float | None, digits: int = 0) -> str:
    return UNDEFINED if share is None or not math.isfinite(share) else f"{share:z.{digits}%}"


def estimate(value: "Estimate", digits: int = 2) -> str:
    """`0.71 [0.62, 0.78]`."""
    if value.estimate is None or value.ci is None:
        return number(value.estimate, digits)
    low, high = value.ci
    return f"{number(value.estimate, digits)} [{number(low, digits)}, {number(high, digits)}]"


def label(name: str) -> str:
    """`perspective_taking` as `Perspective taking`."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def clock(seconds: float) -> str:
    """`4:05`, or `1:04:05` from an hour on."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p, 3)
