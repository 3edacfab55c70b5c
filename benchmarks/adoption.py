"""Which rule should adopt a fit of weights or phrases? Small studies are drawn from labelled corpora.

    python benchmarks/adoption.py CORPORA [STUDIES]

Each study calibrates dialogue@1.1.0, which was not fitted on these labels, on 60 or 240 texts. The true gain
in QWK is measured on up to 1,000 other texts. Each study is run again with shuffled codes. Every rule also
asks that the fit's own interval lies above 0.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

import calibrant
from training.corpora import Label, labelled

PARENT = "dialogue@1.1.0"
LABELS = {
    "receptiveness": Label("receptiveness_ratings", "receptive", file="coded_pooled.csv"),
    "personal_disclosure": Label("offmychest", "Information_disclosure"),
    "contempt": Label("umod", "aggressiveness"),
}
RULES = {
    "any gain": lambda gain: gain.estimate > 0,
    "a gain of one standard error": lambda gain: gain.estimate > gain.se,
    "an interval above 0": lambda gain: gain.ci[0] > 0,
}


def study(texts: pd.DataFrame, name: str, fit: str, size: int, shuffled: bool, seed: int) -> dict[str, float]:
    drawn = texts.sample(frac=1, random_state=seed)[: size + 1000]
    own, others = drawn[:size], drawn[size:]
    codes = own.assign(code=np.random.default_rng(seed).permutation(own.code)) if shuffled else own
    result = calibrant.calibrate(codes.assign(coder="a", indicator=name), rubric=PARENT, fit=fit, seed=seed)
    yes_no = others.code.max() == 1

    def agreement(rubric: calibrant.Rubric) -> float:
        level = (
            calibrant.score(others[["unit_id", "text"]], rubric=rubric)
            .to_frame()
            .groupby("indicator")
            .get_group(name)
            .level
        )
        return cohen_kappa_score(level.clip(upper=1 if yes_no else 4), others.code, weights="quadratic")

    held_out = result.indicators[name].held_out
    gain, after = held_out.gain["qwk"], held_out.after["qwk"]
    can_adopt = bool(gain.ci and gain.se is not None and after.ci and after.ci[0] > 0)
    truth = agreement(result.candidate) - agreement(result.parent)
    return {"truth": truth} | {rule: can_adopt and adopts(gain) for rule, adopts in RULES.items()}


def main(corpora: Path, studies: int) -> None:
    rows = []
    for name, label in LABELS.items():
        texts = labelled(corpora, label).reset_index(drop=True)
        code = texts.code.round() if name == "personal_disclosure" else texts.code.rank(pct=True) * 4.999 // 1
        texts = texts[["text"]].assign(unit_id="u" + texts.index.astype(str), code=code.astype(int))
        for design in itertools.product(("weights", "phrases"), (60, 240), (False, True), range(studies)):
            rows.append({"fit": design[0], "shuffled": design[2]} | study(texts, name, *design))
    for (fit, shuffled), own in pd.DataFrame(rows).groupby(["fit", "shuffled"]):
        print(f"{fit}, {'shuffled' if shuffled else 'real'} codes: {len(own)} studies")
        print(f"  knowing the truth: gain {own.truth.clip(lower=0).mean():+.3f}")
        for rule in RULES:
            harm = (own[rule] & (own.truth < -0.02)).mean()
            gain = (own[rule] * own.truth).mean()
            print(f"  {rule}: adopts {own[rule].mean():.0%}, gain {gain:+.3f}, loses over 0.02 in {harm:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 15)
