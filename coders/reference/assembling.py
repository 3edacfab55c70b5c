"""From the rows and cells as read to a checked reference set in its one order."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from coders.reference import checks
from coders.reference.cells import NoCode, yes_or_no
from coders.reference.codes import recoded
from coders.reference.independence import independent_codes, with_second_files
from coders.reference.joining import Texts
from coders.reference.log import Log
from coders.reference.model import Account, CodedBy, Kind, ReferenceSet, Remark
from coders.reference.options import Settings, who_coded
from coders.reference.rows import OTHER, each
from coders.reference.scale import Scale
from coders.reference.units import checked, spelled_alike
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.names import tidy
from instrument.prose import Caution, listed

DIGEST_LENGTH = 16
_ORDER = ["indicator", "unit", "coder", "occasion", "adjudicated"]
_OCCASIONS = {"": 1, "first": 1, "test": 1, "second": 2, "retest": 2, "repeat": 2, "third": 3}


def with_circumstances(
    cells: pd.DataFrame, rows: pd.DataFrame, units: pd.DataFrame, log: Log
) -> pd.DataFrame:
    """Each cell with what its row says: its unit, occasion, batch and note."""
    occasion = checked(
        rows,
        "occasion",
        _occasion,
        "is not an occasion. Number each coder's ratings of a unit 1, 2 and so on.",
        log,
    )
    resolved = checked(
        rows,
        "adjudicated",
        yes_or_no,
        "is neither yes nor no. Say whether the row is an adjudicated code.",
        log,
    )
    shared = rows[["unit", "batch", "note", "file", "declared_repeat"]].assign(
        occasion=occasion.where(occasion != "", 1).astype(int),
        adjudicated=resolved.astype(bool),
        row_place=rows["place"],
    )
    codes = cells[
        ["row", "indicator", "written", "coder", "coder_guessed", "cell", "reading", "code", "place"]
    ].join(shared, on="row")
    return codes.assign(unit_id=each(lambda unit: unit.unit_id, units["unit"])[codes["unit"]])


def remarks_of(cells: pd.DataFrame, units: pd.DataFrame) -> tuple[Remark, ...]:
    noted = cells[(cells["reading"] == NoCode.MISSING) & (cells["note"] != "")]
    columns = (noted[name] for name in ("coder", "indicator", "note", "row_place"))
    return tuple(map(Remark, units["unit"].iloc[noted["unit"]], *columns))


def checked_codes(
    cells: pd.DataFrame, scales: dict[str, Scale], settings: Settings, log: Log, *, trusted: bool
) -> tuple[pd.DataFrame, dict[str, Scale]]:
    """The cells that hold an answer. Coders are `trusted` where a study has kept its own list of them."""
    blank = cells["reading"] == NoCode.MISSING
    log.missing += int(blank.sum())
    if unused := sorted(set(cells["indicator"][blank]) - set(cells["indicator"][~blank])):
        log.warnings.append(f"Every cell is blank for {listed(unused)}.")
    codes = cells[~blank]
    if settings.anonymous_coders:
        codes = codes.sort_values("code", kind="stable")
        seat = codes.groupby(["indicator", "unit"]).cumcount() + 1
        codes = codes.assign(
            coder=[f"rating {n} of {unit}" for n, unit in zip(seat, codes["unit_id"], strict=True)]
        )
    log.faults(
        codes["row_place"][codes["coder"] == ""],
        "the row has a code but no coder. Fill it in, or give --anonymous-coders.",
    )
    codes = codes.assign(coder=spelled_alike("coder", codes["coder"], log))
    if not trusted and not settings.anonymous_coders:
        codes = independent_codes(with_second_files(codes, settings, log), settings, log)
    faulty = each(lambda reading: isinstance(reading, str), codes["reading"]).astype(bool)
    for place, problem in codes.loc[faulty, ["place", "reading"]].itertuples(index=False):
        log.fault(place, problem)
    codes = codes[~faulty & (codes["coder"] != "")]
    continuous = checks.check_scales(codes, scales, settings, log)
    codes, scales = recoded(checks.without_duplicates(codes, log), scales, settings, log)
    checks.check_twins(codes, log)
    log.stop_on_problems()
    checks.warn_of_lookalikes(codes, log)
    scales = {name: replace(scale, continuous=name in continuous) for name, scale in scales.items()}
    return codes, {
        name: replace(scale, levels=2) if scale.yes_no else scale for name, scale in scales.items()
    }


def reference_set(
    codes: pd.DataFrame,
    units: pd.DataFrame,
    texts: Texts,
    scales: Mapping[str, Scale],
    rows: pd.DataFrame,
    remarks: tuple[Remark, ...],
    settings: Settings,
    log: Log,
    source: str,
) -> ReferenceSet:
    """`source` names the files in messages."""
    codes = log.without(codes, ~codes["unit"].isin(list(texts.units)), "no text was found for the unit")
    # Number each coder's codes of a unit from 1.
    codes = codes.sort_values(["declared_repeat", "occasion"], kind="stable")
    own = codes.groupby(["indicator", "unit", "coder", "adjudicated"])
    orphans = own["declared_repeat"].transform("first")
    codes = log.without(
        codes.assign(occasion=own.cumcount() + 1), orphans, "it repeats a rating that is not there"
    )
    # Joining gave the units the transcripts' spelling, so their ids may have changed.
    used = sorted(
        set(codes["unit"]),
        key=lambda at: (
            texts.units[at].unit_id
            if texts.units[at].turn is None
            else (texts.units[at].conversation, texts.units[at].turn)
        ),
    )
    units, joined = units.loc[used], tuple(texts.units[at] for at in used)
    scales = {name: scales[name] for name in sorted(set(codes["indicator"]))}
    codes = codes.assign(
        unit=pd.Index(used).get_indexer(pd.Index(codes["unit"])),
        indicator=pd.Categorical(codes["indicator"], list(scales)),
        coder=pd.Categorical(codes["coder"], sorted(set(codes["coder"]))),
        kind=_kinds(codes),
        level=np.nan,
    ).sort_values(_ORDER, ignore_index=True)
    for name, scale in scales.items():
        codes.loc[codes["indicator"] == name, "level"] = scale.to_levels(
            codes["code"][codes["indicator"] == name].to_numpy()
        )
    weighted = units["inclusion_probability"] != ""
    log.faults(
        units["place"][~weighted & bool(weighted.any())],
        "the unit has no inclusion probability, though others have. Fill it in.",
    )
    coded_by = _coded_by(rows, settings.coded_by, log)
    log.stop_on_problems()
    if codes.empty or (settings.needs_text and not (codes["kind"] == "rating").any()):
        raise InputError(
            f"{source} holds no coder's own code, only adjudicated ones or \"cannot rate\". Add the coders' "
            "codes."
        )
    probabilities = units["inclusion_probability"].to_numpy(float) if weighted.any() else None
    groups = pd.Series([unit.group_id for unit in joined], units.index)
    facts = zip(
        joined,
        [None] * len(joined) if probabilities is None else probabilities.tolist(),
        units["sealed"].tolist(),
        units["text"],
        strict=True,
    )
    versions = sorted(set(rows["codebook_version"]) - {""})
    if len(versions) > 1:
        log.warnings.append(
            Caution("several_codebooks", f"The codes were given under several codebooks: {listed(versions)}.")
        )
    log.notes += [
        f"Left out, since {one.reason}: {one.count:,} (first at {one.places[0]})." for one in log.exclusions
    ]
    return ReferenceSet(
        codes=codes[
            ["indicator", "unit", "coder", "occasion", "kind", "code", "level", "batch", "note", "place"]
        ],
        units=joined,
        scales=scales,
        mapped={theirs: ours for theirs, ours in sorted(settings.mapped.items()) if ours in scales},
        inclusion_probability=probabilities,
        sealed=units["sealed"].groupby(groups).transform("any").to_numpy(bool),
        attributes={
            name.removeprefix(OTHER): tuple(units[name])
            for name in sorted(units.columns)
            if name.startswith(OTHER) and (units[name] != "").any()
        },
        conversations=texts.conversations,
        segments=texts.segments,
        coded_by=coded_by,
        codebook_version=", ".join(versions) or None,
        account=_account(codes, log),
        coded_without_text=texts.coded_without_text,
        uncoded_conversations=texts.uncoded_conversations,
        text_without_codes=texts.text_without_codes,
        notes=tuple(dict.fromkeys(log.notes)),
        warnings=tuple(dict.fromkeys(log.warnings)),
        digest=_digest(
            codes, [(u.unit_id, u.group_id, p, sealed, tidy(text)) for u, p, sealed, text in facts], scales
        ),
        remarks=remarks,
        anonymous=settings.anonymous_coders,
    )


def _occasion(cell: str) -> int | None:
    number = _OCCASIONS.get(cell.casefold(), parse_number(cell))
    return int(number) if number is not None and 0 <= number < 1e6 and not number % 1 else None


def _kinds(codes: pd.DataFrame) -> pd.Categorical:
    unrated, resolved = codes["code"].isna(), codes["adjudicated"]
    kinds = {
        "unratable": unrated & resolved,
        "unrated": unrated,
        "adjudicated": resolved,
        "repeat": codes["occasion"] > 1,
    }
    return pd.Categorical(np.select(list(kinds.values()), list(kinds), "rating"), get_args(Kind))


def _coded_by(rows: pd.DataFrame, stated: CodedBy | None, log: Log) -> CodedBy:
    kinds = set(
        checked(
            rows,
            "coded_by",
            lambda cell: cell and who_coded(cell),
            "does not say who coded. Write people or model.",
            log,
        )
    ) - {""}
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


def _digest(codes: pd.DataFrame, facts: Sequence[object], scales: Mapping[str, Scale]) -> str:
    """Covers the codes, their scales, and the units with their design and any text that the file holds."""
    ranges = [(scale.low, scale.high, *scale.labels) for scale in scales.values()]
    indicator, coder = codes["indicator"].cat, codes["coder"].cat
    described = [
        *(ranges[0] if len(set(ranges)) == 1 else ranges),
        list(indicator.categories),
        list(coder.categories),
        facts,
    ]
    digest = hashlib.sha256(json.dumps(described).encode())
    for column in (indicator.codes, codes["unit"], coder.codes, codes["occasion"], codes["adjudicated"]):
        digest.update(column.to_numpy("<i8").tobytes())
    digest.update(codes["code"].fillna(np.inf).to_numpy("<f8").tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]
