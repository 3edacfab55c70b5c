"""Which columns of a sheet hold codes, and the indicator and coder of each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from coders.reference.cells import YES_OR_NO, CellRules
from coders.reference.names import (
    CODE_WORDS,
    CODER_WORDS,
    ROLES,
    UNIT_ROLES,
    names_a_coder,
    names_a_resolution,
    names_bookkeeping,
    squashed,
    take_name,
    tokens,
    words,
)
from coders.reference.options import Settings
from coders.reference.roles import roles_of
from coders.reference.sheets import HEADER_JOINT, Sheet
from instrument.files.errors import InputError
from instrument.prose import listed

#: `curiosity_confidence` and `curiosity_predicted` can look just like a coder's codes.
_ASIDES = frozenset({*ROLES["note"], "confidence", "certainty", "raw", "tool", "predicted", "prediction"})
_TIMES = re.compile(r"pre|post|before|after|opening|middle|closing|t\d|repeat")
MOST_CATEGORIES = 60


@dataclass(frozen=True)
class CodeColumn:
    """Where `indicator` or `coder` is None, another column gives it, or else the file's or sheet's name."""

    position: int
    indicator: str | None = None
    coder: str | None = None


@dataclass(frozen=True)
class Layout:
    """`by_row` says that each row is a coder, and each column of codes a unit.

    `titled` holds the roles that only the name of the file or sheet gave.
    """

    sheet: Sheet
    roles: Mapping[str, int]
    codes: Sequence[CodeColumn]
    by_row: bool = False
    titled: frozenset[str] = frozenset()

    @property
    def others(self) -> list[int]:
        used = {*self.roles.values(), *(column.position for column in self.codes)}
        return [at for at, title in enumerate(self.sheet.header) if title and at not in used]

    @property
    def has_units(self) -> bool:
        return self.by_row or not self.roles.keys().isdisjoint((*UNIT_ROLES, "text"))

    def lacks(self, role: str) -> bool:
        """Whether neither a column nor the headers give the coder, or the indicator."""
        return role not in self.roles and all(getattr(column, role) is None for column in self.codes)

    def described(self) -> str:
        header = self.sheet.header
        each = (
            "unit" if self.by_row else "coder" if any(column.coder for column in self.codes) else "indicator"
        )
        columns = listed([f'"{header[column.position]}"' for column in self.codes])
        form = "one rating a row" if "code" in self.roles else f"a column per {each} ({columns})"
        renamed = [
            f'{role} from "{header[at]}"'
            for role, at in self.roles.items()
            if squashed(header[at]) != squashed(role)
        ]
        if others := listed([f'"{header[at]}"' for at in self.others]):
            renamed.append(f"{'other columns' if 'code' in self.roles else 'not read as codes'}: {others}")
        return "; ".join([", ".join(filter(None, (self.sheet.kind, form))), *renamed])


def layout_of(sheet: Sheet, settings: Settings, *, alone: bool) -> Layout:
    """`alone` says that no other file or sheet is read, so that a name cannot stand for a coder."""
    sheet, declared = _as_declared(sheet, settings)
    free = [at for at, title in enumerate(sheet.header) if title and at not in {c.position for c in declared}]
    roles = roles_of(sheet, settings, free)
    unclaimed = [at for at in free if at not in roles.values() and at not in sheet.not_codes]
    named = {at: column for at in unclaimed if (column := _named(sheet, at, settings))}
    is_long = {"indicator", "code"} <= roles.keys() and not declared
    if (declared or named) and not is_long and not any(column.coder for column in declared):
        # Beside columns of indicators, a "score" is a total and a "category" describes the unit.
        spare = {"indicator", "code"} - {role for role, _ in settings.columns}
        roles = {role: at for role, at in roles.items() if role not in spare}
    bare = Layout(sheet, roles, declared)
    if "code" in roles and not declared:
        return replace(bare, codes=[CodeColumn(roles["code"])])
    if any(column.coder for column in declared):
        return bare
    coded = [at for at in bare.others if holds_codes(sheet, at, settings)]
    if settings.coders_in_rows:
        return _by_row(bare, coded)
    if "indicator" in roles and "coder" not in roles:
        return replace(bare, codes=[CodeColumn(at, coder=sheet.header[at]) for at in coded])
    known = _of_known_indicators(bare, list(named.values()), coded, settings)
    if declared or (known and not settings.takes_any_indicator):
        return replace(bare, codes=[*declared, *known])
    unknown = [at for at in coded if at not in named]
    return replace(bare, codes=[*known, *_of_other_indicators(bare, unknown, known, settings, alone)])


def holds_codes(sheet: Sheet, at: int, settings: Settings) -> bool:
    title, counts = sheet.header[at], Counter(sheet.values(at).head(2000))
    if at in sheet.not_codes or words(title) & _ASIDES:
        return False
    if names_a_coder(title) and len(words(title)) <= 2:
        return True
    scale = settings.own_scale(title) or settings.scale
    if scale.nominal:
        return 0 < len(counts) <= min(MOST_CATEGORIES, max(counts.total() / 2, 5))
    rules, codes, rest = CellRules(settings.labels_for(None) | YES_OR_NO, settings.missing), 0, 0
    for cell, count in counts.items():
        reading = rules.read(cell)
        # A little beyond the scale still counts, so that a shifted column is reported and not skipped.
        if isinstance(reading, float) and scale.smallest - 1 <= reading <= scale.largest + 3:
            codes += count
        elif isinstance(reading, float | str):
            rest += count
    return codes > rest


def _as_declared(sheet: Sheet, settings: Settings) -> tuple[Sheet, list[CodeColumn]]:
    """The sheet as `--column` would have it, and the columns that it calls a coder's or an indicator's."""
    declared = []
    for role, header in settings.columns:
        parts = sheet.positions_listed(header)
        if role == "ignore":
            sheet = replace(sheet, header=["" if at in parts else one for at, one in enumerate(sheet.header)])
        elif role == "coders":
            declared += [CodeColumn(at, coder=sheet.header[at]) for at in parts]
        elif role not in ROLES:
            declared += [CodeColumn(at, sheet.header[at] if role == "indicators" else role) for at in parts]
        elif len(parts) > 1 and not sheet.positions_of(header):
            whole = sheet.cells[parts].apply(lambda row: "/".join(row) if all(row) else "", axis=1)
            sheet = replace(sheet.with_column(header, whole), not_codes=sheet.not_codes | set(parts))
    return sheet, declared


def _named(sheet: Sheet, at: int, settings: Settings) -> CodeColumn | None:
    """The column, if its header or caption names an indicator. Any other words there may name a coder."""
    for title in (sheet.header[at], sheet.captions.get(at, "")):
        indicator, rest = take_name(title, settings.spellings)
        if indicator:
            return CodeColumn(
                at, indicator, " ".join(w for w in rest if w.casefold() not in CODE_WORDS) or None
            )
    return None


def _is_bookkeeping(title: str) -> bool:
    """By its last word: `row number` is, and `number of links` is not."""
    return names_bookkeeping(" ".join([word for word in tokens(title) if not word.isdecimal()][-1:]))


def _by_row(layout: Layout, coded: Sequence[int]) -> Layout:
    roles = {role: at for role, at in layout.roles.items() if role in ("coder", "indicator", "note")}
    # Whatever else names a row names its coder.
    first = [at for at in (*map(layout.roles.get, UNIT_ROLES), 0) if at is not None and at not in coded]
    roles = ({"coder": first[0]} if first and first[0] not in roles.values() else {}) | roles
    units = [at for at in coded if not _is_bookkeeping(layout.sheet.header[at])]
    return Layout(layout.sheet, roles, list(map(CodeColumn, units)), by_row=True)


def _of_known_indicators(
    layout: Layout, named: Sequence[CodeColumn], coded: Sequence[int], settings: Settings
) -> list[CodeColumn]:
    sheet, has_coder = layout.sheet, "coder" in layout.roles
    plain = {column.indicator for column in named if not column.coder}
    shared = {column.indicator for column in named if column.coder and not names_bookkeeping(column.coder)}

    def is_aside(column: CodeColumn) -> bool:
        rest, values = column.coder or "", sheet.values(column.position)
        is_prose = column.position not in coded and 2 * values.nunique() > len(values)
        is_extra = names_bookkeeping(rest) and (has_coder or column.indicator in plain - shared)
        return is_prose or (len(words(rest)) <= 3 and (is_extra or bool(words(rest) & _ASIDES)))

    # Where no column of an indicator holds codes, its cells are faults to report.
    held = {column.indicator for column in named if column.position in coded}
    columns = [
        c
        for c in named
        if not (c.coder and (c.indicator in held or words(c.coder) & _ASIDES) and is_aside(c))
    ]
    counts = Counter(column.indicator for column in columns)
    if has_coder or len({settings.known[squashed(name or "")] for name in counts}) == len(columns):
        return _one_each(sheet, [c for c in columns if not (c.coder and c.indicator in plain)])
    if timed := [sheet.header[c.position] for c in columns if _TIMES.fullmatch(squashed(c.coder or ""))]:
        raise InputError(
            f"{sheet.name}: the columns {listed(timed)} seem to be times, not coders. Give each its "
            'own row, with a column "segment" or "occasion".'
        )
    # A column that names no coder, beside others that do, goes by its indicator until its numbers are seen.
    return [replace(c, coder=c.coder or (c.indicator if counts[c.indicator] > 1 else None)) for c in columns]


def _one_each(sheet: Sheet, columns: Sequence[CodeColumn]) -> list[CodeColumn]:
    for indicator, count in Counter(column.indicator for column in columns).items():
        if count > 1:
            titles = listed([f'"{sheet.header[c.position]}"' for c in columns if c.indicator == indicator])
            raise InputError(
                f"{sheet.name}: the columns {titles} all hold {indicator}. Choose one with "
                f"--column {indicator}=HEADER."
            )
    return [replace(column, coder=None) for column in columns]


def _of_other_indicators(
    layout: Layout, positions: Sequence[int], known: Sequence[CodeColumn], settings: Settings, alone: bool
) -> list[CodeColumn]:
    """Columns of codes whose headers name no indicator of the rubric."""
    sheet, coders = layout.sheet, {column.coder for column in known if column.coder}
    titles = {at: sheet.header[at] for at in positions if not _is_bookkeeping(sheet.header[at])}
    as_indicators = [CodeColumn(at, title) for at, title in titles.items() if settings.takes_any_indicator]
    if "coder" in layout.roles:
        return as_indicators
    split = [column for at in positions if (column := _split(at, sheet.header[at], coders))]
    if coders or len({column.coder for column in split}) > 1:
        return split
    if known:
        return as_indicators
    if sum(map(names_a_coder, titles.values())) > 1:
        return [
            CodeColumn(at, coder=t) for at, t in titles.items() if names_a_coder(t) or names_a_resolution(t)
        ]
    if any(map(settings.names_an_indicator, (sheet.tab, sheet.stem))):
        return [CodeColumn(at, coder=sheet.header[at]) for at in positions]
    if alone and len(titles) > 1:
        shown = ",".join(list(titles.values())[:8])
        raise InputError(
            f"{sheet.name}: nothing says whether the columns {shown} are coders or indicators. "
            f'Give --column "coders={shown}" or --column "indicators={shown}", or name the column '
            "of coders with --column coder=HEADER. If each row is a coder, give --coders-in-rows."
        )
    return as_indicators


def _split(at: int, title: str, coders: set[str]) -> CodeColumn | None:
    """`warmth_c1`, `c1_warmth`, or two header rows."""

    def is_coder(text: str) -> bool:
        return text in coders or (names_a_coder(text) and len(tokens(text)) <= 2) or names_a_resolution(text)

    if HEADER_JOINT in title:
        upper, _, lower = title.partition(HEADER_JOINT)
        return CodeColumn(at, lower, upper) if is_coder(upper) else CodeColumn(at, upper, lower)
    parts, size = tokens(title), 2 if words(title) & CODER_WORDS else 1
    for coder, rest in ((parts[-size:], parts[:-size]), (parts[:size], parts[size:])):
        if rest and is_coder(" ".join(coder)):
            return CodeColumn(at, "_".join(rest), " ".join(coder))
    return None
