"""`calibrate --new` on three labels that are none of ours, beside a bag of words in the same folds.

python benchmarks/new_constructs.py CORPORA
"""

import sys
from pathlib import Path

import calibrant
from calibration.compare.sources import texts_of
from calibration.scorers.baselines import bag_of_words
from reliability.ranks import auc

LABELS = (
    ("whow", "dialogue_act:Instruction"),
    ("talkmoves", "teacher_tag:Getting Students to Relate"),
    ("persuasion", "er_label_1:credibility-appeal"),
)

for corpus, label in LABELS:
    folder = Path(sys.argv[1]) / corpus
    options = {"transcripts": folder / "turns.csv", "map": {label: "construct"}}
    result = calibrant.calibrate(folder / "coded.csv", new="construct", **options)
    own = result.indicators["construct"]
    codes, texts = own.fit.coded.levels, texts_of(result.reference)
    trained = bag_of_words([texts[row] for row in own.fit.coded.rows], codes, own.fit.fold)
    rival = auc(trained[codes.unit], codes.value > 0, groups=codes.groups[codes.unit])
    print(
        f"| `{corpus}`, {label.partition(':')[2]} | {own.units:,} | {own.held_out.after['auc']} | {rival} |"
    )
