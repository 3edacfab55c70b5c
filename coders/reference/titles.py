"""Coders, indicators and conversations that stand only in the name of a file or a sheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from coders.reference.layout import Layout
from coders.reference.log import Log
from coders.reference.names import (
    CODE_WORDS,
    CODER_WORDS,
    names_a_coder,
    take_name,
    tokens,
    words,
)
from coders.reference.options import Settings
from coders.reference.sheets import Sheet
from instrument.names import loose

_EDGE = r"(?<![^\W_])(?:{})(?![^\W_])"
#: Parts of a name that tell two files of one coder apart: dates, versions and batches.
_NOT_A_CODER = re.compile(
    _EDGE.format(
        r"\d{4}[-_.]?\d\d[-_.]?\d\d|\d\d?[-_.]\d\d?[-_.]\d{4}"
        r"|(?:batch|round|wave|part|week|version)[-_ ]?\d+"
        r"|(?:final|v|version|copy of|copy|kopie|backup|corrected|revised|rev|edited|updated|fixed|latest"
        r"|new|old|done|completed?)\d*"
    )
    + r"|\(\d+\)",
    re.IGNORECASE,
)
_CONVERSATION = re.compile(
    _EDGE.format(
        r"(?:conversation|conv|dialogue|discussion|transcript|session|meeting|interview|workshop)[-_ ]?\d+"
        r"|[a-z]{1,3}\d+"
    ),
    re.IGNORECASE,
)
_OF_ANY_FILE = CODE_WORDS | {"sheet", "data", "coded"}
_NOBODYS = re.compile(r"examples?|templates?|demo|practice|training", re.IGNORECASE)


def with_titles(layouts: Sequence[Layout], settings: Settings, log: Log) -> list[Layout]:
    """Give a coder, an indicator and a conversation to each sheet whose columns give none."""
    layouts = _with_conversations(layouts, settings)
    sheets, coders = [layout.sheet for layout in layouts], _coders(layouts, settings)
    tabbed, by_file = _tabbed(sheets), len(set(_distinctive(sheets, settings).values())) > 1
    titled = []
    for layout, coder in zip(layouts, coders, strict=True):
        sheet, codes, taken = layout.sheet, layout.codes, []
        if _NOBODYS.fullmatch(coder) and len(set(coders)) > 1:
            log.warnings.append(
                f"{sheet.name} was not read, since its name is no coder's. If it is, rename it."
            )
            continue
        if coder:
            codes = [replace(column, coder=column.coder or coder) for column in codes]
            taken += [f'coder "{coder}"'] * (not layout.by_row and not settings.anonymous_coders)
        if layout.lacks("indicator"):
            indicator = _indicator(
                layout, settings, tab_is_free=sheet.stem in tabbed and (by_file or not coder)
            )
            codes = [replace(column, indicator=indicator) for column in codes]
            taken.append(f'indicator "{indicator}"')
        given = f"; {' and '.join(taken)}, which no column gives" if taken else ""
        log.notes += [*sheet.notes, f"{sheet.name}: {layout.described()}{given}."]
        log.warnings += sheet.warnings
        titled.append(
            replace(layout, codes=codes, titled=frozenset(filter(layout.lacks, ("coder", "indicator"))))
        )
    return titled


def _tabbed(sheets: Sequence[Sheet]) -> set[str]:
    """The files that have several sheets."""
    first: dict[str, str] = {}
    return {s.stem for s in sheets if s.tab and first.setdefault(s.stem, s.tab) != s.tab}


def _coders(layouts: Sequence[Layout], settings: Settings) -> list[str]:
    """Each sheet's coder, by the file's name where those differ, and otherwise by the sheet's.

    It is empty for a sheet that names its coders.
    """
    nameless = ["coder" not in x.roles and any(column.coder is None for column in x.codes) for x in layouts]
    sheets = [layout.sheet for layout in compress(layouts, nameless)]
    stems, tabbed = _distinctive(sheets, settings), _tabbed(sheets)
    by_tab = len(set(stems.values())) == 1 or all(names_a_coder(sheet.tab) for sheet in sheets)

    def coder_of(sheet: Sheet) -> str:
        tab = _coder_in(sheet.tab, _words(sheet.tab, settings)) if by_tab and sheet.stem in tabbed else ""
        return tab or stems[sheet.stem] or "coder"

    return [coder_of(x.sheet) if needed else "" for x, needed in zip(layouts, nameless, strict=True)]


def _coder_in(title: str, own: Sequence[str]) -> str:
    """`own` are the title's telling words. With no other, `final` is the agreed codes and no version."""
    telling = " ".join(word for word in own if word.casefold() not in _OF_ANY_FILE)
    return telling or ("final" if "final" in words(title) else " ".join(own))


