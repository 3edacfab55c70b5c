"""The sealed share of a reference set: kept from every fit, and evaluated only on request."""

from collections.abc import Mapping

import numpy as np

from calibration.agreement.between import between_coders
from calibration.agreement.coded import coded_indicator
from calibration.agreement.tool import ToolAgreement, ToolScores, tool_against_coders
from calibration.agreement.verdict import PassMarks
from calibration.fit.crossfit import written_words
from calibration.fit.optimum import Floats
from calibration.fit.overlap import overlap
from calibration.fit.scanned import ScannedUnits
from coders.reference.model import ReferenceSet
from instrument.rubric.model import Rubric
from instrument.scanner.spans import Flags
from instrument.scores import levels_of


def sealed_units(reference: ReferenceSet) -> Flags:
    """A group is sealed whole if any of its units is."""
    return np.isin(reference.unit_group, reference.unit_group[reference.sealed])


def without_sealed(reference: ReferenceSet) -> ReferenceSet:
    return reference.keeping(~sealed_units(reference)[reference.codes["unit"]])


def only_sealed(reference: ReferenceSet) -> ReferenceSet:
    return reference.keeping(sealed_units(reference)[reference.codes["unit"]])


def sealed_test(
    sealed: ReferenceSet,
    rubric: Rubric,
    cuts: Mapping[str, tuple[float, ...]],
    *,
    marks: PassMarks,
    outside: Mapping[str, Floats] | None,
) -> dict[str, ToolAgreement]:
    """The adopted rubric, or the `outside` numbers with these cuts, against the sealed units' codes."""
    seen, found = overlap(rubric, sealed) if outside is None else {}, {}
    for name in (name for name in cuts if len(sealed.of(name))):
        everything = coded_indicator(sealed, name)
        if not (coded := everything.ratable()).codes.units:
            continue
        if outside is None:
            scanned = ScannedUnits.of(
                sealed.conversations or (), sealed.segments, coded.unit_ids, rubric, name
            )
            raw, words = scanned.count(rubric.indicators[name].markers).raw, scanned.words
            raw, words = raw[: len(coded.rows)], words[: len(coded.rows)]
        else:
            raw, words = outside[name][coded.rows], written_words(sealed)[coded.rows]
        scores, between = (
            ToolScores(raw, levels_of(raw, cuts[name]), words),
            between_coders(everything, marks=marks),
        )
        found[name] = tool_against_coders(coded, scores, between, marks=marks, fitted_on_these=name in seen)
    return found
