"""One look for all figures, and SVG whose bytes depend only on what is drawn."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure as MatplotlibFigure

# Okabe and Ito's colours, which stay apart for colour-blind readers and in grey print.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1d2733", "#6b7785", "#d9dee4"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK, GREY)
PAGE_WIDTH = 7.2  # inches

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # users' names may hold dollar signs
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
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


def new_figure(width: float = PAGE_WIDTH, height: float = 3.0) -> Figure:
    """Call it from a function decorated with `styled`."""
    return Figure(figsize=(width, height), layout="constrained")


def styled(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """Draw in the house style, whatever the user's matplotlib settings."""

    @wraps(draw)
    def draw_styled(*arguments: Any, **options: Any) -> Figure:
        with house_style():
            return draw(*arguments, **options)

    return draw_styled


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser, not matplotlib, picks the font for scripts that DejaVu lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def svg(figure: Figure) -> str:
    """An `<svg>` element."""
    text = io.StringIO()
    with house_style():
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    element = text.getvalue()[text.getvalue().index("<svg") :]
    # Its one style rule would apply to the whole page; the page's own style sheet has it for figures.
    return re.sub(r"<style.*?</style>", "", element, count=1, flags=re.DOTALL)


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """A file's content, with no date in it."""
    content = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with house_style():
        figure.savefig(content, format=kind, dpi=300, metadata=undated)
    return content.getvalue()