def _with_conversations(layouts: Sequence[Layout], settings: Settings) -> Sequence[Layout]:
    """`w01` in a title is a conversation, not a coder, where one coder has sheets for several of them."""
    names, moved = zip(*map(_conversation_in_title, layouts), strict=True)
    if len(set(names) - {""}) < 2:
        return layouts
    conversations = defaultdict(set)
    for name, layout, titled in zip(names, moved, _coders(moved, settings), strict=True):
        written = set(layout.sheet.values(layout.roles["coder"])) if "coder" in layout.roles else set()
        for coder in written or {column.coder or titled for column in layout.codes}:
            conversations[coder].add(name)
    return moved if len(conversations) > 1 and max(map(len, conversations.values())) > 1 else layouts


def _conversation_in_title(layout: Layout) -> tuple[str, Layout]:
    """The conversation, if any, and the layout with it moved from the title to a column."""
    sheet, roles = layout.sheet, layout.roles
    titles = _NOT_A_CODER.sub(" ", f"{sheet.tab}|{sheet.stem}")
    names = [name for name in _CONVERSATION.findall(titles) if not names_a_coder(name)]
    if "conversation" in roles:
        own = set(map(loose, set(sheet.values(roles["conversation"]))))
        names = [name for name in names if {loose(name)} == own]
    if not names or not roles.keys() & {"speaker", "turn"} or "unit_id" in roles:
        return "", layout
    name = names[0]
    sheet = replace(sheet, stem=sheet.stem.replace(name, ""), tab=sheet.tab.replace(name, ""))
    if "conversation" not in roles:
        roles = {**roles, "conversation": len(sheet.header)}
        sheet = sheet.with_column(f"its name, {name}", name)
    return name, replace(layout, sheet=sheet, roles=roles)


def _indicator(layout: Layout, settings: Settings, *, tab_is_free: bool) -> str:
    sheet = layout.sheet
    for title in (sheet.tab, *reversed(sheet.stem.split("/"))):
        if known := take_name(title, settings.spellings)[0]:
            return known
    if tab_is_free:
        return sheet.tab
    if len(settings.rubric.indicators) == 1 and not settings.takes_any_indicator:
        return next(iter(settings.rubric.indicators))
    return sheet.header[layout.roles["code"]] if "code" in layout.roles else sheet.stem.rpartition("/")[2]


def _words(title: str, settings: Settings) -> list[str]:
    return take_name(_NOT_A_CODER.sub(" ", title), settings.known)[1]


def _distinctive(sheets: Sequence[Sheet], settings: Settings) -> dict[str, str]:
    """Each file's name without the words that all share: `coding_CW` and `coding_JB` give CW and JB."""
    if not (stems := [sheet.stem for sheet in sheets]):
        return {}
    parts = {stem: _words(stem, settings) for stem in stems}
    common = set.intersection(*({word.casefold() for word in title_words} for title_words in parts.values()))
    own = {
        stem: [word for word in title_words if word.casefold() not in common - CODER_WORDS]
        for stem, title_words in parts.items()
    }
    if len({" ".join(title_words).casefold() for title_words in own.values()}) == 1:
        return dict.fromkeys(stems, " ".join(_words(min(stems).rpartition("/")[2], settings)))
    return {
        stem: _coder_in(stem, title_words) or " ".join(parts[stem] or tokens(stem))
        for stem, title_words in own.items()
    }
