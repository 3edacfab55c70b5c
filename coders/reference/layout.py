"""Which column of a sheet holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from coders.reference import names
from coders.reference.names import squashed
from coders.reference.sheets import Sheet
from instrument.files.errors import InputError
from instrument.prose import listed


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
    warnings: Sequence[str] = field(default=())

    @cached_property
    def has_units(self) -> bool:
        return not self.roles.keys().isdisjoint((*names.UNIT_ROLES, "text"))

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
    found = {role: at for role, header in given if role in roles for at in positions_of(sheet, header)[:1]}
    for titles in (dict(enumerate(sheet.header)), sheet.captions):
        keys = {at: squashed(titles[at]) for at in free if at in titles}
        for role, headers in roles.items():
            for key in map(squashed, headers):
                matches = [at for at in keys if keys[at] == key and at not in found.values()]
                if len(matches) > 1 and role not in found and role != "note":
                    raise InputError(
                        f'{sheet.name}: {len(matches)} columns are headed "{titles[matches[0]]}". '
                        "Rename or delete all but one."
                    )
                if matches:
                    found.setdefault(role, matches[0])
    return found


def positions_of(sheet: Sheet, header: str) -> list[int]:
    key = squashed(header)
    return [
        at
        for at, title in enumerate(sheet.header)
        if title and key in (squashed(title), squashed(sheet.captions.get(at, title)))
    ]
