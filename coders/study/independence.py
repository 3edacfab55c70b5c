"""Signs that coders did not work alone, which would make their agreement look better than it is."""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import combinations
from statistics import fmean

from coders.study.model import Code
from coders.study.store import Study
from instrument.prose import listed

#: Independent coders all but never agree on this many varied codes.
ENOUGH_TO_DIFFER = 30
#: Mended slips bring a few codes closer too, so it takes this many, and this share of the corrections.
FEWEST_CONVERGING = 5
CONVERGING_SHARE = 0.8


def twins(study: Study, coders: Set[str]) -> Iterator[str]:
    """Files are read one by one, so the reader cannot notice the same codes arriving under two names."""
    by_coder: dict[str, dict[tuple[str, str], int | None]] = defaultdict(dict)
    for code in study.sample_codes:
        if code.occasion == 1:
            by_coder[code.coder][code.unit_id, code.indicator] = code.code
    for first, second in combinations(sorted(by_coder), 2):
        shared = by_coder[first].keys() & by_coder[second].keys() if coders & {first, second} else set()
        pairs = {(by_coder[first][key], by_coder[second][key]) for key in shared}
        if len(shared) >= ENOUGH_TO_DIFFER and len(pairs) > 2 and all(one == other for one, other in pairs):
            yield (
                f"{first} and {second} agree on all {len(shared):,} codes they share. Check that both "
                "coded alone."
            )


def converging(study: Study) -> Iterator[str]:
    """Coders who talk over their disagreements often just mend their files and send them again."""
    moves = list(_moves(study))
    closer = [coder for coder, is_closer in moves if is_closer]
    if len(closer) >= max(FEWEST_CONVERGING, CONVERGING_SHARE * len(moves)):
        yield (
            f"{len(closer):,} of {len(moves):,} corrections brought codes of {listed(sorted(set(closer)))} "
            "closer to another coder's. If they followed a discussion, they inflate agreement: import the "
            "earlier files with --force, and record what was agreed with study resolve."
        )


def _moves(study: Study) -> Iterator[tuple[str, bool]]:
    """The coder of each correction that counts, and whether it neared others' earlier first codes."""
    firsts: dict[tuple[str, str], dict[str, Code]] = defaultdict(dict)
    for code in study.history:
        if not code.blank and code.occasion == 1 and code.unit_id in study.sampled_units:
            firsts[code.unit_id, code.indicator].setdefault(code.coder, code)
    for given in firsts.values():
        for coder, first in given.items():
            now = study.codes.get(first.slot)
            if now is None or first.code is None or now.code is None or now.code == first.code:
                continue
            earlier = (c for c in given.values() if c.coder != coder and c.imported < now.imported)
            if others := [other.code for other in earlier if other.code is not None]:
                yield coder, abs(now.code - fmean(others)) < abs(first.code - fmean(others))
