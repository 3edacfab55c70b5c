"""How well the built-in rubrics agree with people's labels on public corpora."""

import hashlib

SET_ASIDE_PERCENT = 40


def is_set_aside(group_id: str) -> bool:
    """The same groups on every machine. Nobody who writes a rubric reads these."""
    return int(hashlib.sha256(group_id.encode("utf-8")).hexdigest(), 16) % 100 < SET_ASIDE_PERCENT
