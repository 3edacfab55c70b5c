"""Joining a coded probability sample to a cohort's scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from calibration.fit.overlap import fitted_entries, overlap
from calibration.fit.provenance import repeated_fits
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.prose import Caution, listed_in_quotes
from instrument.rubric.model import Rubric

FEW_CODED_GROUPS = 10
#: The weights should add up to about the number of units in the cohort. Beyond this factor, they do not.
WIDEST_MISMATCH = 1.5


@dataclass(frozen=True)
class Correction:
    """The coded sample behind the corrected figures."""

    reference: str
    codebook_version: str | None
    coded_by: str
    units: int
    groups: int
    out_of_fold: tuple[str, ...]
    #: The indicators whose codes say only yes or no, and so correct no level.
    yes_no: tuple[str, ...]


def with_sample(
    scores: pd.DataFrame,
    reference: ReferenceSet,
    rubric: Rubric,
    warnings: list[str],
    *,
    indicators: Sequence[str],
    at_least: int,
) -> tuple[pd.DataFrame, Correction]:
    """Adds `probability`, and the `human_` and `held_out_` forms of `level` and `appeared`."""
    scales = {name: scale for name, scale in reference.scales.items() if name in indicators}
    if problems := list(_scale_problems(reference, indicators, at_least)):
        raise InputError(problems)
    reference = replace(
        reference.keeping(reference.codes["indicator"].isin(scales).to_numpy()), scales=scales
    )
    scores, yes_no = (
        scores[scores["indicator"].isin(indicators)],
        tuple(n for n in scales if scales[n].yes_no),
    )
    human = _human_codes(reference, at_least)
    human["human_level"] = human["human_level"].mask(human["indicator"].isin(yes_no))
    if not human["unit_id"].isin(scores["unit_id"]).any():
        raise InputError(
            f"No coded unit is in the cohort. The sample has {listed_in_quotes(human['unit_id'])}; the "
            f"cohort has {listed_in_quotes(scores['unit_id'])}. Give the transcripts that were coded, with "
            "the same speakers' names."
        )
    warnings += reference.warnings
    held_out = _held_out_levels(rubric, reference, warnings)
    keys = zip(human["indicator"], human["unit_id"], strict=True)
    human["held_out_level"] = [held_out.get(name, {}).get(unit, math.nan) for name, unit in keys]
    joined = scores.merge(human, on=["unit_id", "indicator"], how="left")
    joined["held_out_level"] = joined["held_out_level"].fillna(joined["level"])
    joined["held_out_appeared"] = joined["held_out_level"] >= at_least
    coded = joined[joined["human_appeared"].notna()]
    # Whole sessions if those were coded, and the thirds that were.
    segment = joined["segment"].fillna("")
    alike = joined["unit_id"][segment.isin(segment[coded.index]) | joined["turn"].notna()]
    unrated = {reference.units[n].unit_id for n in reference.of_kind("unrated", "unratable")["unit"]}
    if reference.inclusion_probability is None and (unseen := set(alike) - set(coded["unit_id"]) - unrated):
        raise InputError(
            f"Some of the cohort was not coded ({listed_in_quotes(sorted(unseen))}), and the coded units "
            "have no inclusion probabilities. A convenience sample cannot correct a cohort. Draw one with "
            "`calibrant study sample`, or add an inclusion_probability column if it was random."
        )
    outside = sorted(set(human["unit_id"]) - set(scores["unit_id"]))
    warnings += _doubts(reference, coded, outside, cohort_units=alike.nunique())
    source = reference.digest, reference.codebook_version, reference.coded_by
    return joined, Correction(
        *source, coded["unit_id"].nunique(), coded["group_id"].nunique(), tuple(held_out), yes_no
    )


def _scale_problems(reference: ReferenceSet, indicators: Sequence[str], at_least: int) -> Iterator[str]:
    paired = any(name in indicators for name in reference.indicators)
    for name, scale in reference.scales.items():
        if scale.nominal and (name in indicators or not paired):
            yield (
                f"The codes of {name} are categories ({listed_in_quotes(scale.labels)}), which have no mean. "
                f"Say which of them an indicator looks for, with --map {name}:CATEGORY={indicators[0]}."
            )
        elif scale.yes_no and name in indicators and at_least > 1:
            yield f"--at-least {at_least}: the codes of {name} are yes or no, with no levels. Leave it out."
    if not paired:
        yield (
            f"The codes are of {listed_in_quotes(reference.indicators)}, and the scores of "
            f"{listed_in_quotes(indicators)}. Pair them with --map THEIRS=OURS, or leave out --reference."
        )


def _held_out_levels(
    rubric: Rubric, reference: ReferenceSet, warnings: list[str]
) -> dict[str, dict[str, int]]:
    """A rubric errs less on units that it was fitted to, which would shrink the correction.

    Only the last fit can be repeated. Repeating it on texts that it never saw would give the errors
    of another scorer than the cohort's.
    """
    entries, reference = fitted_entries(rubric), reference.share(sealed=False)
    last, earlier = (
        set(overlap(rubric.revised(provenance={"fitted_on": fits}), reference))
        for fits in (entries[-1:], entries[:-1])
    )
    if rubric.provenance.get("reference") == reference.digest:
        last |= set(rubric.provenance.get("indicators", ())) & set(reference.indicators)
    try:
        repeated = repeated_fits(rubric, reference) if last else {}
    except InputError:
        repeated = {}
    levels = {
        name: dict(zip(fit.coded.unit_ids, fit.held_out.level.tolist(), strict=True))
        for name, fit in repeated.items()
        if name in last
    }
    fitted = {name for entry in entries for name in entry["indicators"]} & set(reference.indicators)
    if stale := sorted(earlier | (last - levels.keys())):
        doubt = (
            f"The rubric or an ancestor was fitted on these coded texts ({', '.join(stale)}) by a fit that "
            "cannot be repeated out of fold here, so the correction is too small and its intervals "
            "too narrow. " + ("Code a fresh sample." if reference.conversations else "Give the transcripts.")
        )
        warnings.append(Caution("fitted_on_sample", doubt))
    elif fitted and reference.conversations is None:
        doubt = (
            f"Without text, it is not known whether the rubric was fitted on these coded units "
            f"({', '.join(sorted(fitted))}). If it was, give the transcripts."
        )
        warnings.append(Caution("fitted_on_sample", doubt))
    return levels


def _human_codes(reference: ReferenceSet, at_least: int) -> pd.DataFrame:
    """Each unit's adjudicated code where it has one, else the mean over its coders. None if unratable."""
    # A mean or rescaled code has reached a level when it rounds to it.
    level = reference.codes["level"]
    codes = reference.codes.assign(human_level=level, human_appeared=level >= at_least - 0.5)
    by_precedence = [
        codes[codes["kind"] == kind]
        .groupby(["unit", "indicator"], as_index=False)[["human_level", "human_appeared"]]
        .mean()
        for kind in ("unratable", "adjudicated", "rating")
    ]
    human = pd.concat(by_precedence).drop_duplicates(["unit", "indicator"]).dropna()
    unit, probability = human.pop("unit"), reference.inclusion_probability
    return human.astype({"indicator": str}).assign(
        unit_id=[reference.units[n].unit_id for n in unit],
        probability=1.0 if probability is None else probability[unit],
    )


