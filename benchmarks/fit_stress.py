"""Fit the weights and boosts that stress@0.6.0 marks as `fitted`, and write them into its file.

    python benchmarks/fit_stress.py CORPORA

It reads the development part of `sad_stress` and the model-labelled texts in fixtures/stress/labels.json.
It starts from 0.5.0 and not from the numbers in the file, so a second run changes nothing.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
from scipy.optimize import least_squares
from scipy.sparse import csr_array
from validity import COMPARISONS, labelled_units

from instrument.conversation import Conversation
from instrument.engines.stress_sums import LEXICAL
from instrument.rubric import Rubric, load_rubric, read_rubric
from instrument.rubric.catalog import BUILT_IN
from instrument.rubric.stress_rules import COMPONENTS
from instrument.scoring import score_conversations
from reliability.arrays import Floats

FILE = BUILT_IN / "stress-0.6.0.toml"
LABELS = Path(__file__).parent.parent / "fixtures/stress/labels.json"
#: The number that a mean severity should get: calm up to 3 of 10, and Emotional load from about 8.
SEVERITIES, NUMBERS = (0, 2, 4, 6, 8, 10), (0, 0, 16, 31, 44, 55)
#: Few sentences lie outside these severities, and theirs are the labels that most need to be right.
MIDDLING, END_COUNTS_AS = (2, 6), 5
#: A labelled text aims this far inside its label's bounds, and counts as this many rated sentences.
MARGIN, LABEL_COUNTS_AS = 6, 130
#: How hard each number is held to its start, and the starting weight of a marker that 0.5.0 lacks.
PULL, NEW_WEIGHT = 12.0, 6.0


def starting_rubric() -> Rubric:
    """Weights start as in 0.5.0, and each boost at the least weight of its category."""
    rubric = read_rubric(FILE)[0]
    assert rubric.stress is not None
    earlier = {marker.name: marker.weight for _, marker in load_rubric("stress@0.5.0").markers}
    markers = [
        m.model_copy(update={"weight": earlier.get(m.name, NEW_WEIGHT)}) if m.origin == "fitted" else m
        for _, m in rubric.markers
    ]
    boosts = tuple(
        b.model_copy(update={"points": int(min(m.weight for m in markers if m.category == b.category))})
        if b.origin == "fitted"
        else b
        for b in rubric.stress.boosts
    )
    stress = rubric.stress.model_copy(update={"boosts": boosts})
    return rubric.with_indicator("stress", markers=markers).revised(stress=stress)


def scorer(texts: list[str], rubric: Rubric) -> Callable[[Floats], Floats]:
    """The engine's arithmetic without its rounding, for the markers' weights followed by the boosts."""
    rules = rubric.stress
    assert rules is not None and rules.floor is not None and rules.lexical.half_at is not None
    conversations = [Conversation.of_text(str(number), text) for number, text in enumerate(texts)]
    results = [d["stress"] for d in score_conversations(conversations, rubric, evidence=True).details or ()]
    columns: list[Any] = [marker.name for _, marker in rubric.markers]
    columns += [(boost.category, boost.component) for boost in rules.boosts]
    start = starting_values(rubric)
    shares = np.zeros((len(texts), len(COMPONENTS), len(columns)))
    for unit, result in enumerate(results):
        for part in (*result["signals"], *result["context_frames"]):
            shares[unit, COMPONENTS.index(part["component"]), columns.index(part["marker"])] = part["share"]
        for boost in result["boosts"]:
            if (key := (boost["source"], boost["component"])) in columns:
                column = columns.index(key)
                shares[unit, COMPONENTS.index(key[1]), column] = boost["points"] / start[column]
    emphasis = np.array([[r["components_before_bounds"][c] for c in COMPONENTS] for r in results])
    emphasis = (emphasis - shares @ start) * (np.array(COMPONENTS) == "outrage")
    guarded = [
        any(f["guards_floor"] and f["strength"] == "high" for f in r["semantic_frames"]) for r in results
    ]
    least = rules.floor.value * np.array(guarded)
    bounds = np.array([getattr(rules.bounds, name) for name in COMPONENTS])
    half_at = rules.lexical.half_at / rules.lexical.factor
    flat = csr_array(shares.reshape(-1, len(columns)))

    def scores(values: Floats) -> Floats:
        sums = (flat @ values).reshape(emphasis.shape) + emphasis
        sums[:, LEXICAL] *= bounds[LEXICAL] / (sums[:, LEXICAL] + half_at)
        return np.maximum(np.clip(sums, np.minimum(bounds, 0), np.maximum(bounds, 0)).sum(axis=1), least)

    return scores


def starting_values(rubric: Rubric) -> Floats:
    assert rubric.stress is not None
    return np.array([*(m.weight for _, m in rubric.markers), *(b.points for b in rubric.stress.boosts)])


def fitted(rubric: Rubric, corpora: Path) -> list[int]:
    assert rubric.stress is not None
    rated = labelled_units(corpora, COMPARISONS["stress"][0]).query("not set_aside")
    by_level = json.loads(LABELS.read_text(encoding="utf-8"))["levels"]
    level = np.repeat(np.arange(len(by_level)), list(map(len, by_level)))
    edges = np.array([-np.inf, *rubric.indicators["stress"].cuts, np.inf])
    aims = np.interp(rated.code, SEVERITIES, NUMBERS)
    low, high = np.r_[aims, edges[level] + MARGIN], np.r_[aims, edges[level + 1] - MARGIN]
    counts_as = np.r_[
        np.where(rated.code.between(*MIDDLING, "neither"), 1, END_COUNTS_AS),
        np.full(len(level), LABEL_COUNTS_AS),
    ]
    scores = scorer([*rated.text, *(text for texts in by_level for text in texts)], rubric)
    start = starting_values(rubric)
    free = np.array([p.origin == "fitted" for p in (*(m for _, m in rubric.markers), *rubric.stress.boosts)])

    def all_values(chosen: Floats) -> Floats:
        values = start.copy()
        values[free] = chosen
        return values

    def misses(chosen: Floats) -> Floats:
        numbers = scores(all_values(chosen))
        return np.r_[
            np.sqrt(counts_as) * (numbers - np.clip(numbers, low, high)), PULL * (chosen - start[free])
        ]

    # No sign changes, and no number falls to 0.
    bounds = np.where(start[free] > 0, 1, -np.inf), np.where(start[free] > 0, np.inf, -1)
    return [round(value) for value in all_values(least_squares(misses, start[free], bounds=bounds).x)]


def main(corpora: Path) -> None:
    rubric = starting_rubric()
    values = fitted(rubric, corpora)
    document: Any = tomlkit.parse(FILE.read_text(encoding="utf-8"))
    markers = document["indicators"]["stress"]["markers"]
    stated = {marker["name"]: marker for marker in markers}
    for (_, marker), weight in zip(rubric.markers, values, strict=False):
        if marker.origin == "fitted":
            if marker.name not in stated:
                markers.append({"name": marker.name})
            stated.get(marker.name, markers[-1])["weight"] = weight
    for boost, points in zip(document["stress"]["boosts"], values[len(rubric.markers) :], strict=True):
        boost["points"] = points
    FILE.write_text(tomlkit.dumps(document), encoding="utf-8")
    document["signature"] = read_rubric(FILE)[0].signature
    FILE.write_text(tomlkit.dumps(document), encoding="utf-8")
    print(document["signature"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
