"""Working out a layout: the indicator and coder of each column of codes."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coders.reference import names
from coders.reference.layout import CodeColumn, Layout, holds_codes, indicator_in, roles_of
from coders.reference.names import names_a_coder, squashed, tokens, words
from coders.reference.options import COLUMN_LISTS, Settings
from coders.reference.sheets import HEADER_JOINT, Sheet
from instrument.files.errors import InputError
from instrument.prose import listed


def layout_of(sheet: Sheet, settings: Settings, *, alone: bool) -> Layout:
    """`alone` says that no other file or sheet is read, so that a name cannot stand for a coder."""
    return _Finder(sheet, settings, alone).layout()


class _Finder:
    def __init__(self, sheet: Sheet, settings: Settings, alone: bool) -> None:
        self.sheet, self.settings, self.alone = sheet, settings, alone
        self.header = sheet.header
        self.warnings: list[str] = []
        self.declared = self._declared()
        taken = set(self._listed("ignore")) | {column.position for column in self.declared}
        free = [at for at, title in enumerate(self.header) if title and at not in taken]
        self.roles, self.free = roles_of(sheet, settings, free, self.declared)
        self.named = {at: indicator_in(sheet, at, settings) for at in self.free}
        # SD is a standard deviation beside a mean, and otherwise somebody's initials.
        statistics = names.SUMMARY_WORDS | names.STATISTIC_WORDS
        initials = {"sd", "n", "min", "max"} if words(" ".join(self.header)) & statistics else set()
        self.not_coders = statistics | names.ASIDE_WORDS | initials

    def layout(self) -> Layout:
        codes = self._codes()
        used = {column.position for column in codes}
        others = [at for at in self.free if at not in used]
        if codes and "code" not in self.roles and not self.settings.mapped:
            self._check_spelling(others)
        return Layout(self.sheet, self.roles, codes, others, self.warnings)

    def _listed(self, role: str) -> list[int]:
        headers = [header for name, header in self.settings.columns if name == role]
        return [
            at
            for header in headers
            for part in ([header] if self.sheet.positions_of(header) else header.split(","))
            for at in self.sheet.positions_of(part)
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
                for at in self.sheet.positions_of(header)
            ),
        ]

    def _codes(self) -> list[CodeColumn]:
        if "code" in self.roles and not self.declared:
            return [CodeColumn(self.roles["code"])]
        if any(column.coder for column in self.declared):
            return self.declared
        if "indicator" in self.roles and "coder" not in self.roles:
            return self._coders([at for at in self.free if self._holds_codes(at)])
        named = self._known_indicators()
        unnamed = [at for at in self.free if not self.named[at][0] and self._holds_codes(at)]
        if self.declared or (named and not self.settings.takes_any_indicator):
            return [*self.declared, *named]
        return [*named, *self._unknown(unnamed, beside=named)]

    def _known_indicators(self) -> list[CodeColumn]:
        columns = []
        for at, (indicator, rest) in self.named.items():
            asides = words(" ".join(rest)) & self.not_coders
            if indicator and (not asides or (len(rest) > 3 and self._holds_codes(at))):
                coder = " ".join(word for word in rest if word.casefold() not in names.CODE_WORDS)
                columns.append(CodeColumn(at, indicator, coder or None))
        counts = Counter(self.settings.known[squashed(column.indicator or "")] for column in columns)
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
        for column in unclear:
            # R and pandas add these endings when they join tables that have the same header.
            title = self.header[column.position]
            if not {f"{title}.x", f"{title}_x", f"{title}.1"}.isdisjoint(self.header):
                raise InputError(
                    f'{self.sheet.name}: the column "{title}" names no coder, though its neighbours do. '
                    f'Head it as in {title}_c1 or, if it is no coder\'s, give --column "ignore={title}".'
                )
        self.warnings += [
            f'{self.sheet.name}: the column "{self.header[column.position]}" names no coder, so it was not '
            f"read. If it is a coder's, head it as in {column.indicator}_c1."
            for column in unclear
        ]
        return self._one_each([column for column in columns if column not in unclear], "coder")

    def _one_each(self, columns: list[CodeColumn], per: str) -> list[CodeColumn]:
        holding = defaultdict(list)
        for column in columns:
            holding[column.indicator, column.coder].append(f'"{self.header[column.position]}"')
        for (indicator, _), titles in holding.items():
            if len(titles) > 1:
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
        as_indicators = [CodeColumn(at, self.header[at]) for at in positions]
        if "coder" in self.roles or not positions:
            return as_indicators
        if split := self._split(positions, {column.coder for column in beside if column.coder}):
            return split
        if beside:
            return [] if any(c.coder for c in beside) else as_indicators
        numbered = [at for at in positions if names_a_coder(self.header[at])]
        if len(numbered) > 1:
            return self._coders([at for at in positions if at in numbered or _is_resolved(self.header[at])])
        if any(map(self.settings.names_an_indicator, (self.sheet.tab, self.sheet.stem))):
            return self._coders(positions)
        if self.alone and len(positions) > 1:
            titles = ",".join(self.header[at] for at in positions[:8])
            raise InputError(
                f"{self.sheet.name}: nothing says whether the columns {titles} are coders or indicators. "
                f'Give --column "coders={titles}" or --column "indicators={titles}", or name the column '
                "of coders with --column coder=HEADER."
            )
        return as_indicators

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
        coders = [at for at in positions if not words(self.header[at]) <= self.not_coders]
        return self._one_each([CodeColumn(at, coder=self.header[at]) for at in coders], "coder")

    def _holds_codes(self, at: int) -> bool:
        return holds_codes(self.sheet, at, self.settings)

    def _check_spelling(self, others: Sequence[int]) -> None:
        """A slip in a header would drop a coder or an indicator, and change every figure."""
        known = self.settings.known
        for at in others:
            title = self.header[at]
            if self.named[at][0] or not self._holds_codes(at):
                continue
            for part in (*tokens(title), title):
                if near := difflib.get_close_matches(squashed(part), known, n=1, cutoff=0.85):
                    raise InputError(
                        f'{self.sheet.name}: the column "{title}" seems to be a misspelt {known[near[0]]}. '
                        f'If so, give --map "{part}={known[near[0]]}"; if not, --column "ignore={title}".'
                    )
            if alike := [name for name in known.values() if words(name) & words(title)]:
                self.warnings.append(
                    f'{self.sheet.name}: the column "{title}" was not read as codes. If it is {alike[0]}, '
                    f'give --map "{title}={alike[0]}".'
                )


def _is_resolved(text: str) -> bool:
    return squashed(text) in names.RESOLVED_WORDS
