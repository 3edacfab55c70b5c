"""A fitted rubric's identity and record, from which its parent and its fit can be had again."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from calibration.agreement.coded import coded_indicator
from calibration.fit.carrying import with_fit
from calibration.fit.crossfit import CrossFit, CrossFitter
from calibration.fit.evaluation import IndicatorFit
from calibration.fit.overlap import fitted_entries, fitted_on, overlap
from calibration.fit.settings import Settings
from calibration.fit.weights import weights_of, with_weights
from calibration.scorers.rubric import RubricScorer
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import built_in_names, load_rubric
from instrument.rubric.editing import next_version
from instrument.rubric.model import NAME_PATTERN, Rubric
from instrument.rubric.verdicts import Judged, verdicts_of
from instrument.rubric.wording import Marker
from instrument.units import unit_noun

#: Weights and phrases of format 1 came from another learner, so those fits cannot be repeated.
FORMAT = 2
LONGEST_NAME = 50
NO_SCORECARD = "none"
MODEL_CAVEAT = "This rubric was fitted to model-labelled codes, which are no evidence of validity."


def name_problems(name: str | None) -> Iterator[str]:
    if name in built_in_names():
        yield (
            f"--name {name}: that name is reserved for the built-in rubric. "
            f"Choose another, such as {name}-local."
        )
    elif name is not None and not (re.fullmatch(NAME_PATTERN, name) and len(name) <= LONGEST_NAME):
        yield (
            f"--name {name!r} will not do. Use up to {LONGEST_NAME} lower-case letters, digits and hyphens, "
            "such as our-workshops."
        )


def default_name(parent: Rubric) -> str:
    return f"{parent.name}-local" if parent.name in built_in_names() else parent.name


def fitted_rubric(
    parent: Rubric,
    fits: Mapping[str, IndicatorFit],
    reference: ReferenceSet,
    settings: Settings,
    *,
    name: str,
) -> Rubric:
    """The parent's next minor version, with the candidates of these indicators."""
    rubric = parent
    for result in fits.values():
        rubric = with_fit(rubric, result.fit, reference)
    rows = np.unique(np.concatenate([result.fit.coded.rows for result in fits.values()]))
    provenance = {
        "format": FORMAT,
        "lineage": [*parent.lineage, parent.signature],
        "reference": reference.digest,
        "coded_by": reference.coded_by,
        "reading": reference.read_with,
        "settings": settings.to_dict(),
        "indicators": {key: _record(result, parent, rubric) for key, result in fits.items()},
        "fitted_on": [*fitted_entries(parent), fitted_on(reference, rows.tolist(), fits)],
    } | ({"added_uptake": True} if rubric.language != parent.language else {})
    by_model = reference.coded_by == "model" and MODEL_CAVEAT not in parent.caveats
    return rubric.revised(
        name=name,
        version=next_version(parent.version),
        parent=parent.signature,
        description=f"{parent.name}@{parent.version}, with {settings.fit} fitted for {', '.join(fits)}.",
        caveats=(*parent.caveats, *[MODEL_CAVEAT] * by_model),
        provenance=provenance,
    )


def with_verdicts(
    rubric: Rubric, parent: Rubric, fits: Mapping[str, IndicatorFit], reference: ReferenceSet
) -> Rubric:
    """Record those of `fits`, and keep the parent's wherever the rubric still scores as it did."""

    def scoring(of: Rubric, entry: Judged) -> object:
        own = of.indicators[entry.indicator]
        return own.markers, own.scorecard, (entry.unit == "turn" and own.turn_cuts) or own.cuts

    kind = unit_noun(reference.units)
    verdicts = [
        entry.model_copy(update={"digest": rubric.digest})
        for entry in verdicts_of(parent)
        if scoring(parent, entry) == scoring(rubric, entry)
        and (entry.unit != kind or entry.indicator not in fits)
    ]
    verdicts += (
        Judged(
            indicator=name, unit=kind, verdict=fit.verdict, coded_by=reference.coded_by, digest=rubric.digest
        )
        for name, fit in fits.items()
    )
    return rubric.revised(
        provenance=rubric.provenance | {"verdicts": [entry.model_dump() for entry in verdicts]}
    )


