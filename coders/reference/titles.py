"""Coders and indicators that stand only in the name of a file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from coders.reference.layout import Layout
from coders.reference.names import CODER_WORDS, take_name, tokens
from coders.reference.options import Settings
from coders.reference.sheets import Sheet

_EDGE = r"(?<![^\W_])(?:{})(?![^\W_])"
#: Parts of a name that tell two files of one coder apart: dates, versions and batches.
_NOT_A_CODER = re.compile(
    _EDGE.format(
        r"\d{4}[-_.]?\d\d[-_.]?\d\d|\d\d?[-_.]\d\d?[-_.]\d{4}"
        r"|(?:final|v|version|copy of|copy|kopie|corrected|revised|updated|fixed|new|old|done|completed?)\d*"
        r"|(?:batch|round|wave|part|week)[-_ ]?\d+"
    )
    + r"|\(\d+\)",
    re.IGNORECASE,
)


def with_titles(layouts: Sequence[Layout], settings: Settings) -> list[Layout]:
    """Give a coder and an indicator to each column of codes that no header or other column gives one."""
    sheets = [layout.sheet for layout in layouts]
    tabs = Counter(sheet.stem for sheet in sheets)
    stems = _distinctive([sheet.stem for sheet in sheets], settings)
    by_file = len(set(stems.values())) > 1
    titled = []
    for layout in layouts:
        sheet, codes = layout.sheet, list(layout.codes)
        several_tabs = tabs[sheet.stem] > 1
        needs_coder = "coder" not in layout.roles and any(column.coder is None for column in codes)
        if "indicator" not in layout.roles and codes[0].indicator is None:
            tab_is_free = several_tabs and (by_file or not needs_coder)
            indicator = _indicator(layout, settings, tab_is_free=tab_is_free)
            codes = [replace(column, indicator=indicator) for column in codes]
        if needs_coder:
            tab = _words(sheet.tab, settings) if several_tabs and not by_file else []
            coder = " ".join(tab) or stems[sheet.stem] or "coder"
            codes = [replace(column, coder=column.coder or coder) for column in codes]
        titled.append(replace(layout, codes=codes))
    return titled


def lacks_coder(layout: Layout) -> bool:
    return "coder" not in layout.roles and all(column.coder is None for column in layout.codes)


def lacks_indicator(layout: Layout) -> bool:
    return "indicator" not in layout.roles and all(column.indicator is None for column in layout.codes)


def _indicator(layout: Layout, settings: Settings, *, tab_is_free: bool) -> str:
    sheet = layout.sheet
    if known := _known_in_title(sheet, settings):
        return known
    if tab_is_free:
        return sheet.tab
    if len(settings.rubric.indicators) == 1 and not settings.takes_any_indicator:
        return next(iter(settings.rubric.indicators))
    return sheet.header[layout.roles["code"]] if "code" in layout.roles else sheet.stem.rpartition("/")[2]


def _known_in_title(sheet: Sheet, settings: Settings) -> str | None:
    keys = {key: key for key in settings.known}
    found = (take_name(title, keys)[0] for title in (sheet.tab, *reversed(sheet.stem.split("/"))))
    key = next(filter(None, found), None)
    return settings.spelling_of(key) if key else None


def _words(title: str, settings: Settings) -> list[str]:
    return take_name(_NOT_A_CODER.sub(" ", title), settings.known)[1]


def _distinctive(stems: Sequence[str], settings: Settings) -> dict[str, str]:
    """Each file's name without the words that all share: `coding_CW` and `coding_JB` give CW and JB."""
    parts = {stem: _words(stem, settings) for stem in stems}
    common = set.intersection(*({word.casefold() for word in found} for found in parts.values()))
    own = {
        stem: [word for word in found if word.casefold() not in common - CODER_WORDS]
        for stem, found in parts.items()
    }
    if len({" ".join(found).casefold() for found in own.values()}) == 1:
        return dict.fromkeys(stems, " ".join(_words(min(stems).rpartition("/")[2], settings)))
    return {stem: " ".join(found) or " ".join(parts[stem] or tokens(stem)) for stem, found in own.items()}
