"""Which column of a sheet holds what."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from coders.reference import names
from coders.reference.cells import CellRules
from coders.reference.names import names_a_coder, squashed, take_name, usual_role, without_range, words
from coders.reference.options import Settings, who_coded
from coders.reference.sheets import Sheet
from instrument.files.errors import InputError
from instrument.names import loose
from instrument.prose import listed

Roles = dict[str, int]
_PERHAPS_A_SPEAKER = ("name", "subject", "subjectid", "target")


@dataclass(frozen=True)
class CodeColumn:
    """Where `indicator` or `coder` is None, another column gives it, or else the file's or sheet's name."""

    position: int
    indicator: str | None = None
    coder: str | None = None


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    roles: Mapping[str, int]
    codes: Sequence[CodeColumn]
    others: Sequence[int]
    warnings: Sequence[str]

    @cached_property
    def has_units(self) -> bool:
        return not self.roles.keys().isdisjoint((*names.UNIT_ROLES, "text"))

    @property
    def lacks_coder(self) -> bool:
        return "coder" not in self.roles and all(column.coder is None for column in self.codes)

    @property
    def lacks_indicator(self) -> bool:
        return "indicator" not in self.roles and all(column.indicator is None for column in self.codes)

    def described(self) -> str:
        header, by_coder = self.sheet.header, any(column.coder for column in self.codes)
        if "code" in self.roles:
            form = "one rating a row"
        else:
            columns = listed([f'"{header[column.position]}"' for column in self.codes])
            form = f"a column per {'coder' if by_coder else 'indicator'} ({columns})"
        renamed = [
            f'{role} from "{header[at]}"'
            for role, at in self.roles.items()
            if squashed(header[at]) != squashed(role)
        ]
        others = listed([f'"{header[at]}"' for at in self.others])
        kind = "other columns" if "code" in self.roles else "not read as codes"
        renamed += [f"{kind}: {others}"] if others else []
        return "; ".join([", ".join(filter(None, (self.sheet.kind, form))), *renamed])


def find_roles(
    sheet: Sheet, roles: Mapping[str, Sequence[str]], given: Sequence[tuple[str, str]], free: Sequence[int]
) -> dict[str, int]:
    """Each role's column: the one that `--column` names, else the one with its most usual header."""
    positions = {role: at for role, header in given if role in roles for at in sheet.positions_of(header)[:1]}
    for titles in (dict(enumerate(sheet.header)), sheet.captions):
        keys = {at: squashed(titles[at]) for at in free if at in titles}
        for role, headers in roles.items():
            for key in map(squashed, headers):
                matches = [at for at in keys if keys[at] == key and at not in positions.values()]
                if len(matches) > 1 and role not in positions and role != "note":
                    raise InputError(
                        f'{sheet.name}: {len(matches)} columns are headed "{titles[matches[0]]}". '
                        "Rename or delete all but one."
                    )
                if matches:
                    positions.setdefault(role, matches[0])
    return positions


def roles_of(
    sheet: Sheet, settings: Settings, free: Sequence[int], declared: Sequence[CodeColumn]
) -> tuple[Roles, list[int]]:
    """Each role's column among the `free` ones, and the columns that are left."""
    given = {role for role, _ in settings.columns}
    roles = _by_header(sheet, settings, free)
    unclaimed = [at for at in free if at not in roles.values()]
    unnamed = [at for at in unclaimed if not indicator_in(sheet, at, settings)[0]]
    is_long = {"indicator", "code"} <= roles.keys() and not declared
    if (declared or unnamed != unclaimed) and not is_long and not any(column.coder for column in declared):
        # Beside columns of indicators, a "score" is a total and a "category" describes the unit.
        roles = {role: at for role, at in roles.items() if role not in ("indicator", "code") or role in given}
    for role in ("coder", "conversation", "speaker"):
        asked = [
            at for at in unnamed if role in words(sheet.captions.get(at, "")) and at not in roles.values()
        ]
        if role not in roles and len(asked) == 1 and not holds_codes(sheet, asked[0], settings):
            roles[role] = asked[0]
    for role, at in sheet.fallbacks.items():
        if role not in roles and at not in roles.values():
            roles[role] = at
    if "coder" in roles and "coder" not in given and not sheet.values(roles["coder"]):
        # Coders who have a file each often leave this column empty.
        del roles["coder"]
    key = _with_unit_key(sheet, roles, given, [at for at in unnamed if at not in roles.values()])
    return key, [at for at in free if at not in key.values() and at != roles.get("unit_id")]


