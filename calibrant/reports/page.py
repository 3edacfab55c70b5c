"""A report: one self-contained page, with its figures and tables."""

import html
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from calibrant import formatting
from calibrant.exhibit import Cell, Chart, Confusion, Span, Table
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import write_file
from instrument.prose import counted

if TYPE_CHECKING:
    import pandas as pd

    from calibrant.reports.drawing import Figure

PAGE_FILE, SHAREABLE_FILE = "report.html", "report-shareable.html"
#: Data under the column names that programs rely on.
Sheet: TypeAlias = "Table | pd.DataFrame"
#: A report's two pages mostly show the same charts, which are slow to draw.
_SVG: WeakKeyDictionary[Chart, Markup] = WeakKeyDictionary()
TONES = {
    **dict.fromkeys(("met", "provisionally met", "supported", "survives", "raw only", "passed"), "good"),
    **dict.fromkeys(("inconclusive", "weak", "may be length", "groups only"), "caution"),
    **dict.fromkeys(("not passed", "retrain", "unreachable"), "caution"),
    **dict.fromkeys(
        ("not met", "coders too unreliable to judge", "not supported", "contradicted", "fails"), "bad"
    ),
}
FIGURE_FORMATS = ("svg", "pdf", "png")
#: The places just before a character that would be markup there.
_MARKDOWN = regex.compile(r"(?=[\\`*|~$#]|\][(\[:])|(?<![^\W_])(?=_)|^ ?\K(?=[-+=])|^ ?\d+\K(?=[.)](?: |$))")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A page, with its `figures` and `tables`.

    A report that goes in a folder has `shareable_html` too, without participants' words or anyone's name,
    and the folder's other `files`.
    """

    html: str
    shareable_html: str | None = None
    charts: Mapping[str, Chart] = field(default_factory=dict)
    sheets: Mapping[str, Sheet] = field(default_factory=dict)
    files: Mapping[str, "str | Sheet"] = field(default_factory=dict)

    @cached_property
    def figures(self) -> Mapping[str, "Figure"]:
        """Matplotlib figures, by name."""
        from calibrant.reports.drawing import drawn

        return {name: drawn(chart) for name, chart in self.charts.items()}

    @cached_property
    def tables(self) -> Mapping[str, "pd.DataFrame"]:
        """Pandas frames, by name."""
        return {name: s.to_frame() if isinstance(s, Table) else s for name, s in self.sheets.items()}

    @recording_inputs()
    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the page."""
        write_file(Path(path), self.html, force=force)

    @recording_inputs()
    def save_figure(self, name: str, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write one figure as SVG, PDF or PNG, going by the extension."""
        from calibrant.reports.drawing import figure_bytes

        kind = Path(path).suffix.lower().lstrip(".")
        if name not in self.charts:
            raise InputError(
                f"This report has no figure {name!r}. It has: {', '.join(self.charts) or 'none'}."
            )
        if kind not in FIGURE_FORMATS:
            raise InputError(
                f"{path}: a figure cannot be saved as {kind!r}. End the name in .svg, .pdf or .png."
            )
        write_file(Path(path), figure_bytes(self.figures[name], kind), force=force)

    def __repr__(self) -> str:
        return f"<Report with figures {list(self.charts)} and tables {list(self.sheets)}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:40em;border:0"></iframe>'
        )


def render(template: str, result: object, *, shareable: bool = False, **context: Any) -> str:
    """Fill a template from `templates/`. Every value is escaped, so users' text stays text.

    The template has the module of the same name as `exhibits`, and shows one by `{{ exhibit }}`.
    """
    name, _, kind = template.partition(".")
    context |= {
        "result": result,
        "shareable": shareable,
        "exhibits": import_module(f"calibrant.reports.{name}"),
    }
    return _environment(markdown=kind == "md").get_template(template).render(context)


def highlight(text: str, spans: Iterable[Span]) -> Markup:
    """Mark spans of a text, each given as start, end, CSS class and tooltip. They may overlap."""
    spans = sorted(spans)
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    parts, waiting, open_spans = [], 0, list[Span]()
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


def _in_sentence(cell: Cell) -> str:
    """As in a table, so that a missing interval is said."""
    return f"{cell.text} {cell.interval}".strip()


def _markdown_text(value: object) -> str:
    """On one line, with nothing that Markdown reads as a tag, link, table cell, emphasis or heading."""
    if isinstance(value, Markup):
        return value
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(value))
    return _MARKDOWN.sub(r"\\", html.escape(text, quote=False))


def as_html(value: object) -> object:
    """An exhibit as HTML, and anything else as it is."""
    if not isinstance(value, Table | Chart):
        return value
    macros: Any = _environment(markdown=False).get_template("macros.html").module
    if isinstance(value, Table):
        return macros.table(value, *value.shown(), isinstance(value, Confusion)) if value else ""
    from calibrant.reports.drawing import drawn, svg

    if value not in _SVG:
        _SVG[value] = Markup(svg(drawn(value)))
    return macros.chart(_SVG[value], value.caption)


@cache
def _environment(*, markdown: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("calibrant.reports"),
        autoescape=not markdown,
        finalize=_markdown_text if markdown else as_html,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": formatting.number,
        "percent": formatting.percent,
        "estimate": lambda value, digits=2: _in_sentence(Cell(value, digits=digits)),
        "percent_estimate": lambda value, digits=0: _in_sentence(Cell(value, "share", digits)),
        "counted": counted,
        "label": formatting.label,
        "clock": formatting.clock,
        "highlight": highlight,
        "tone": lambda verdict: TONES.get(verdict, "neutral"),
    }
    environment.globals["calibrant_version"] = version("calibrant")
    return environment