def _settings_of(rubric: Rubric) -> Settings:
    """Those of the fit that made the rubric."""
    try:
        settings = Settings.from_dict(rubric.provenance["settings"])
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{rubric.signature} has no record of a fit. Give a rubric that calibrate wrote."
        ) from None
    if settings.fit != "cuts" and rubric.provenance.get("format") != FORMAT:
        raise InputError(
            f"The {settings.fit} of {rubric.signature} were fitted by an earlier version of Calibrant, and "
            "only that version can repeat the fit. Use it, or calibrate again."
        )
    return settings


def parent_of(rubric: Rubric) -> Rubric:
    """Undo the recorded fit. The result scores exactly as the parent does; its prose may differ."""
    try:
        parent = rubric
        for name, record in rubric.provenance["indicators"].items():
            parent = _undone(parent, name, record["parent"])
        if rubric.provenance.get("added_uptake"):
            parent = parent.revised(language=parent.language.model_copy(update={"uptake": None}))
        name, version = re.split("[@+]", rubric.parent or "")[:2]
        earlier = {"lineage": rubric.provenance["lineage"][:-1], "fitted_on": fitted_entries(rubric)[:-1]}
        parent = parent.revised(name=name, version=version, parent=None, provenance=earlier)
    except (KeyError, TypeError, ValueError, AttributeError):
        parent = rubric
    if parent.signature != rubric.parent:
        raise InputError(
            f"{rubric.signature} was not written by calibrate, or was edited since, so its fit cannot be "
            "repeated. Give the rubric as calibrate wrote it."
        )
    return parent


def repeated_fits(
    rubric: Rubric, reference: ReferenceSet, progress: Progress = no_progress
) -> dict[str, CrossFit]:
    """Repeat the rubric's last fit on this reference set, for each indicator that it fitted on these texts.

    On the set that it was fitted to, these are the fits behind its report. Sealed units, which no fit
    has seen, are left out, and so is an indicator coded in a single group.
    """
    open_part = reference.share(sealed=False)
    if not (seen := overlap(rubric, open_part)):
        return {}
    fitter = CrossFitter(
        open_part, RubricScorer(parent_of(rubric), open_part), _settings_of(rubric), progress
    )
    fits = {}
    for name in (name for name in seen if name in rubric.provenance["indicators"]):
        coded = coded_indicator(open_part, name).ratable()
        if coded.codes.group_count > 1:
            fits[name] = fitter.fit(coded)
    return fits


def _record(result: IndicatorFit, parent: Rubric, fitted: Rubric) -> dict[str, Any]:
    name = result.fit.coded.name
    old, before, after = parent.indicators[name], weights_of(parent, name), weights_of(fitted, name)
    undo = {
        "cuts": list(old.cuts),
        "turn_cuts": list(old.turn_cuts or ()),
        "weights": {key: weight for key, weight in before.items() if after.get(key, weight) != weight},
        "retired": [
            m.model_dump(mode="json", exclude_defaults=True) for m in old.markers if m.name not in after
        ],
    }
    if old.scorecard != fitted.indicators[name].scorecard:
        undo["scorecard"] = _card_record(parent, name)
    counts = {
        "unit": unit_noun(result.fit.coded.units),
        "units": result.units,
        "groups": result.groups,
        "coders": result.coders or "unnamed",
    }
    changed = {key: value for key, value in undo.items() if value}
    return counts | {"decision": result.decision, "verdict": result.verdict, "parent": changed}


def _card_record(parent: Rubric, name: str) -> str | dict[str, Any]:
    """A built-in rubric's hundreds of rows need not be copied."""
    if name not in parent.scorecards:
        return NO_SCORECARD
    if (
        parent.name in built_in_names()
        and load_rubric(f"{parent.name}@{parent.version}").digest == parent.digest
    ):
        return parent.signature
    return parent.scorecards[name].model_dump(mode="json", exclude_defaults=True)


def _undone(rubric: Rubric, name: str, undo: Mapping[str, Any]) -> Rubric:
    own = rubric.indicators[name]
    card = undo.get("scorecard", own.scorecard)
    if isinstance(card, str):
        card = None if card == NO_SCORECARD else load_rubric(card).scorecards[name]
    kept = (marker for marker in own.markers if marker.name not in undo.get("lacked", ()))
    rubric = rubric.with_indicator(
        name,
        cuts=tuple(undo["cuts"]),
        turn_cuts=tuple(undo.get("turn_cuts", ())) or None,
        markers=(*kept, *map(Marker.model_validate, undo.get("retired", ()))),
        scorecard=card,
    )
    return with_weights(rubric, name, undo.get("weights", {}))
