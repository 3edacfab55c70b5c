"""From cells to codes: each cell's indicator, that indicator's scale, and what the cell says on it."""

import re
from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd

from coders.reference.cells import YES_OR_NO, CellRules, NoCode, Reading
from coders.reference.log import Log
from coders.reference.names import squashed, stated_range, without_range
from coders.reference.options import Settings
from coders.reference.rows import each
from coders.reference.scale import YES_NO, Scale
from instrument.files.grid import SuspectCell
from instrument.names import loose, one_spelling, tidy
from instrument.prose import listed

Scales = dict[str, Scale]
#: The code for each label of a REDCap field.
Choices = Mapping[str, Mapping[str, float]]


def with_indicators(cells: pd.DataFrame, settings: Settings, log: Log, source: str) -> pd.DataFrame:
    """Only the cells of indicators that are to be read."""

    def indicator(written: str, any_name: bool) -> str:
        accepted = settings.takes_any_indicator or (
            any_name and not settings.needs_text and not settings.mapped
        )
        bare = " ".join(without_range(written).split())
        return settings.known.get(squashed(written)) or settings.known.get(
            squashed(bare), bare if accepted else ""
        )

    unnamed = cells["written"] == ""
    log.faults(
        cells["place"][unnamed & (cells["cell"] != "")], "the row has a code but no indicator. Fill it in."
    )
    log.missing += int(unnamed.sum())
    cells = cells[~unnamed]
    names = each(indicator, cells["written"], cells["any_name"])
    cells = cells.assign(indicator=each(one_spelling(set(names)).get, names))
    present = {squashed(form) for name in {*cells["written"], *names} for form in (name, without_range(name))}
    has = f"It has {listed(sorted(set(cells['written'])), 12)}."
    log.problems += [
        f'--map {theirs}={ours}: {source} has no indicator "{theirs}". {has} '
        "The file's name for it goes on the left."
        for theirs, ours in settings.mapped.items()
        if squashed(theirs) in settings.known and squashed(theirs) not in present
    ]
    log.problems += [
        f'{source} has no indicator "{name}", which --scale or --map names. {has}'
        for name in settings.scales
        if squashed(name) not in present and name not in settings.mapped.values()
    ]
    unknown = cells[cells["indicator"] == ""].drop_duplicates("written")
    if not settings.mapped:
        log.problems += map(
            _unknown_indicator, unknown["place"], unknown["written"], [settings] * len(unknown)
        )
    elif len(unknown):
        log.notes.append(
            "Left out, since they are neither mapped nor the rubric's: "
            f"{listed(sorted(unknown['written']), 12)}."
        )
    return log.without(cells, cells["indicator"] == "", "the indicator is neither mapped nor the rubric's")


def _unknown_indicator(place: str, written: str, settings: Settings) -> str:
    rubric = settings.rubric
    otherwise = "" if settings.needs_text else " To keep the name, give the codes' range with --scale LO..HI."
    return (
        f'{place}: "{written}" is no indicator of the rubric {rubric.name}, which has '
        f'{listed(list(rubric.indicators), 12)}. To learn a rubric for it, run calibrate --new "{written}". '
        f'If it is one of those, say which with --map "{written}=NAME"; other names are then left '
        f"out.{otherwise}"
    )


def scales_of(cells: pd.DataFrame, settings: Settings, log: Log) -> Scales:
    """`--scale NAME=` decides. Then come a range in the header, answers of yes and no, and `--scale`."""
    scales, general = {}, settings.scale
    for name, own in cells.groupby("indicator")[["written", "header", "caption", "cell"]]:
        titles = {title for column in ("written", "header", "caption") for title in set(own[column])}
        stated = {Scale.of(text, levels=general.levels) for text in map(stated_range, titles) if text}
        answers = {
            cell.casefold() for cell in set(own["cell"]) if CellRules().read(cell) is not NoCode.MISSING
        }
        if answers and answers <= YES_OR_NO.keys() and not general.nominal:
            stated = {Scale.of(YES_NO, levels=general.levels)}
        # A survey's recodes begin at 1, whatever its question says.
        stated = {
            one
            for one in stated
            if one.span != general.span or (one.low != general.low and not general.declared)
        }
        if given := settings.own_scale(str(name), *set(own["written"])):
            stated = {given}
        elif len(stated) + general.declared > 1:
            ranges = " and ".join(sorted(map(str, stated | {general} if general.declared else stated)))
            log.problems.append(
                f"The headers, the answers and --scale give {name} the scales {ranges}. Say which holds, as "
                f'in --scale "{name}={min(map(str, stated))}".'
            )
        elif stated:
            log.notes.append(f"The scale of {name} was read from the file: {min(map(str, stated))}.")
        scales[str(name)] = stated.pop() if stated else general
    return scales


