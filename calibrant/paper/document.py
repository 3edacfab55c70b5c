"""What a paper is made of, before it is Word or LaTeX, and how APA style writes its numbers and works."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.exhibit import Chart
from instrument.prose import with_and
from reliability.estimate import Estimate

Json = Mapping[str, Any]
Work = Mapping[str, str]
#: In prose, `[@key]` cites a work.
CITATION = re.compile(r"\[@([\w.-]+)\]")
UNDEFINED = "—"


class PaperTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str


class PaperFigure(NamedTuple):
    title: str
    chart: Chart


@dataclass
class Part:
    """What one result folder adds."""

    heading: str
    rubrics: Sequence[str]
    methods: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    tables: list[PaperTable] = field(default_factory=list)
    figures: list[PaperFigure] = field(default_factory=list)


class Block(NamedTuple):
    """A heading of `level` 1 or 2, a paragraph, or a table or figure with its `number`."""

    content: str | PaperTable | PaperFigure
    level: int = 0
    number: int = 0


def blocks_of(parts: Sequence[Part]) -> tuple[list[Block], dict[str, Work]]:
    """With the works that they cite, in the order of a reference list."""
    rubrics = {f"rubric{n}": s for n, s in enumerate(dict.fromkeys(s for p in parts for s in p.rubrics), 1)}
    opening = f"Analyses used Calibrant {version('calibrant')} [@calibrant]."
    if rubrics:
        named = with_and([f"{signature} [@{key}]" for key, signature in rubrics.items()])
        opening += (
            f" Texts were scored by {named}. A rubric is a fixed list of words and rules with their points, "
            "so the same text always gets the same score, and no language model takes part in scoring. "
            "Calibrant's built-in rubrics, and so any derived from them, were drafted by a language model "
            "and tuned partly on its labels."
        )
    blocks, tables, figures = [Block("Method", 1), Block(opening)], 0, 0
    for part in parts:
        blocks += [Block(part.heading, 2), *map(Block, part.methods)]
    blocks.append(Block("Results", 1))
    for part in parts:
        shown = [Block(table, number=n) for n, table in enumerate(part.tables, tables + 1)]
        shown += [Block(figure, number=n) for n, figure in enumerate(part.figures, figures + 1)]
        tables, figures = tables + len(part.tables), figures + len(part.figures)
        pointers = [f"{'Table' if isinstance(b.content, PaperTable) else 'Figure'} {b.number}" for b in shown]
        see = [f"See {with_and(pointers)}."] * bool(shown)
        blocks += [Block(part.heading, 2), Block(" ".join([*part.results, *see])), *shown]
    works = tomllib.loads(Path(__file__).with_name("works.toml").read_text(encoding="utf-8"))
    works["calibrant"] = _own_work(
        "Calibrant", f"Calibrant (Version {version('calibrant')})", "Computer software"
    )
    works |= {key: _own_work(s.partition("+")[0], s, "Scoring rubric") for key, s in rubrics.items()}
    cited = {
        key for block in blocks if isinstance(block.content, str) for key in CITATION.findall(block.content)
    }
    return blocks, {key: works[key] for key in sorted(cited, key=lambda key: works[key]["author"].lower())}


def _own_work(name: str, title: str, kind: str) -> Work:
    return {"entry": "misc", "author": name, "year": "n.d.", "title": title, "howpublished": kind}


def in_text(work: Work) -> str:
    names = [author.partition(",")[0] for author in work["author"].split(" and ")]
    return f"({names[0] + ' et al.' if len(names) > 2 else ' & '.join(names)}, {work['year']})"


def in_list(work: Work) -> tuple[str, str, str]:
    """The middle part is set in italics."""
    *others, last = work["author"].split(" and ")
    opening = f"{', '.join(others)}{', & ' * bool(others)}{last.rstrip('.')}. ({work['year']}). "
    if "journal" in work:
        issue = "".join(
            form.format(work[key]) for key, form in (("number", "({})"), ("pages", ", {}")) if key in work
        )
        return f"{opening}{work['title']}. ", f"{work['journal']}, {work['volume']}", f"{issue}."
    edition = f" ({work['edition']} ed.)" if "edition" in work else ""
    return opening, work["title"], f"{edition}. {work.get('publisher') or work['howpublished']}."


def number(value: float | None, digits: int = 2, *, bounded: bool = True) -> str:
    """A statistic that cannot exceed 1 has no leading zero."""
    if value is None:
        return UNDEFINED
    text = f"{value:z.{digits}f}".replace("-", "−")
    return re.sub(r"^(−?)0\.", r"\1.", text) if bounded else text


def interval(figure: Json | None, digits: int = 2, *, bounded: bool = True, times: float = 1) -> str:
    if not figure or figure["estimate"] is None:
        return UNDEFINED
    value, *ends = (
        number(v * times, digits, bounded=bounded) for v in (figure["estimate"], *(figure["ci"] or ()))
    )
    return f"{value} [{', '.join(ends)}]" if ends else value


def p_value(value: float | None) -> str:
    return "< .001" if value is not None and value < 0.001 else number(value, 3)


def estimate(figure: Json) -> Estimate:
    return Estimate(figure["estimate"], figure["ci"] and tuple(figure["ci"]), figure["se"], figure["reason"])
