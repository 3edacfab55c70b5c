"""A calibration's codes and scores under opaque ids, and repeating its figures from those alone."""

import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calibration.agreement.between import between_coders
from calibration.agreement.coded import CodedIndicator, coded_indicator
from calibration.agreement.verdict import PassMarks
from calibration.fit.crossfit import CrossFit, Cutter
from calibration.fit.evaluation import held_out_figures
from calibration.fit.result import Calibration
from calibration.release.contents import FIT_FILE
from calibration.release.figures import Difference, between
from calibration.release.folder import Release, published_fit
from calibration.release.repeating import concluded
from calibration.scorers.scored import Scored
from coders.reference.scale import Scale
from instrument.files.csv_output import csv_text
from instrument.files.json_documents import read_json
from instrument.results import plain, to_json
from instrument.rubric.catalog import RUBRIC_FILE, load_rubric
from instrument.rubric.model import Rubric
from instrument.rubric.toml_file import complete_text
from instrument.units import Unit, are_turns
from reliability.arrays import codes_of
from reliability.ratings import Ratings

CODES_FILE, SCORES_FILE, DESIGN_FILE = "codes.csv", "scores.csv", "design.json"
README = Path(__file__).with_name("bundle.md")
_LIBRARIES = ("calibrant", "numpy", "scipy", "pandas")


def bundle_files(rubric: Rubric, fit: Mapping[str, Any], again: Calibration) -> dict[str, str]:
    reference, codes, scores, design = again.reference.share(sealed=False), [], [], {}
    people = codes_of(np.array([f"{unit.conversation}/{unit.speaker}" for unit in reference.units]))
    for name, result in again.indicators.items():
        coded, cross = coded_indicator(reference, name), result.fit
        given, rows = coded.codes, cross.coded.rows
        ratings = {"unit": coded.rows[given.unit], "group": given.groups[given.unit], "coder": given.coder}
        codes.append(
            pd.DataFrame(
                {"indicator": name, **ratings, "code": given.value, "weight": given.weights[given.unit]}
            )
        )
        own = {"indicator": name, "unit": rows, "speaker": people[rows], "fold": cross.fold + 1}
        own |= {
            "words": cross.parent.words,
            "raw_before": cross.parent.raw,
            "level_before": cross.parent.level,
        }
        if cross.by_fold:
            own |= {"raw_held_out": cross.held_out.raw, "level_held_out": cross.held_out.level}
        if again.settings.fit != "cuts":
            own |= {f"raw_fit_{n}": each.raw for n, each in enumerate((cross.candidate, *cross.by_fold))}
        scores.append(pd.DataFrame(own))
        design[name] = {
            "scale": asdict(replace(coded.scale, labels=())),
            "categories": coded.categories,
            "anonymous_coders": coded.anonymous,
            "turns": are_turns(coded.units),
            "parent_fitted_on_these": cross.parent.seen,
        }
    versions = {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}
    return {
        "README.md": README.read_text(encoding="utf-8"),
        RUBRIC_FILE: complete_text(rubric),
        FIT_FILE: to_json(fit),
        DESIGN_FILE: to_json({"format": 1, "versions": versions, "indicators": design}),
        CODES_FILE: _csv(pd.concat(codes)),
        SCORES_FILE: _csv(pd.concat(scores)),
    }


def repeated_from_bundle(bundle: Release) -> Release:
    """Raises `InputError` unless the coders' agreement, the cuts and the held-out figures come out again."""
    folder = bundle.folder
    fit, rubric = published_fit(folder), load_rubric(folder)
    codes, scores, found = _numbers(folder / CODES_FILE), _numbers(folder / SCORES_FILE), list[Difference]()
    for name, design in read_json(folder / DESIGN_FILE)["indicators"].items():
        found += _differences(name, fit, design, codes[name], scores[name], rubric)
    learned = (
        "" if fit["settings"]["fit"] == "cuts" else f", and so would learning the {fit['settings']['fit']}"
    )
    needs_text = f"The scores and folds were taken as given. Making them again would need the text{learned}."
    return concluded(replace(bundle, warnings=(*bundle.warnings, needs_text)), fit, found, stretched=set())


