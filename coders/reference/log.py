"""What the reader has to say: problems, warnings, notes, and the cells that it left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from coders.reference.model import Exclusion
from instrument.files.errors import InputError

PLACES_IN_A_MESSAGE = 5
PLACES_IN_THE_ACCOUNT = 20


class Tally:
    """How often each thing happened, and the first few places."""

    def __init__(self, most: int) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[str]] = defaultdict(list)
        self._most = most

    def add(self, what: str, place: str, count: int = 1) -> None:
        self.counts[what] += count
        if len(self.places[what]) < self._most:
            self.places[what].append(place)


class Log:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.problems: list[str] = []
        self.missing = 0
        #: By sheet, a message about a column whose absence would explain its duplicates.
        self.if_duplicates: dict[str, str] = {}
        self._faults = Tally(PLACES_IN_A_MESSAGE)
        self._excluded = Tally(PLACES_IN_THE_ACCOUNT)

    def fault(self, place: str, problem: str) -> None:
        """A problem that may stand in many places, which one message then lists."""
        if place not in self._faults.places.get(problem, ()):
            self._faults.add(problem, place)

    def faults(self, places: Iterable[str], problem: str) -> None:
        for place in places:
            self.fault(place, problem)

    def without(self, codes: pd.DataFrame, dropped: "pd.Series[bool]", reason: str) -> pd.DataFrame:
        """The rest of a table that has a `place` for each cell."""
        for place in codes["place"][dropped]:
            self._excluded.add(reason, place)
        return codes[~dropped] if dropped.any() else codes

    @property
    def exclusions(self) -> tuple[Exclusion, ...]:
        tally = self._excluded
        return tuple(Exclusion(why, n, tuple(tally.places[why])) for why, n in sorted(tally.counts.items()))

    def stop_on_problems(self) -> None:
        faults = self._faults
        messages = [_message(problem, faults.places[problem], n) for problem, n in faults.counts.items()]
        if self.problems or messages:
            raise InputError(dict.fromkeys([*self.problems, *messages]))


def _message(problem: str, places: Sequence[str], count: int) -> str:
    more = f"; and {count - len(places):,} more" if count > len(places) else ""
    also = f" Also at: {'; '.join(places[1:])}{more}." if count > 1 else ""
    return f"{places[0]}: {problem}{also}"
