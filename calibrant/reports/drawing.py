"""Charts drawn in one look, and files whose bytes depend only on what is drawn."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure as MatplotlibFigure

from calibrant.exhibit import Chart
from calibrant.reports.plots import GREY, INK, PALE

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # users' names may hold dollar signs
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "grid.color": PALE,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "calibrant",
}


class Figure(MatplotlibFigure):
    """A matplotlib figure that shows itself in Jupyter without pyplot."""

    def _repr_svg_(self) -> str:
        return svg(self)

    def _repr_html_(self) -> None:
        return None


def drawn(chart: Chart) -> Figure:
    """In the house style, whatever the user's matplotlib settings."""
    with _house_style():
        figure = Figure(layout="constrained")
        chart.draw(figure)
    return figure


@contextmanager
def _house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser, not matplotlib, picks the font for scripts that DejaVu lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def svg(figure: Figure) -> str:
    """An `<svg>` element."""
    text = io.StringIO()
    with _house_style():
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    element = text.getvalue()[text.getvalue().index("<svg") :]
    # Its one style rule would apply to the whole page; the page's own style sheet has it for figures.
    return re.sub(r"<style.*?</style>", "", element, count=1, flags=re.DOTALL)


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """A file's content, with no date in it."""
    content = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with _house_style():
        figure.savefig(content, format=kind, dpi=300, metadata=undated)
    return content.getvalue()