def read_cells(
    cells: pd.DataFrame, scales: Scales, choices: Choices, settings: Settings
) -> tuple[pd.DataFrame, Scales]:
    """Add `code`, NaN where there is none, and `reading`, which says why. Nominal scales get their labels."""

    @cache
    def rules(indicator: str, written: str, header: str) -> CellRules:
        labels = settings.labels_for(indicator, scales[indicator])
        labels |= {
            **choices.get(squashed(written), {}),
            **choices.get(squashed(header), {}),
            **settings.labels,
        }
        return CellRules(labels, settings.missing_for(written, indicator))

    def read(indicator: str, written: str, header: str, cell: str, label: str) -> Reading:
        own = rules(indicator, written, header)
        reading, by_label = own.read(cell), own.read(f"{cell} - {label}") if label else None
        if by_label is NoCode.CANNOT_RATE or (
            by_label is not None and squashed(label) in own.labels and reading is not NoCode.MISSING
        ):
            reading = by_label
        is_category = (
            scales[indicator].nominal
            and not isinstance(reading, NoCode)
            and not isinstance(cell, SuspectCell)
        )
        return 0.0 if is_category else reading

    readings = each(read, *(cells[column] for column in ("indicator", "written", "header", "cell", "label")))
    codes = np.array([one if isinstance(one, float) else np.nan for one in readings], dtype=float)
    scales = dict(scales)
    for name in (name for name, scale in scales.items() if scale.nominal):
        own = (cells["indicator"] == name).to_numpy() & ~np.isnan(codes)
        written = cells["label"][own].where(cells["label"][own] != "", cells["cell"][own])
        usual = {cell: tidy(form) for cell, form in one_spelling(set(written)).items()}
        labels = sorted(set(usual.values()), key=_natural)
        codes[own] = pd.Index(labels).get_indexer(pd.Index(written.map(usual)))
        scales[name] = Scale.of_categories(tuple(labels))
    return cells.assign(reading=pd.Series(readings, cells.index, object), code=codes), scales


def _natural(label: str) -> list[tuple[int, str]]:
    """So that 10 comes after 9."""
    return [(len(part) * part.isdecimal(), part) for part in re.split(r"(\d+)", label.casefold())]


def recoded(codes: pd.DataFrame, scales: Scales, settings: Settings, log: Log) -> tuple[pd.DataFrame, Scales]:
    """Yes/no indicators in place of the nominal ones that `--map THEIRS:CATEGORY=OURS` names."""
    made, spent = [], set()
    for theirs, category, ours in settings.recodes:
        name = settings.known[squashed(theirs)]
        own, labels = codes[codes["indicator"] == name], scales[name].labels
        chosen = [at for at, label in enumerate(labels) if loose(label) == loose(category)]
        is_yes = own["code"].isin(chosen) | (own["cell"] == category)
        if not is_yes.any():
            log.problems.append(
                f'--map {theirs}:{category}={ours}: no code of {theirs} is "{category}". Its categories are '
                f"{listed(labels, 30)}."
            )
        made.append(own.assign(indicator=ours, code=is_yes.astype(float).where(own["code"].notna())))
        spent.add(name)
    if not made:
        return codes, scales
    key = ["indicator", "unit", "coder", "adjudicated", "declared_repeat", "occasion"]
    any_of = pd.concat(made).sort_values("code", ascending=False, kind="stable").drop_duplicates(key)
    new = {name: Scale.of(YES_NO, levels=settings.scale.levels) for name in set(any_of["indicator"])}
    log.problems += [
        f"--map makes {name} from categories, but the file has {name} too. Give --column ignore=HEADER."
        for name in new.keys() & (scales.keys() - spent)
    ]
    kept = {name: scale for name, scale in scales.items() if name not in spent}
    return pd.concat([codes[~codes["indicator"].isin(spent)], any_of], ignore_index=True), kept | new
