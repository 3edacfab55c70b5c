"""Coding tools name coders by their e-mail addresses, which no result repeats."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import count

from coders.reference.model import ReferenceSet
from instrument.prose import reworded

_ADDRESS = re.compile(r"[^\s@]@[^\s@]+\.[^\W\d_]{2}")
NUMBERED = (
    'Coders who go by an e-mail address are "Coder 1" and so on, in the alphabetical order of the addresses.'
)


def address_stand_ins(coders: Iterable[str]) -> dict[str, str]:
    names = {name.casefold(): name for name in coders}
    free = (label for number in count(1) if (label := f"Coder {number}").casefold() not in names)
    return {names[key]: next(free) for key in sorted(names) if _ADDRESS.search(key)}


def without_addresses(reference: ReferenceSet) -> ReferenceSet:
    """The digest stays that of the codes as given."""
    if not (stand_ins := address_stand_ins(reference.coders)):
        return reference
    by_case = {address.casefold(): label for address, label in stand_ins.items()}
    addresses = re.compile("|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True))), re.IGNORECASE)

    def hidden(text: str) -> str:
        return reworded(
            text, partial(addresses.sub, lambda address: by_case.get(address[0].casefold(), "a coder"))
        )

    exclusions = (replace(e, places=tuple(map(hidden, e.places))) for e in reference.account.exclusions)
    return replace(
        reference,
        codes=reference.codes.assign(coder=reference.codes["coder"].cat.rename_categories(stand_ins)),
        attributes={name: tuple(map(hidden, values)) for name, values in reference.attributes.items()},
        account=replace(reference.account, exclusions=tuple(exclusions)),
        notes=(*map(hidden, reference.notes), NUMBERED),
        warnings=tuple(map(hidden, reference.warnings)),
    )
