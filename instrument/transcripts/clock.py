"""Times as transcripts write them."""

import re

#: `m:ss` or `h:mm:ss`, perhaps with a fraction.
CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
DAY = 86_400
_PARTS = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d{1,2})(?:[.,:](\d{1,9}))?")


def seconds(text: str, *, unpadded: bool = False) -> float | None:
    """The first time in the text. Where times are `unpadded`, `.50` is 50 milliseconds."""
    parts = _PARTS.search(text)
    if parts is None:
        return None
    hours, minutes, whole, fraction = parts.groups("0")
    fraction = fraction.zfill(3) if unpadded else fraction
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(whole)}.{fraction}")


def past_midnight(times: list[float | None]) -> list[float | None]:
    """Wall-clock times, made to run on when the clock returns to zero."""
    running: list[float | None] = []
    offset = latest = 0.0
    for time in times:
        if time is not None:
            offset += DAY if time + offset < latest - DAY / 2 else 0
            time = latest = time + offset
        running.append(time)
    return running
