"""From the codes as read to a checked reference set in its one order."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from coders.reference import checks
from coders.reference.collecting import Circumstances, Collector
from coders.reference.joining import join_texts
from coders.reference.log import Log
from coders.reference.model import Account, CodedBy, Kind, ReferenceSet, Remark
from coders.reference.names import squashed
from coders.reference.options import ReferenceOptions, who_coded
from coders.reference.scale import Scale
from coders.reference.units import CodedUnit, noted_spellings
from instrument.files.errors import InputError
from instrument.names import tidy
from instrument.prose import Caution, listed

DIGEST_LENGTH = 16
_ORDER = ["indicator", "unit", "coder", "occasion", "adjudicated"]


def assemble(collected: Collector, options: ReferenceOptions, *, source: str) -> ReferenceSet:
    """`source` names the files in messages."""
    settings, log = collected.settings, collected.log
    _check_indicators(collected, source)
    rated = zip(collected.mention, collected.coder, strict=True)
    units, positions = collected.book.units(rated, texts_stand_alone=options.get("transcripts") is None)
    remarks = tuple(Remark(units[positions[remark[0]]].unit, *remark[1:]) for remark in collected.remarks)
    codes = checks.set_summaries_apart(_as_read(collected, units, positions), log)
    checks.check_scale(codes, settings.scale, log)
    continuous = checks.continuous_indicators(codes, settings, log)
    codes = checks.without_duplicates(codes, collected.absent_columns, log)
    coded_by = _coded_by(collected)
    checks.check_twins(codes, collected.coders_by_title, log)
    log.stop_on_problems()
    checks.warn_of_lookalikes(codes, log)
    checks.warn_of_gaps(codes, settings.scale, log)
    checks.warn_of_unlikely_coders(list(codes["coder"].cat.categories), log)

    coded = [units[position] for position in np.unique(codes["unit"])]
    texts = join_texts(coded, options, log, needs_text=settings.needs_text, source=source)
    lacking = codes["unit"].isin([at for at, unit in enumerate(units) if unit in texts.lacking])
    codes = checks.without(codes, lacking, "no text was found for the unit", log)
    codes, units = _in_order(_numbered(codes, log), units)
    probabilities = _probabilities(units, log)
    log.stop_on_problems()

    codes = codes.assign(kind=_kinds(codes), level=settings.scale.to_levels(codes["code"].to_numpy()))
    if codes.empty or (settings.needs_text and not (codes["kind"] == "rating").any()):
        raise InputError(
            f"{source} holds no coder's own code, only adjudicated ones or \"cannot rate\". Add the coders' "
            "codes."
        )
    indicators = codes["indicator"].cat.categories
    sealed_groups = {unit.own_group for unit in units if unit.sealed}
    return ReferenceSet(
        codes=codes[
            ["indicator", "unit", "coder", "occasion", "kind", "code", "level", "batch", "note", "place"]
        ],
        units=tuple(unit.unit for unit in units),
        scales={name: replace(settings.scale, continuous=name in continuous) for name in indicators},
        mapped_from={ours: theirs for theirs, ours in sorted(settings.mapped.items()) if ours in indicators},
        inclusion_probability=None if probabilities is None else np.array(probabilities),
        sealed=np.array([unit.own_group in sealed_groups for unit in units]),
        attributes={
            name: tuple(unit.attributes.get(name, "") for unit in units)
            for name in sorted({name for unit in units for name in unit.attributes})
        },
        conversations=texts.conversations,
        segments=texts.segments,
        coded_by=coded_by,
        codebook_version=_codebook_version(collected),
        account=_account(codes, log),
        coded_without_text=texts.coded_without_text,
        text_without_codes=texts.text_without_codes,
        notes=tuple(dict.fromkeys(log.notes)),
        warnings=tuple(dict.fromkeys(log.warnings)),
        digest=_digest(codes, units, settings.scale),
        remarks=remarks,
    )


def _check_indicators(collected: Collector, source: str) -> None:
    log, seen = collected.log, collected.indicators
    written = {squashed(name) for name in seen}
    for theirs, ours in collected.settings.mapped.items():
        if squashed(theirs) not in written:
            log.problems.append(
                f'--map {theirs}={ours}: {source} has no indicator "{theirs}". It has '
                f"{listed(sorted(seen), 12)}. The file's name for it goes on the left."
            )
    if left_out := sorted(name for name, ours in seen.items() if ours is None):
        log.notes.append(f"Left out, since they are neither mapped nor the rubric's: {listed(left_out, 12)}.")
    if blank := sorted({ours for ours in seen.values() if ours} - set(collected.indicator)):
        log.warnings.append(f"Every cell is blank for {listed(blank)}.")
    if not collected.code:
        log.stop_on_problems()
        reasons = "".join(f" Some were left out because {exclusion.reason}." for exclusion in log.exclusions)
        raise InputError(
            f"{source} holds no codes.{reasons} Check that it is the file that the coders filled in."
        )


def _as_read(collected: Collector, units: Sequence[CodedUnit], positions: Sequence[int]) -> pd.DataFrame:
    def named(what: str, written: Sequence[str]) -> "pd.Categorical[str]":
        usual = noted_spellings(what, dict.fromkeys(written), collected.log)
        # Sorted, so that no message depends on the order of the rows.
        return pd.Categorical([usual[name] for name in written], sorted(set(usual.values())))

    unit = np.array(positions, dtype=np.intp)[collected.mention]
    codes = pd.DataFrame(collected.circumstances, columns=list(Circumstances._fields))
    return codes.assign(
        indicator=named("indicator", collected.indicator),
        coder=named("coder", collected.coder),
        unit=unit,
        unit_id=np.array([one.unit_id for one in units], dtype=object)[unit],
        code=collected.code,
        place=collected.place,
        file=pd.Categorical(codes["file"], codes["file"].unique()),
    )


def _numbered(codes: pd.DataFrame, log: Log) -> pd.DataFrame:
    """Number each coder's codes of a unit from 1. They come sorted from the check for duplicates."""
    own = codes.groupby(["indicator", "unit", "coder", "adjudicated"])
    orphans = own["declared_repeat"].transform("first")
    numbered = codes.assign(occasion=own.cumcount() + 1)
    return checks.without(numbered, orphans, "it repeats a rating that is not there", log)