def _doubts(
    reference: ReferenceSet, coded: pd.DataFrame, outside: list[str], *, cohort_units: int
) -> Iterator[str]:
    if outside:
        yield Caution("coded_outside", "Coded, but not in the cohort, so not used: {names}.", names=outside)
    if (groups := coded["group_id"].nunique()) < FEW_CODED_GROUPS:
        yield Caution(
            "few_coded_groups", f"Few groups were coded ({groups}), so the corrected intervals are rough."
        )
    if reference.coded_by == "model":
        yield Caution(
            "model_coded",
            "A model coded the sample, so the corrected figures estimate that model's codes, not people's.",
        )
    if sealed := int(reference.sealed.sum()):
        yield Caution(
            "sealed_used",
            f"The correction uses the {sealed:,} sealed units too, and so shows the tool's mean error "
            "on them. If their final test is still to come, do not revise the rubric in the light of it.",
        )
    # For each indicator, since some may have been coded for only a part of the sample.
    represented = (1 / coded["probability"]).groupby(coded["indicator"]).sum()
    ratio = represented / cohort_units
    if len(odd := represented[(ratio <= 1 / WIDEST_MISMATCH) | (ratio >= WIDEST_MISMATCH)]):
        counts = ", ".join(f"{count:,.0f} for {name}" for name, count in odd.items())
        yield Caution(
            "sample_mismatch",
            f"The cohort has {cohort_units:,} units, but the coded sample stands for about {counts}. "
            "The correction holds only if the sample was drawn at random from this whole cohort.",
        )
    # The sample's groups cannot stand in for the cohort's, since they say nothing of uncoded sessions.
    theirs = coded["unit_id"].map({unit.unit_id: unit.group_id for unit in reference.units})
    ours = coded["group_id"].groupby(theirs).nunique()
    if split := list(ours.index[ours > 1]):
        yield Caution(
            "groups_differ",
            "The coded sample joins sessions into groups that this cohort keeps apart: {names}. So "
            "groups are overcounted and intervals too narrow. Give the same groups with --groups.",
            names=split,
        )
