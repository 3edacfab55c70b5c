"""From the codes as read to a checked reference set in its one order."""

import hashlib
import json
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from coders.reference import checks
from coders.reference.checks import Entries, Mask, Names, Positions, same_as_previous
from coders.reference.collecting import Circumstances, Collector
from coders.reference.joining import join_texts
from coders.reference.log import Log
from coders.reference.model import Account, CodedBy, Ratings, ReferenceSet, Remark
from coders.reference.names import squashed
from coders.reference.options import ReferenceOptions, who_coded
from coders.reference.scale import Scale
from coders.reference.units import CodedUnit, noted_spellings
from instrument.files.errors import InputError
from instrument.names import tidy
from instrument.prose import Caution, listed

DIGEST_LENGTH = 16
Value = TypeVar("Value", bound=Hashable)


def assemble(collected: Collector, options: ReferenceOptions, *, source: str) -> ReferenceSet:
    """`source` names the files in messages."""
    settings, log = collected.settings, collected.log
    _check_indicators(collected, source)
    rated = zip(collected.mention, collected.coder, strict=True)
    units, positions = collected.book.units(rated, texts_stand_alone=options.get("transcripts") is None)
    remarks = tuple(Remark(units[positions[at]].unit, *rest) for at, *rest in collected.remarks)
    entries, names = _entries(collected, units, positions)
    entries = checks.set_summaries_apart(entries, names, log)
    checks.check_scale(entries, names, settings.scale, log)
    continuous = checks.continuous_indicators(entries, names, settings, log)
    entries = checks.without_duplicates(entries, names, collected.absent_columns, log)
    coded_by = _coded_by(collected)
    checks.check_twins(entries, names, collected.coders_by_title, log)
    log.stop_on_problems()
    checks.warn_of_lookalikes(entries, names, log)
    checks.warn_of_gaps(entries, names, settings.scale, log)
    checks.warn_of_unlikely_coders(names, log)

    coded = [units[position] for position in _used(entries.unit)]
    texts = join_texts(coded, options, log, needs_text=settings.needs_text, source=source)
    lacking = np.array([id(unit) in texts.lacking for unit in units])[entries.unit]
    entries = _numbered(entries.without(lacking, "no text was found for the unit", log), log)
    entries, units, names = _in_order(entries, units, names)
    probabilities = _probabilities(units, log)
    log.stop_on_problems()

    parts = {
        name: _ratings(entries.where(chosen), settings.scale) for name, chosen in _kinds(entries).items()
    }
    if settings.needs_text and not len(parts["ratings"]):
        raise InputError(
            f"{source} holds no coder's own code, only adjudicated ones or \"cannot rate\". Add the coders' "
            "codes."
        )
    sealed_groups = {unit.own_group for unit in units if unit.sealed}
    return ReferenceSet(
        indicators=tuple(names.indicators),
        units=tuple(unit.unit for unit in units),
        coders=tuple(names.coders),
        **parts,  # type: ignore[arg-type]
        scale=settings.scale,
        continuous=continuous & set(names.indicators),
        mapped_from={
            ours: theirs for theirs, ours in sorted(settings.mapped.items()) if ours in names.indicators
        },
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
        account=_account(parts, log),
        coded_without_text=texts.coded_without_text,
        text_without_codes=texts.text_without_codes,
        notes=tuple(dict.fromkeys(log.notes)),
        warnings=tuple(dict.fromkeys(log.warnings)),
        digest=_digest(entries, units, names, settings.scale),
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
        reasons = "".join(f" Some were left out because {found.reason}." for found in log.exclusions)
        raise InputError(
            f"{source} holds no codes.{reasons} Check that it is the file that the coders filled in."
        )


def _factor(values: Sequence[Value]) -> tuple[Positions, list[Value]]:
    position = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(position.__getitem__, values), dtype=np.intp, count=len(values)), list(position)


def _used(column: Positions) -> list[int]:
    return [int(position) for position in np.flatnonzero(np.bincount(column))]


def _entries(
    collected: Collector, units: Sequence[CodedUnit], positions: Sequence[int]
) -> tuple[Entries, Names]:
    def named(what: str, written: Sequence[str]) -> tuple[Positions, list[str]]:
        numbers, spellings = _factor(written)
        usual = noted_spellings(what, spellings, collected.log)
        # Sorted, so that no message depends on the order of the rows.
        position = {name: at for at, name in enumerate(sorted(set(usual.values())))}
        return np.array([position[usual[spelling]] for spelling in spellings])[numbers], list(position)

    indicator, indicators = named("indicator", collected.indicator)
    coder, coders = named("coder", collected.coder)
    numbers, distinct = _factor(collected.circumstances)
    shared = dict(zip(Circumstances._fields, zip(*distinct, strict=True), strict=True))
    file, files = _factor(shared["file"])
    entries = Entries(
        indicator=indicator,
        unit=np.array(positions, dtype=np.intp)[collected.mention],
        coder=coder,
        occasion=np.array(shared["occasion"], dtype=np.intp)[numbers],
        code=np.array(collected.code),
        adjudicated=np.array(shared["adjudicated"])[numbers],
        declared_repeat=np.array(shared["declared_repeat"])[numbers],
        file=file[numbers],
        batch=np.array(shared["batch"], dtype=object)[numbers],
        note=np.array(shared["note"], dtype=object)[numbers],
        place=np.array(collected.place, dtype=object),
    )
    return entries, Names(indicators, [unit.unit_id for unit in units], coders, files)


