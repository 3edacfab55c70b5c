"""Checking a rubric's regular expression before it is compiled."""

import re

#: What repeats may add to an expression. A pattern sees 80 words, so no sound one comes near.
MOST_GROWTH = 20_000
_ATOM = r"\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*\]|."
_REPEAT = r"(?P<plus>\+)|\{\s*(?P<least>\d[\d\s]{0,30})(?P<more>,[\d\s]*)?\}"
_SPACING = r"\s|\(\?#[^)]*\)"
_VERBOSE = re.compile(r"\(\?\w*x")


def checked_expression(expression: str) -> str:
    import regex

    if _written_out_length(expression) > MOST_GROWTH + 4 * len(expression):
        raise ValueError(
            f"{expression!r:.80} runs away: its repeats multiply to more than {MOST_GROWTH:,} characters. "
            "Lower their counts, or remove repeats within repeats"
        )
    try:
        regex.compile(expression)
    except (regex.error, RecursionError, OverflowError, MemoryError) as error:
        raise ValueError(f"{expression!r} is no regular expression ({error}); correct it") from None
    return expression


def _written_out_length(expression: str) -> int:
    """The `regex` library compiles a copy for each repeat that must match, and has no limit of its own."""
    spacing = _SPACING + (r"|#[^\n]*" if _VERBOSE.search(expression) else "")
    open_groups, last = [0], 0
    for token in re.finditer(rf"(?P<spacing>{spacing})|{_REPEAT}|{_ATOM}", expression, re.DOTALL):
        if token["spacing"]:
            continue
        if token["plus"] or token["least"]:
            copies = 2 if token["plus"] else int("".join(token["least"].split())) + bool(token["more"])
            open_groups[-1] += last * max(copies - 1, 0)
            last *= max(copies, 1)
        elif token[0] == "(":
            open_groups.append(0)
        else:
            last = open_groups.pop() if token[0] == ")" and len(open_groups) > 1 else len(token[0])
            open_groups[-1] += last
    return sum(open_groups)
