"""Phrase templates: `(either|or)`, `[optional]` and `{list}` stand for many literal phrases."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

MOST_PHRASES_PER_TEMPLATE = 20_000
DEEPEST_NESTING = 20
_PART = re.compile(r"\{[^{}]*\}|[()\[\]|{}]|[^()\[\]|{}]+")
_CLOSER = {"(": ")", "[": "]"}
_HAS_WORD = re.compile(r"[^\W_]")


class TemplateError(ValueError):
    pass


class Expander:
    """Expands templates against one rubric's lists, each template once."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._expanded: dict[str, list[str]] = {}

    def phrases(self, templates: Iterable[str]) -> list[str]:
        """The distinct phrases, sorted, in lower case and with single spaces."""
        distinct: set[str] = set()
        for template in templates:
            try:
                phrases = {" ".join(phrase.split()) for phrase in self._expand(template, 0)}
                if not all(map(_HAS_WORD.search, phrases)):
                    raise TemplateError("it can stand for no word at all; give it a part that is required")
            except TemplateError as error:
                raise TemplateError(f"phrase {template!r}: {error}") from None
            distinct |= phrases
        return sorted(distinct)

    def _expand(self, template: str, depth: int) -> list[str]:
        if template not in self._expanded:
            if "*" in template:
                raise TemplateError("there are no wildcards; spell the endings out, as in thank[s|ed|ful]")
            parts = iter(_PART.findall(template.lower().replace("’", "'")))
            self._expanded[template] = self._alternatives(parts, None, depth)
        return self._expanded[template]

    def _alternatives(self, parts: Iterator[str], closer: str | None, depth: int) -> list[str]:
        if depth > DEEPEST_NESTING:
            raise TemplateError("brackets or lists are nested too deeply; does a list include itself?")
        finished: list[str] = []
        current = [""]
        for part in parts:
            if part == closer:
                return finished + current
            if part == "|":
                finished, current = finished + current, [""]
                continue
            endings = self._endings(part, parts, depth)
            if len(finished) + len(current) * len(endings) > MOST_PHRASES_PER_TEMPLATE:
                raise TemplateError(
                    f"it stands for over {MOST_PHRASES_PER_TEMPLATE:,} phrases; split it, or use `then`"
                )
            current = [start + ending for start in current for ending in endings]
        if closer:
            raise TemplateError(f"a bracket is never closed; add {closer!r}")
        return finished + current

    def _endings(self, part: str, parts: Iterator[str], depth: int) -> list[str]:
        if part in _CLOSER:
            inner = self._alternatives(parts, _CLOSER[part], depth + 1)
            return [*inner, ""] if part == "[" else inner
        if part in ")]{}":
            raise TemplateError(f"{part!r} has no partner; remove it or add the other bracket")
        if not part.startswith("{"):
            return [part]
        name = part[1:-1].strip()
        if name not in self._lists:
            raise TemplateError(f"there is no list {name!r}; add it under [lists]")
        return [phrase for entry in self._lists[name] for phrase in self._expand(entry, depth + 1)]
