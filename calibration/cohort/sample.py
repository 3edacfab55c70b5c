"""Joining a coded probability sample to a cohort's scores."""

import numpy as np
import pandas as pd

from calibration.cohort.results import Correction
from calibration.fit.overlap import overlap
from calibration.fit.provenance import held_out_scores
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.rubric.model import Rubric
from instrument.texts.log import listed

FEW_CODED_GROUPS = 10
#: The weights should add up to about the number of units in the cohort. Beyond this factor, they do not.
WIDEST_MISMATCH = 1.5


def with_sample(
    scores: pd.DataFrame, reference: ReferenceSet, rubric: Rubric, *, at_least: int
) -> tuple[pd.DataFrame, Correction, list[str]]:
    """The scores with the columns that the corrected estimates need."""
    human = _human_codes(reference, at_least)
    outside = sorted(set(human["unit_id"]) - set(scores["unit_id"]))
    if len(outside) == human["unit_id"].nunique():
        raise InputError(
            f"No coded unit is in the cohort. The sample has {listed(outside)}. Give its transcripts."
        )
    held_out, stale = _held_out_levels(rubric, reference)
    human["held_out_level"] = [
        held_out.get(name, {}).get(unit, np.nan)
        for name, unit in zip(human["indicator"], human["unit_id"], strict=True)
    ]
    joined = scores.merge(human, on=["unit_id", "indicator"], how="left")
    joined["held_out_level"] = joined["held_out_level"].fillna(joined["level"])
    coded = joined[joined["human_level"].notna()]
    alike = joined[joined["segment"].fillna("").isin(coded["segment"].fillna(""))]["unit_id"].nunique()
    if reference.inclusion_probability is None and coded["unit_id"].nunique() < alike:
        raise InputError(
            "The coded units have no inclusion probabilities, and a convenience sample cannot correct a "
            "cohort. Draw one with `calibrant study sample`, or add an inclusion_probability column if it "
            "was random."
        )
    correction = Correction(
        reference.digest,
        reference.coded_by,
        coded["unit_id"].nunique(),
        coded["group_id"].nunique(),
        tuple(held_out),
    )
    return joined, correction, [*reference.warnings, *stale, *_doubts(coded, correction, alike, outside)]


def _held_out_levels(rubric: Rubric, reference: ReferenceSet) -> tuple[dict[str, dict[str, int]], list[str]]:
    """A rubric errs less on units that it was fitted to, which would shrink the correction."""
    seen = set(overlap(rubric, reference))
    if rubric.provenance.get("reference") == reference.digest:
        seen |= set(rubric.provenance.get("indicators", ()))
    try:
        repeated = held_out_scores(rubric, reference) if seen else {}
    except InputError:
        repeated = {}
    levels = {
        name: dict(zip(found.unit_ids, found.level.tolist(), strict=True))
        for name, found in repeated.items()
        if name in seen
    }
    stale = sorted(seen - levels.keys())
    return levels, [
        f"The rubric was fitted on these coded texts ({', '.join(stale)}) by a fit that cannot be repeated "
        "out of fold, so the correction is too small and its intervals too narrow. Code a fresh sample."
    ] * bool(stale)


def _human_codes(reference: ReferenceSet, at_least: int) -> pd.DataFrame:
    """Each unit's adjudicated code where it has one, else the mean over its coders."""
    parts = []
    for ratings in (reference.adjudicated, reference.ratings):
        # A mean or rescaled code has reached a level when it rounds to it.
        columns = {"human_level": ratings.level, "human_appeared": ratings.level >= at_least - 0.5}
        parts.append(pd.DataFrame(columns).groupby([ratings.unit, ratings.indicator]).mean())
    codes = pd.concat(parts)
    codes = codes[~codes.index.duplicated()]
    unit, indicator = (codes.index.get_level_values(n).to_numpy(dtype=int) for n in (0, 1))
    probability = reference.inclusion_probability
    return codes.reset_index(drop=True).assign(
        unit_id=[reference.units[n].unit_id for n in unit],
        indicator=[reference.indicators[n] for n in indicator],
        probability=1.0 if probability is None else probability[unit],
    )


def _doubts(coded: pd.DataFrame, correction: Correction, cohort_units: int, outside: list[str]) -> list[str]:
    represented = float((1 / coded.drop_duplicates("unit_id")["probability"]).sum())
    doubts = {
        f"Coded, but not in the cohort, so not used: {listed(outside)}.": bool(outside),
        f"The coded sample stands for about {represented:,.0f} units, but the cohort has {cohort_units:,}. "
        "The correction holds only if the sample was drawn from this whole cohort.": (
            not 1 / WIDEST_MISMATCH < represented / cohort_units < WIDEST_MISMATCH
        ),
        f"Only {correction.groups} groups were coded, so the corrected intervals are rough.": (
            correction.groups < FEW_CODED_GROUPS
        ),
        "A model coded the sample, so the corrected figures estimate that model's codes, not people's.": (
            correction.coded_by == "model"
        ),
    }
    return [doubt for doubt, holds in doubts.items() if holds]