def _numbered(entries: Entries, log: Log) -> Entries:
    """Number each coder's codes of a unit from 1. The entries come sorted from the check for duplicates."""
    later = same_as_previous(entries.indicator, entries.unit, entries.coder, entries.adjudicated)
    rows = np.arange(len(later))
    first = np.maximum.accumulate(np.where(later, 0, rows))
    numbered = replace(entries, occasion=rows - first + 1)
    return numbered.without(entries.declared_repeat[first], "it repeats a rating that is not there", log)


def _in_order(
    entries: Entries, units: Sequence[CodedUnit], names: Names
) -> tuple[Entries, list[CodedUnit], Names]:
    """Keep the names that are used, sorted, and sort the entries by them."""

    def ranked(column: Positions, labels: Sequence[str]) -> tuple[Positions, list[int]]:
        kept = sorted(_used(column), key=labels.__getitem__)
        rank = np.zeros(len(labels), dtype=np.intp)
        rank[kept] = np.arange(len(kept))
        return rank[column], kept

    # Joining gave the units the transcripts' spelling, so their ids may have changed.
    unit_ids = [unit.unit_id for unit in units]
    indicator, indicators = ranked(entries.indicator, names.indicators)
    unit, kept = ranked(entries.unit, unit_ids)
    coder, coders = ranked(entries.coder, names.coders)
    order = np.lexsort((entries.adjudicated, entries.occasion, coder, unit, indicator))
    return (
        replace(entries, indicator=indicator, unit=unit, coder=coder).where(order),
        [units[at] for at in kept],
        Names(
            [names.indicators[at] for at in indicators],
            [unit_ids[at] for at in kept],
            [names.coders[at] for at in coders],
        ),
    )


def _kinds(entries: Entries) -> dict[str, Mask]:
    rated = ~np.isnan(entries.code)
    independent = rated & ~entries.adjudicated
    return {
        "ratings": independent & (entries.occasion == 1),
        "repeats": independent & (entries.occasion > 1),
        "adjudicated": rated & entries.adjudicated,
        "unrated": ~rated & ~entries.adjudicated,
        "unratable": ~rated & entries.adjudicated,
    }


def _ratings(entries: Entries, scale: Scale) -> Ratings:
    return Ratings(
        indicator=entries.indicator,
        unit=entries.unit,
        coder=entries.coder,
        occasion=entries.occasion,
        code=entries.code,
        level=scale.to_levels(entries.code),
        batch=entries.batch,
        note=entries.note,
        place=entries.place,
    )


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
    found = {who_coded(written) for written in collected.coded_by}
    if stated == "people" and "model" in found:
        log.problems.append("--coded-by says people, but the column coded_by says that a model gave codes.")
    if {"people", "model"} <= found:
        log.warnings.append(
            Caution(
                "mixed_coders",
                "A model gave some of the codes and people others. The set counts as model-labelled.",
            )
        )
    return "model" if "model" in found else stated or ("people" if found == {"people"} else "unstated")


def _codebook_version(collected: Collector) -> str | None:
    versions = sorted(collected.codebooks)
    if len(versions) > 1:
        collected.log.warnings.append(
            Caution("several_codebooks", f"The codes were given under several codebooks: {listed(versions)}.")
        )
    return ", ".join(versions) or None


def _account(parts: dict[str, Ratings], log: Log) -> Account:
    excluded = sum(found.count for found in log.exclusions)
    return Account(
        cells=sum(map(len, parts.values())) + log.missing + excluded,
        used=len(parts["ratings"]),
        repeats=len(parts["repeats"]),
        adjudicated=len(parts["adjudicated"]),
        missing=log.missing,
        cannot_rate=len(parts["unrated"]) + len(parts["unratable"]),
        excluded=excluded,
        exclusions=log.exclusions,
    )


def _digest(entries: Entries, units: Sequence[CodedUnit], names: Names, scale: Scale) -> str:
    """Covers the codes, their scale, and the units with their design and any text that the file holds."""
    facts = [
        (unit_id, unit.own_group, unit.inclusion_probability, unit.sealed, unit.text and tidy(unit.text))
        for unit_id, unit in zip(names.units, units, strict=True)
    ]
    digest = hashlib.sha256(
        json.dumps([scale.low, scale.high, names.indicators, names.coders, facts]).encode()
    )
    for column in (entries.indicator, entries.unit, entries.coder, entries.occasion, entries.adjudicated):
        digest.update(column.astype("<i8").tobytes())
    digest.update(np.nan_to_num(entries.code, nan=np.inf).astype("<f8").tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]
