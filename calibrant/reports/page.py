"""A report: one self-contained page, with its figures and tables."""

import html
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from calibrant import formatting
from instrument.files.csv_output import csv_bytes
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import write_file
from instrument.prose import counted

if TYPE_CHECKING:
    import pandas as pd

    from calibrant.reports.figures import Figure

PAGE_FILE, SHAREABLE_FILE = "report.html", "report-shareable.html"
#: A report's two pages mostly show the same figures, which are slow to draw.
_DRAWN: "WeakKeyDictionary[Figure, Markup]" = WeakKeyDictionary()
FIGURE_FORMATS = ("svg", "pdf", "png")
#: The places just before a character that would be markup there.
_MARKDOWN = regex.compile(r"(?=[\\`*|~$#]|\][(\[:])|(?<![^\W_])(?=_)|^ ?\K(?=[-+=])|^ ?\d+\K(?=[.)](?: |$))")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`figures` are matplotlib figures and `tables` pandas frames, by name.

    A report that goes in a folder has `shareable_html` too, without participants' words or anyone's name.
    """

    html: str
    figures: Mapping[str, "Figure"] = field(default_factory=dict)
    tables: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)
    shareable_html: str | None = None

    @recording_inputs()
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the page."""
        write_file(Path(path), self.html, force=force)

    @recording_inputs()
    def save_figure(self, name: str, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write one figure as SVG, PDF or PNG, going by the extension."""
        from calibrant.reports.figures import figure_bytes

        kind = Path(path).suffix.lower().lstrip(".")
        if name not in self.figures:
            raise InputError(
                f"This report has no figure {name!r}. It has: {', '.join(self.figures) or 'none'}."
            )
        if kind not in FIGURE_FORMATS:
            raise InputError(
                f"{path}: a figure cannot be saved as {kind!r}. End the name in .svg, .pdf or .png."
            )
        write_file(Path(path), figure_bytes(self.figures[name], kind), force=force)

    def files(self) -> dict[str, str | bytes]:
        """The pages, and each table as CSV, by the names that they have in an output folder."""
        files: dict[str, str | bytes] = {PAGE_FILE: self.html}
        if self.shareable_html:
            files[SHAREABLE_FILE] = self.shareable_html
        for name, table in self.tables.items():
            cells = table.astype(object).where(table.notna(), None)
            files[f"{name}.csv"] = csv_bytes(list(map(str, table.columns)), cells.itertuples(index=False))
        return files

    def __repr__(self) -> str:
        return f"<Report with figures {list(self.figures)} and tables {list(self.tables)}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:40em;border:0"></iframe>'
        )


def render(template: str, *, shareable: bool = False, **context: Any) -> str:
    """Fill a template from `templates/`. Every value is escaped, so users' text stays text."""
    return (
        _environment(markdown=template.endswith(".md"))
        .get_template(template)
        .render(shareable=shareable, **context)
    )


def highlight(text: str, spans: Iterable[tuple[int, int, str, str]]) -> Markup:
    """Mark spans of a text, each given as start, end, CSS class and tooltip. They may overlap."""
    spans = sorted(spans)
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    parts, waiting, open_spans = [], 0, list[tuple[int, int, str, str]]()
    for start, end in pairwise(edges):
        while waiting < len(spans) and spans[waiting][0] <= start:
            open_spans.append(spans[waiting])
            waiting += 1
        open_spans = [span for span in open_spans if span[1] > start]
        if open_spans:
            classes = " ".join(dict.fromkeys(span[2] for span in open_spans))
            tooltip = "\n".join(dict.fromkeys(span[3] for span in open_spans))
            parts.append(
                Markup('<mark class="{}" title="{}">{}</mark>').format(classes, tooltip, text[start:end])
            )
        else:
            parts.append(escape(text[start:end]))
    return Markup().join(parts)


def _markdown_text(value: object) -> str:
    """On one line, with nothing that Markdown reads as a tag, link, table cell, emphasis or heading."""
    if isinstance(value, Markup):
        return value
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(value))
    return _MARKDOWN.sub(r"\\", html.escape(text, quote=False))


def _inline_svg(figure: "Figure") -> Markup:
    from calibrant.reports.figures import svg

    if figure not in _DRAWN:
        _DRAWN[figure] = Markup(svg(figure))
    return _DRAWN[figure]


@cache
def _environment(*, markdown: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("calibrant.reports"),
        autoescape=not markdown,
        finalize=_markdown_text if markdown else None,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": formatting.number,
        "percent": formatting.percent,
        "estimate": formatting.estimate,
        "percent_estimate": formatting.percent_estimate,
        "counted": counted,
        "label": formatting.label,
        "p_value": formatting.p_value,
        "clock": formatting.clock,
        "highlight": highlight,
        "svg": _inline_svg,
    }
    environment.globals["calibrant_version"] = version("calibrant")
    return environment
