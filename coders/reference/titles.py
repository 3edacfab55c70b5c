"""Coders, indicators and conversations that stand only in the name of a file or a sheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coders.reference.layout import Layout
from coders.reference.names import (
    CODE_WORDS,
    CODER_WORDS,
    STATISTIC_WORDS,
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
_NOBODYS = STATISTIC_WORDS | {"example", "examples", "template", "demo", "practice", "training"}


def nobodys(layouts: Sequence[Layout], settings: Settings) -> list[Layout]:
    """Sheets such as `Example` and `Differences`, which stand beside the coders' own and look like them."""
    nameless = [
        layout
        for layout, coder in zip(layouts, _coders(layouts, settings), strict=True)
        if layout.lacks_coder and words(coder) <= _NOBODYS
    ]
    return nameless if len(nameless) < len(layouts) else []


def with_titles(layouts: Sequence[Layout], settings: Settings) -> list[Layout]:
    """Give a coder, an indicator and a conversation to each sheet whose columns give none."""
    layouts = _with_conversations(layouts, settings)
    sheets = [layout.sheet for layout in layouts]
    tabbed, by_file = _tabbed(sheets), len(set(_distinctive(sheets, settings).values())) > 1
    titled = []
    for layout, coder in zip(layouts, _coders(layouts, settings), strict=True):
        codes, needs_coder = layout.codes, _needs_coder(layout)
        if "indicator" not in layout.roles and codes[0].indicator is None:
            tab_is_free = layout.sheet.stem in tabbed and (by_file or not needs_coder)
            indicator = _indicator(layout, settings, tab_is_free=tab_is_free)
            codes = [replace(column, indicator=indicator) for column in codes]
        if needs_coder:
            codes = [replace(column, coder=column.coder or coder) for column in codes]
        titled.append(replace(layout, codes=codes))
    return titled


def _tabbed(sheets: Sequence[Sheet]) -> set[str]:
    """The files that have several sheets."""
    first: dict[str, str] = {}
    return {s.stem for s in sheets if s.tab and first.setdefault(s.stem, s.tab) != s.tab}


def _needs_coder(layout: Layout) -> bool:
    return "coder" not in layout.roles and any(column.coder is None for column in layout.codes)


def _coders(layouts: Sequence[Layout], settings: Settings) -> list[str]:
    """Each sheet's coder, by the file's name where those differ, and otherwise by the sheet's."""
    sheets = [layout.sheet for layout in layouts if _needs_coder(layout)]
    stems, tabbed = _distinctive(sheets, settings), _tabbed(sheets)
    by_tab = len(set(stems.values())) == 1 or all(names_a_coder(sheet.tab) for sheet in sheets)

    def coder_of(sheet: Sheet) -> str:
        tab = _coder_in(sheet.tab, _words(sheet.tab, settings)) if by_tab and sheet.stem in tabbed else ""
        return tab or stems[sheet.stem] or "coder"

    coders = [coder_of(layout.sheet) if _needs_coder(layout) else "" for layout in layouts]
    originals = {name for name in coders if name.casefold() not in CODER_WORDS}
    return [_original(name, originals) for name in coders]


def _original(name: str, originals: set[str]) -> str:
    """Beside `Ana`, `Ana 2` is her second file. Beside `c2`, so is `c2 for Ben`."""
    parts = name.split()
    for length in range(1, len(parts)):
        start, rest = " ".join(parts[:length]), "".join(parts[length:])
        if start in originals and (rest.isdecimal() or names_a_coder(start)):
            return start
    return name


def _coder_in(title: str, own: Sequence[str]) -> str:
    """`own` are the title's telling words. With no other, `final` is the agreed codes and no version."""
    telling = " ".join(word for word in own if word.casefold() not in _OF_ANY_FILE)
    return telling or ("final" if "final" in words(title) else " ".join(own))


def _with_conversations(layouts: Sequence[Layout], settings: Settings) -> Sequence[Layout]:
    """`w01` in a title is a conversation, not a coder, where one coder has sheets for several of them."""
    titled = [_conversation_in_title(layout) for layout in layouts]
    if len({name for name, _ in titled} - {""}) < 2:
        return layouts
    conversations = defaultdict(set)
    titled_coders = _coders([rest for _, rest in titled], settings)
    for (name, rest), titled_coder in zip(titled, titled_coders, strict=True):
        if "coder" in rest.roles:
            coders = set(rest.sheet.values(rest.roles["coder"]))
        else:
            coders = {column.coder or titled_coder for column in rest.codes}
        for coder in coders:
            conversations[coder].add(name)
    if len(conversations) < 2 or max(map(len, conversations.values())) < 2:
        return layouts
    return [rest for _, rest in titled]


def _conversation_in_title(layout: Layout) -> tuple[str, Layout]:
    """The conversation, if any, and the layout with it moved from the title to a column."""
    sheet, roles = layout.sheet, layout.roles
    names = [
        name
        for title in (sheet.tab, sheet.stem)
        for name in _CONVERSATION.findall(_NOT_A_CODER.sub(" ", title))
        if not names_a_coder(name)
    ]
    if "conversation" in roles:
        own = set(map(loose, sheet.values(roles["conversation"])))
        names = [name for name in names if {loose(name)} == own]
    if not names or "speaker" not in roles or "unit_id" in roles:
        return "", layout
    name, rows = names[0], sheet.rows
    sheet = replace(sheet, stem=sheet.stem.replace(name, ""), tab=sheet.tab.replace(name, ""))
    if "conversation" not in roles:
        roles = {**roles, "conversation": len(sheet.header)}
        sheet = replace(
            sheet,
            header=[*sheet.header, "conversation"],
            rows=lambda: ((number, [*cells, name]) for number, cells in rows()),
            notes=[*sheet.notes, f'{sheet.name}: its name gave the conversation, "{name}".'],
        )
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
