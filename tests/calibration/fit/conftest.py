"""A made-up study whose truth is known: which words go with the trait, and which do not."""

import numpy as np
import pandas as pd
import pytest

from calibrant import load_rubric
from instrument.rubric import Indicator, rubric_text

FILLER = "table window garden river pencil market bridge candle forest ladder engine basket".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def toy():
    """Its cuts are far too high, `weak` deserves more weight, and `misfire` points the wrong way."""
    base = load_rubric("dialogue@1.0.0")
    warmth = Indicator(
        definition="Warmth.",
        anchors=("a", "b", "c", "d", "e"),
        cuts=(6.0, 7.0, 8.0, 9.0),
        markers=[
            {"name": "thanks", "weight": 1.0, "phrases": ["thank you"]},
            {"name": "weak", "weight": 0.4, "phrases": ["good point"]},
            {"name": "misfire", "weight": 1.0, "phrases": ["whatever"]},
            {"name": "against", "weight": -0.5, "phrases": ["nonsense"]},
            {"name": "unseen", "weight": 0.7, "phrases": ["bless you"]},
        ],
    )
    other = warmth.model_copy(update={"cuts": (1.0, 2.0, 3.0, 4.0)})
    rules = base.dialogue.model_copy(update={"follow_up": None, "reciprocation": None})
    return base.revised(
        name="toy",
        version="2.3.1",
        indicators={"warmth": warmth, "other": other},
        dialogue=rules,
        provenance={},
    )


@pytest.fixture(scope="session")
def toy_file(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("rubric") / "toy.toml"
    path.write_text(rubric_text(toy), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def study():
    def make(*, groups=12, size=10, coders=2, seed=0, signal=1.0):
        rng, rows = np.random.default_rng(seed), []
        for number in range(groups * size):
            trait = rng.normal()
            chance = 1 / (1 + np.exp(-2.5 * signal * trait))
            said = ["Thank you"] * rng.binomial(3, chance) + ["Good point"] * rng.binomial(2, chance)
            # Three cues that the rubric lacks: general wording, a party and a name.
            cues = [cue for cue in ("I appreciate", "Those democrats", "Dear Hope") if rng.random() < 0.3]
            said += cues
            trait += 0.7 * signal * (len(cues) - 1)
            said += [cue for cue in ("Whatever", "Nonsense") if rng.random() > chance]
            text = ". ".join([*said, " ".join(rng.choice(FILLER, 9)) + f" {number}"]) + "."
            for coder in range(coders):
                code = int(np.clip(round(2 + 1.2 * trait + rng.normal(0, 0.4)), 0, 4))
                rows.append(
                    (f"unit{number:03}", f"g{number // size:02}", text, f"Rater{coder}Q", "warmth", code)
                )
        return pd.DataFrame(rows, columns=["unit_id", "group_id", "text", "coder", "indicator", "code"])

    return make


@pytest.fixture(scope="session")
def codes(study):
    return study()


@pytest.fixture(scope="session")
def scored():
    """What `score` gives each coded unit, as a user would get it."""
    import calibrant

    def score(codes, rubric, indicator="warmth"):
        table = calibrant.score(codes[["unit_id", "text"]].drop_duplicates(), rubric=rubric).to_frame()
        return table[table.indicator == indicator].set_index("unit_id")

    return score