def _in_order(codes: pd.DataFrame, units: Sequence[CodedUnit]) -> tuple[pd.DataFrame, list[CodedUnit]]:
    """Keep the units, coders and indicators that are used, and sort the codes by their names."""
    # Joining gave the units the transcripts' spelling, so their ids may have changed.
    used = sorted(np.unique(codes["unit"]).tolist(), key=lambda at: units[at].unit_id)
    codes = codes.assign(
        unit=pd.Index(used).get_indexer(pd.Index(codes["unit"])),
        indicator=codes["indicator"].cat.remove_unused_categories(),
        coder=codes["coder"].cat.remove_unused_categories(),
    )
    return codes.sort_values(_ORDER, ignore_index=True), [units[at] for at in used]


def _kinds(codes: pd.DataFrame) -> pd.Categorical:
    unrated, resolved = codes["code"].isna(), codes["adjudicated"]
    kinds = {
        "unratable": unrated & resolved,
        "unrated": unrated,
        "adjudicated": resolved,
        "repeat": codes["occasion"] > 1,
    }
    return pd.Categorical(np.select(list(kinds.values()), list(kinds), "rating"), get_args(Kind))


def _probabilities(units: Sequence[CodedUnit], log: Log) -> list[float] | None:
    given = [unit.inclusion_probability for unit in units if unit.inclusion_probability is not None]
    for unit in units if given else ():
        if unit.inclusion_probability is None:
            log.fault(unit.place, "the unit has no inclusion probability, though others have. Fill it in.")
    return given or None


def _coded_by(collected: Collector) -> CodedBy:
    log, stated = collected.log, collected.settings.coded_by
    for written, place in collected.coded_by.items():
        if who_coded(written) is None:
            log.fault(place, f'"{written}" does not say who coded. Write people or model.')
    kinds = {who_coded(written) for written in collected.coded_by}
    if stated == "people" and "model" in kinds:
        log.problems.append("--coded-by says people, but the column coded_by says that a model gave codes.")
    if {"people", "model"} <= kinds:
        log.warnings.append(
            Caution(
                "mixed_coders",
                "A model gave some of the codes and people others. The set counts as model-labelled.",
            )
        )
    return "model" if "model" in kinds else stated or ("people" if kinds == {"people"} else "unstated")


def _codebook_version(collected: Collector) -> str | None:
    versions = sorted(collected.codebooks)
    if len(versions) > 1:
        collected.log.warnings.append(
            Caution("several_codebooks", f"The codes were given under several codebooks: {listed(versions)}.")
        )
    return ", ".join(versions) or None


def _account(codes: pd.DataFrame, log: Log) -> Account:
    excluded = sum(exclusion.count for exclusion in log.exclusions)
    kinds = codes["kind"].value_counts().to_dict()
    return Account(
        cells=len(codes) + log.missing + excluded,
        used=kinds["rating"],
        repeats=kinds["repeat"],
        adjudicated=kinds["adjudicated"],
        missing=log.missing,
        cannot_rate=kinds["unrated"] + kinds["unratable"],
        excluded=excluded,
        exclusions=log.exclusions,
    )


def _digest(codes: pd.DataFrame, units: Sequence[CodedUnit], scale: Scale) -> str:
    """Covers the codes, their scale, and the units with their design and any text that the file holds."""
    facts = [
        (unit.unit_id, unit.own_group, unit.inclusion_probability, unit.sealed, tidy(unit.text))
        for unit in units
    ]
    indicator, coder = codes["indicator"].cat, codes["coder"].cat
    described = [scale.low, scale.high, list(indicator.categories), list(coder.categories), facts]
    digest = hashlib.sha256(json.dumps(described).encode())
    for column in (indicator.codes, codes["unit"], coder.codes, codes["occasion"], codes["adjudicated"]):
        digest.update(column.to_numpy("<i8").tobytes())
    digest.update(codes["code"].fillna(np.inf).to_numpy("<f8").tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]