def indicator_in(sheet: Sheet, at: int, settings: Settings) -> tuple[str | None, list[str]]:
    """The indicator in a column's header or caption, and the other words there."""
    for title in (sheet.header[at], sheet.captions.get(at, "")):
        indicator, rest = take_name(title, settings.spellings)
        if indicator:
            return indicator, rest
    return None, []


def holds_codes(sheet: Sheet, at: int, settings: Settings) -> bool:
    title = words(sheet.header[at])
    if title & (names.SUMMARY_WORDS | names.ASIDE_WORDS):
        return False
    if names_a_coder(sheet.header[at]):
        if len(title) <= 2:
            return True
    elif title & names.BOOKKEEPING_WORDS:
        return False
    rules = CellRules(settings.labels_for(None), settings.missing)
    scale, codes, rest = settings.scale, 0, 0
    for cell, count in Counter(sheet.values(at)).items():
        reading = rules.read(cell)
        # A little beyond the scale still counts, so that a shifted column is reported and not skipped.
        if isinstance(reading, float) and scale.smallest - 1 <= reading <= scale.largest + 3:
            codes += count
        elif isinstance(reading, float | str):
            rest += count
    return codes > rest


def _by_header(sheet: Sheet, settings: Settings, free: Sequence[int]) -> Roles:
    free = [at for at in free if squashed(sheet.header[at]) not in settings.known]
    roles = _usual(sheet, settings, free)
    if "indicator" not in roles and "code" in roles:
        # Long files call this column many things, "item" and "code" among them. Its values give it away.
        for at in free:
            values = Counter(sheet.values(at))
            known = sum(n for value, n in values.items() if squashed(without_range(value)) in settings.known)
            if 2 * known > values.total():
                roles = _usual(sheet, settings, [other for other in free if other != at]) | {"indicator": at}
                break
    says_kind = "coded_by" not in roles or all(map(who_coded, sheet.values(roles["coded_by"])))
    if "coder" not in roles and not says_kind:
        roles["coder"] = roles.pop("coded_by")
    return roles


def _usual(sheet: Sheet, settings: Settings, free: Sequence[int]) -> Roles:
    """Headers that are a role's own come first, then the only one that has it among other words."""
    roles = find_roles(sheet, names.ROLES, settings.columns, free)
    for titles in (dict(enumerate(sheet.header)), sheet.captions):
        usual = {at: usual_role(titles.get(at, "")) for at in free if at not in roles.values()}
        counts = Counter(usual.values())
        roles |= {role: at for at, role in usual.items() if role and role not in roles and counts[role] == 1}
    return roles


def _with_unit_key(sheet: Sheet, roles: Roles, given: set[str], spare: Sequence[int]) -> Roles:
    """Settle which columns tell units apart."""
    roles = dict(roles)
    if {"unit_id", "conversation", "speaker"} <= roles.keys():
        if "unit_id" in given:
            del roles["speaker"]
        elif squashed(sheet.header[roles["unit_id"]]) != "unitid":
            # Beside a conversation and a speaker, a mere `id` numbers the rows.
            del roles["unit_id"]
    elif "conversation" in roles and "speaker" not in roles:
        persons = [at for at in spare if squashed(sheet.header[at]) in _PERHAPS_A_SPEAKER]
        if _recurs(sheet, roles, "unit_id", within="conversation") and "unit_id" not in given:
            roles["speaker"] = roles.pop("unit_id")
        elif len(persons) == 1 and "coder" in roles and "unit_id" not in roles:
            roles["speaker"] = persons[0]
    elif roles.keys().isdisjoint(("conversation", "unit_id")) and _recurs(
        sheet, roles, "speaker", within="group_id"
    ):
        roles["conversation"] = roles.pop("group_id")
    return roles


def _recurs(sheet: Sheet, roles: Roles, role: str, *, within: str) -> bool:
    """Whether most names in one column begin anew under each name in another, and so are no key alone."""
    if not {role, within} <= roles.keys():
        return False
    pairs = {(loose(cells[roles[role]]), loose(cells[roles[within]])) for cells in sheet.sample}
    counts = Counter(inner for inner, outer in pairs if inner and outer)
    return 2 * sum(count > 1 for count in counts.values()) > len(counts)