def _differences(
    name: str,
    fit: Mapping[str, Any],
    design: Mapping[str, Any],
    codes: pd.DataFrame,
    scores: pd.DataFrame,
    rubric: Rubric,
) -> Iterator[Difference]:
    published, marks = fit["indicators"][name], PassMarks(**fit["pass_marks"])
    everything = _coded(name, design, codes, scores, fit["reference"]["coded_by"])
    coded, agreement = everything.ratable(), between_coders(everything, marks=marks)
    fold, cutter = (
        scores["fold"].to_numpy(np.intp) - 1,
        Cutter(coded, fit["settings"]["objective"], rubric.stress),
    )
    raw, words = scores["raw_before"].to_numpy(), scores["words"].to_numpy(np.intp)
    parent = Scored(raw, words, words, seen=design["parent_fitted_on_these"]).cut_at(
        tuple(published["cuts"]["before"])
    )
    fits = []
    # No unit is in fold -1, so the first fit is to all.
    for number in range(-1, published["held_out"]["folds"]):
        own = scores.get(f"raw_fit_{number + 1}", scores["raw_before"]).to_numpy()
        fits.append(replace(parent, raw=own).cut_at(cutter.fit(own, fold != number)))
    cross = CrossFit(cutter, parent, fits[0], fold, tuple(fits[1:]), fits[0], {})
    tools, figures = held_out_figures(cross, agreement, marks)
    adopted = tools["after" if published["decision"] == "refit" else "before"]
    repeated: dict[str, Any] = {
        "agreement": agreement.agreement,
        "cuts": {"after": fits[0].cuts},
        "held_out": figures,
    }
    repeated |= {"adopted": adopted, "verdict": adopted.verdict}
    expected = {key: published[key] for key in repeated}
    expected |= {"cuts": {"after": published["cuts"]["after"]}}
    expected |= {"held_out": {when: published["held_out"][when] for when in figures}}
    return between(expected, plain(repeated), (name,))


def _coded(
    name: str, design: Mapping[str, Any], codes: pd.DataFrame, scores: pd.DataFrame, coded_by: Any
) -> CodedIndicator:
    rows, first, unit = np.unique(codes["unit"].to_numpy(np.intp), return_index=True, return_inverse=True)
    groups, coder = codes["group"].to_numpy(np.intp)[first], codes["coder"].to_numpy(np.intp)
    weights, speaker = (
        codes["weight"].to_numpy()[first],
        dict(zip(scores["unit"], scores["speaker"], strict=True)),
    )
    units = (
        Unit(str(row), str(group), str(group), str(speaker.get(row)), None, row if design["turns"] else None)
        for row, group in zip(rows.tolist(), groups.tolist(), strict=True)
    )
    return CodedIndicator(
        name=name,
        rows=rows,
        units=tuple(units),
        coder_names=tuple(map(str, range(coder.max() + 1))),
        codes=Ratings.from_long(unit, coder, codes["code"].to_numpy(), groups=groups, weights=weights),
        scale=Scale(**design["scale"] | {"labels": ()}),
        categories=design["categories"] and tuple(design["categories"]),
        coded_by=coded_by,
        unratable=np.setdiff1d(rows, scores["unit"].to_numpy(np.intp)),
        anonymous=design["anonymous_coders"],
    )


def _csv(table: pd.DataFrame) -> str:
    return csv_text(list(table.columns), table.itertuples(index=False))


def _numbers(path: Path) -> dict[str, pd.DataFrame]:
    """By indicator."""
    table = pd.read_csv(path, dtype=object, keep_default_na=False, na_values=[""]).set_index("indicator")
    # Python's own reading of a float is exact, and pandas' may be a last digit out, across a cut.
    return {str(name): rows for name, rows in table.map(float).groupby("indicator")}
