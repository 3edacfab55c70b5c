"""Putting one indicator's fit into a rubric. New points must not change what its other levels mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from calibration.fit.crossfit import CrossFit, coded_conversations
from calibration.fit.scanned import alone
from calibration.fit.weights import weights_of, with_weights
from coders.reference.model import ReferenceSet
from instrument.rubric.model import Rubric
from instrument.scoring import score_conversations
from instrument.units import are_turns, unit_noun
from reliability.arrays import Floats


def with_fit(rubric: Rubric, fit: CrossFit, reference: ReferenceSet) -> Rubric:
    """`rubric` still has the parent's form of the indicator."""
    name, units, fitted = fit.coded.name, fit.coded.units, fit.candidate.rubric or rubric
    old, new, own = rubric.indicators[name], fitted.indicators[name], fit.candidate.cuts
    rescored = (new, weights_of(fitted, name)) != (old, weights_of(rubric, name))

    # A yes/no fit has one cut, the least for level 1. The higher levels keep theirs, if above it.
    higher = old.cuts_for(units)[len(own) :]
    higher = equated(higher, fit.parent.raw, fit.candidate.raw) if rescored else higher
    cuts = fit.cutter.allowed((*own, *(max(cut, own[-1]) for cut in higher)))
    changes: dict[str, Any] = {"cuts": cuts, "cuts_origin": "fitted", "cuts_fitted_on": unit_noun(units)}
    if not are_turns(units):
        changes["turn_cuts"] = None if rescored else old.turn_cuts
    elif rescored:
        talk = [replace(c, turn_numbers=None) for c in coded_conversations(reference, fit.coded)]
        column = list(rubric.indicators).index(name)
        before, after = (score_conversations(talk, alone(r, name)).raw[:, column] for r in (rubric, fitted))
        changes |= {"turn_cuts": cuts, "cuts": fit.cutter.allowed(equated(old.cuts, before, after))}
    else:
        changes = {"turn_cuts": cuts}

    rubric = rubric.revised(language=rubric.language if rubric.language.uptake else fitted.language)
    rubric = rubric.with_indicator(name, markers=new.markers, scorecard=new.scorecard, **changes)
    return with_weights(rubric, name, weights_of(fitted, name))


def equated(cuts: Sequence[float], before: Floats, after: Floats) -> tuple[float, ...]:
    """Cuts on the new scores that the same share of these units reach.

    One that all or none reached stays as many standard deviations beyond them.
    """
    stretch = after.std() / before.std() if before.std() > 1e-9 and after.std() > 1e-9 else 1.0
    rising, moved = np.sort(after), []
    for cut in cuts:
        below = int((before < cut).sum())
        if below == len(before):
            moved.append(rising[-1] + (cut - before.max()) * stretch)
        elif below == 0:
            moved.append(rising[0] - (before.min() - cut) * stretch)
        else:
            moved.append((rising[below - 1] + rising[below]) / 2)
    return tuple(round(float(cut), 4) + 0.0 for cut in moved)
