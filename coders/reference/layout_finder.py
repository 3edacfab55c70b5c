"""Working out a layout: the roles, and the indicator and coder of each column of codes."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from coders.reference import names
from coders.reference.cells import CellRules
from coders.reference.layout import ROWS_SAMPLED, CodeColumn, Layout, find_roles, positions_of
from coders.reference.names import listed, names_a_coder, squashed, take_name, tokens, words
from coders.reference.options import COLUMN_LISTS, Settings, who_coded
from coders.reference.sheets import HEADER_JOINT, Sheet
from instrument.files.errors import InputError


def layout_of(sheet: Sheet, settings: Settings, *, alone: bool) -> Layout:
    """`alone` says that no other file or sheet is read, so that a name cannot stand for a coder."""
    return _Finder(sheet, settings, alone).layout()


class _Finder:
    def __init__(self, sheet: Sheet, settings: Settings, alone: bool) -> None:
        self.sheet, self.settings, self.alone = sheet, settings, alone
        self.header = sheet.header
        self.warnings: list[str] = []
        self.sample = [cells for _, cells in islice(sheet.rows(), ROWS_SAMPLED)]
        self.declared = self._declared()
        self.ignored = set(self._listed("ignore"))
        taken = self.ignored | {column.position for column in self.declared}
        self.free = [at for at, title in enumerate(self.header) if title and at not in taken]
        self.roles = self._roles()
        self.free = [at for at in self.free if at not in self.roles.values()]

    def layout(self) -> Layout:
        codes = self._codes()
        used = {column.position for column in codes}
        others = [at for at in self.free if at not in used]
        return Layout(self.sheet, self.roles, codes, others, [*self.warnings, *self._misspelt(others)])

    def _listed(self, role: str) -> list[int]:
        headers = [header for name, header in self.settings.columns if name == role]
        return [
            at
            for header in headers
            for part in ([header] if positions_of(self.sheet, header) else header.split(","))
            for at in positions_of(self.sheet, part)
        ]

    def _declared(self) -> list[CodeColumn]:
        """The columns that `--column` calls an indicator's or a coder's."""
        return [
            *(CodeColumn(at, coder=self.header[at]) for at in self._listed("coders")),
            *(CodeColumn(at, self.header[at]) for at in self._listed("indicators")),
            *(
                CodeColumn(at, name)
                for name, header in self.settings.columns
                if name not in (*names.ROLES, *COLUMN_LISTS)
                for at in positions_of(self.sheet, header)
            ),
        ]

    def _roles(self) -> dict[str, int]:
        free = [at for at in self.free if squashed(self.header[at]) not in self.settings.known]
        roles = find_roles(self.sheet, names.ROLES, self.settings.columns, free)
        given = {role for role, _ in self.settings.columns}
        if (
            "coded_by" in roles
            and "coder" not in roles
            and not all(map(who_coded, self._values(roles["coded_by"])))
        ):
            roles["coder"] = roles.pop("coded_by")
        if "indicator" not in roles and "code" in roles:
            # Long files call this column many things, "item" among them. Its values give it away.
            for at in free:
                values = self._values(at)
                if 2 * sum(squashed(value) in self.settings.known for value in values) > len(values):
                    roles = {role: p for role, p in roles.items() if p != at} | {"indicator": at}
        unclaimed = [at for at in self.free if at not in roles.values()]
        if self.declared or any(self._named(at)[0] for at in unclaimed):
            # Beside columns of indicators, a "score" is a total and a "category" describes the unit.
            long_form = {"indicator", "code"} <= roles.keys() and not self.declared
            if not long_form and not any(column.coder for column in self.declared):
                roles = {r: at for r, at in roles.items() if r not in ("indicator", "code") or r in given}
        for role in ("coder", "conversation", "speaker"):
            asked = [at for at in unclaimed if role in words(self.sheet.captions.get(at, ""))]
            asked = [at for at in asked if not self._named(at)[0] and at not in roles.values()]
            if role not in roles and len(asked) == 1 and not self._holds_codes(asked[0]):
                roles[role] = asked[0]
        for role, at in self.sheet.fallbacks.items():
            if role not in roles and at not in roles.values():
                roles[role] = at
        return self._unit_key(roles, given)

    def _unit_key(self, roles: dict[str, int], given: set[str]) -> dict[str, int]:
        """Beside a conversation and a speaker, a mere `id` numbers the rows."""
        has_both = {"unit_id", "conversation", "speaker"} <= roles.keys()
        if has_both and "unit_id" in given:
            roles.pop("speaker")
        elif has_both and squashed(self.header[roles["unit_id"]]) != "unitid":
            self.free.remove(roles.pop("unit_id"))
        return roles

    def _codes(self) -> list[CodeColumn]:
        if "code" in self.roles and not self.declared:
            return [CodeColumn(self.roles["code"])]
        if any(column.coder for column in self.declared):
            return self.declared
        if "indicator" in self.roles and "coder" not in self.roles:
            return self._coders([at for at in self.free if self._holds_codes(at)])
        named = self._known_indicators()
        unnamed = [at for at in self.free if not self._named(at)[0] and self._holds_codes(at)]
        if self.declared or (named and not self.settings.takes_any_indicator):
            return [*self.declared, *named]
        return [*named, *self._unknown(unnamed, beside=named)]

    def _named(self, at: int) -> tuple[str | None, list[str]]:
        """The indicator in a column's header or caption, and the header's other words."""
        keys = {key: key for key in self.settings.known}
        for title in (self.header[at], self.sheet.captions.get(at, "")):
            key, rest = take_name(title, keys)
            if key:
                return self.settings.spelling_of(key), rest
        return None, []

    def _known_indicators(self) -> list[CodeColumn]:
        columns = []
        # SD is a standard deviation beside a mean, and otherwise somebody's initials.
        has_means = not words(" ".join(self.header)).isdisjoint(names.SUMMARY_WORDS)
        not_codes = names.ASIDE_WORDS | names.SUMMARY_WORDS | ({"sd", "min", "max"} if has_means else set())
        for at in self.free:
            indicator, rest = self._named(at)
            asides = words(" ".join(rest)) & not_codes
            if indicator and (not asides or (len(rest) > 3 and self._holds_codes(at))):
                coder = " ".join(word for word in rest if word.casefold() not in names.CODE_WORDS)
                columns.append(CodeColumn(at, indicator, coder or None))
        counts = Counter(column.indicator for column in columns)
        if "coder" not in self.roles and max(counts.values(), default=0) > 1:
            return self._per_coder(columns)
        plain = {column.indicator for column in columns if not column.coder}
        kept = [replace(c, coder=None) for c in columns if not (c.coder and c.indicator in plain)]
        return self._one_each(kept, "indicator")

    def _per_coder(self, columns: list[CodeColumn]) -> list[CodeColumn]:
        """Beside coders' columns, one that names no coder may be their consensus, and is not read."""
        if timed := [self.header[c.position] for c in columns if squashed(c.coder or "") in names.TIME_WORDS]:
            raise InputError(
                f"{self.sheet.name}: the columns {listed(timed)} seem to be times, not coders. Give each its "
                'own row, with a column "segment" or "occasion".'
            )
        with_coders = {column.indicator for column in columns if column.coder}
        unclear = [column for column in columns if not column.coder and column.indicator in with_coders]
        self.warnings += [
            f'{self.sheet.name}: the column "{self.header[column.position]}" names no coder, so it was not '
            f"read. If it is a coder's, head it as in {column.indicator}_c1."
            for column in unclear
        ]
        return self._one_each([column for column in columns if column not in unclear], "coder")

    def _one_each(self, columns: list[CodeColumn], per: str) -> list[CodeColumn]:
        for (indicator, coder), count in Counter((c.indicator, c.coder) for c in columns).items():
            if count > 1:
                titles = [
                    f'"{self.header[c.position]}"'
                    for c in columns
                    if (c.indicator, c.coder) == (indicator, coder)
                ]
                remedy = (
                    f"Put each coder in the header, as in {indicator}_c1."
                    if per == "coder"
                    else f"Choose one with --column {indicator}=HEADER."
                )
                raise InputError(
                    f"{self.sheet.name}: the columns {listed(titles)} all hold {indicator}. {remedy}"
                )
        return columns

    def _unknown(self, positions: list[int], *, beside: list[CodeColumn]) -> list[CodeColumn]:
        """Columns of codes whose headers name no indicator of the rubric."""
        if "coder" in self.roles or not positions:
            return [CodeColumn(at, self.header[at]) for at in positions]
        if split := self._split(positions, {column.coder for column in beside if column.coder}):
            return split
        if beside:
            return (
                [] if any(c.coder for c in beside) else [CodeColumn(at, self.header[at]) for at in positions]
            )
        numbered = [at for at in positions if names_a_coder(self.header[at])]
        if len(numbered) > 1:
            return self._coders([at for at in positions if at in numbered or _is_resolved(self.header[at])])
        if any(take_name(title, self.settings.known)[0] for title in (self.sheet.tab, self.sheet.stem)):
            return self._coders(positions)
        if self.alone and len(positions) > 1:
            titles = ",".join(self.header[at] for at in positions[:8])
            raise InputError(
                f"{self.sheet.name}: nothing says whether the columns {titles} are coders or indicators. "
                f'Give --column "coders={titles}" or --column "indicators={titles}", or name the column '
                "of coders with --column coder=HEADER."
            )
        return [CodeColumn(at, self.header[at]) for at in positions]

    def _split(self, positions: list[int], coders: set[str]) -> list[CodeColumn]:
        """`warmth_c1`, `c1_warmth`, or two header rows."""

        def is_coder(text: str) -> bool:
            return text in coders or (names_a_coder(text) and len(tokens(text)) <= 2) or _is_resolved(text)

        columns = []
        for at in positions:
            title, parts = self.header[at], tokens(self.header[at])
            if HEADER_JOINT in title:
                upper, _, lower = title.partition(HEADER_JOINT)
                columns.append(
                    CodeColumn(at, lower, upper) if is_coder(upper) else CodeColumn(at, upper, lower)
                )
                continue
            size = 2 if words(title) & names.CODER_WORDS else 1
            for coder, rest in ((parts[-size:], parts[:-size]), (parts[:size], parts[size:])):
                if rest and is_coder(" ".join(coder)):
                    columns.append(CodeColumn(at, "_".join(rest), " ".join(coder)))
                    break
        return columns if coders or len({column.coder for column in columns}) > 1 else []

    def _coders(self, positions: list[int]) -> list[CodeColumn]:
        return self._one_each([CodeColumn(at, coder=self.header[at]) for at in positions], "coder")

    def _values(self, at: int) -> list[str]:
        return [cells[at].strip() for cells in self.sample if cells[at].strip()]

    def _holds_codes(self, at: int) -> bool:
        title = words(self.header[at])
        if not names_a_coder(self.header[at]) or title & (names.SUMMARY_WORDS | names.ASIDE_WORDS):
            if title & (names.BOOKKEEPING_WORDS | names.SUMMARY_WORDS | names.ASIDE_WORDS):
                return False
        elif len(title) <= 2:
            return True
        rules = CellRules(self.settings.labels_for(None), self.settings.missing)
        scale, codes, rest = self.settings.scale, 0, 0
        for cell, count in Counter(self._values(at)).items():
            reading = rules.read(cell)
            # One point beyond the scale still counts, so that a shifted column is reported and not skipped.
            if isinstance(reading, float) and scale.smallest - 1 <= reading <= scale.largest + 3:
                codes += count
            elif isinstance(reading, float | str):
                rest += count
        return codes > rest

    def _misspelt(self, others: Sequence[int]) -> list[str]:
        if "code" in self.roles or self.settings.mapped:
            return []
        warnings = []
        for at in others:
            near = difflib.get_close_matches(squashed(self.header[at]), self.settings.known, n=1, cutoff=0.8)
            if near and not self._named(at)[0]:
                warnings.append(
                    f'{self.sheet.name}: the column "{self.header[at]}" was not read as codes. If it is '
                    f"{self.settings.known[near[0]]}, give --map "
                    f'"{self.header[at]}={self.settings.known[near[0]]}".'
                )
        return warnings


def _is_resolved(text: str) -> bool:
    return squashed(text) in names.RESOLVED_WORDS
