"""Signs that coders did not work alone, which would make their agreement look better than it is."""

from collections.abc import Iterator, Set
from itertools import combinations

import pandas as pd

from coders.study.model import code_text
from coders.study.store import CASE, Study
from instrument.prose import listed

#: Independent coders all but never agree on this many varied codes.
ENOUGH_TO_DIFFER = 30
#: Mended slips bring a few codes closer too, so it takes this many, and this share of the corrections.
FEWEST_CONVERGING = 5
CONVERGING_SHARE = 0.8


def twins(study: Study, coders: Set[str]) -> Iterator[str]:
    """Files are read one by one, so the reader cannot notice the same codes arriving under two names."""
    said = study.first_codes.set_index([*CASE, "coder"])["code"].map(code_text).unstack()
    for first, second in (pair for pair in combinations(said.columns, 2) if coders & set(pair)):
        both = said[[first, second]].dropna()
        if len(both) >= ENOUGH_TO_DIFFER and _is_varied(both[first]) and both[first].equals(both[second]):
            alike = f"{first} and {second} agree on all {len(both):,} codes they share."
            yield f"{alike} Check that both coded alone."


def _is_varied(codes: "pd.Series[str]") -> bool:
    """Coders agree easily on a behaviour that is nearly always absent."""
    return codes.nunique() > 2 or len(codes) - codes.value_counts().max() >= ENOUGH_TO_DIFFER


def converging(study: Study) -> Iterator[str]:
    """Coders who talk over their disagreements often just mend their files and send them again.

    Each correction that counts is compared with the first codes that the others had given before it.
    """
    given = (vars(answer) for answer in study.history if not answer.blank and answer.occasion == 1)
    earliest = pd.DataFrame(given, columns=[*CASE, "coder", "code", "imported"], dtype=object)
    earliest = earliest.drop_duplicates([*CASE, "coder"]).dropna()
    pairs = (
        study.first_codes.dropna(subset="code")
        .merge(earliest, on=[*CASE, "coder"], suffixes=("", "_before"))
        .merge(earliest, on=CASE, suffixes=("", "_other"))
        .query("code != code_before and coder != coder_other and imported_other < imported")
    )
    distance = {
        when: list(map(study.codebook.distance, pairs["indicator"], pairs[code], pairs["code_other"]))
        for when, code in (("now", "code"), ("before", "code_before"))
    }
    moves = pairs.assign(**distance).groupby([*CASE, "coder"])[list(distance)].mean()
    closer = moves[moves["now"] < moves["before"]]
    if len(closer) >= max(FEWEST_CONVERGING, CONVERGING_SHARE * len(moves)):
        yield (
            f"{len(closer):,} of {len(moves):,} corrections brought codes of "
            f"{listed(sorted(closer.index.unique('coder')))} closer to another coder's. If they followed a "
            "discussion, they inflate agreement: import the earlier files with --force, and record what "
            "was agreed with study resolve."
        )
