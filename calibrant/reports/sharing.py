"""What stands in for names in a shareable report."""

from collections.abc import Iterable, Mapping, Sequence

from instrument.names import loose
from instrument.prose import Caution, counted


def shareable_warnings(warnings: Sequence[str]) -> tuple[str, ...]:
    """Any warning may quote a name or a line, unless it is a `Caution`."""
    kept = [warning.without_names for warning in warnings if isinstance(warning, Caution)]
    if private := len(warnings) - len(kept):
        kept.append(
            f"The full report has {counted(private, 'other warning')} about the files that were read."
        )
    return tuple(dict.fromkeys(kept))


def numbered(kind: str, names: Iterable[str]) -> dict[str, str]:
    return {name: f"{kind} {number}" for number, name in enumerate(sorted(set(names)), 1)}


def subgroup_stand_ins(column: str, units: Mapping[str, int], names: Iterable[str]) -> dict[str, str]:
    """A subgroup keeps its label, unless that is one of the `names` or it has a single unit."""
    known = set(map(loose, names))
    telling = (value for value, count in units.items() if count == 1 or loose(value) in known)
    return {value: value for value in units} | numbered(column, telling)
