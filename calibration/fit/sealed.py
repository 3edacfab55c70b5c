"""The sealed share of a reference set: kept from every fit, and evaluated only on request."""

from collections.abc import Mapping

import numpy as np

from calibration.agreement.between import between_coders
from calibration.agreement.coded import coded_indicator
from calibration.agreement.tool import ToolAgreement, judge
from calibration.agreement.verdict import PassMarks
from calibration.scorers.scored import Scorer
from coders.reference.model import ReferenceSet
from instrument.scanner.spans import Flags


def sealed_units(reference: ReferenceSet) -> Flags:
    """A group is sealed whole if any of its units is."""
    return np.isin(reference.unit_group, reference.unit_group[reference.sealed])


def without_sealed(reference: ReferenceSet) -> ReferenceSet:
    return reference.keeping(~sealed_units(reference)[reference.codes["unit"]])


def only_sealed(reference: ReferenceSet) -> ReferenceSet:
    return reference.keeping(sealed_units(reference)[reference.codes["unit"]])


def sealed_test(
    sealed: ReferenceSet, scorer: Scorer, cuts: Mapping[str, tuple[float, ...]], *, marks: PassMarks
) -> dict[str, ToolAgreement]:
    """The scorer, with these cuts, against the sealed units' codes."""
    everything = {name: coded_indicator(sealed, name) for name in cuts if len(sealed.of(name))}
    return {
        name: judge(
            scorer.scored(ratable).cut_at(cuts[name]),
            ratable,
            between_coders(coded, marks=marks),
            marks=marks,
        )
        for name, coded in everything.items()
        if (ratable := coded.ratable()).codes.units
    }
