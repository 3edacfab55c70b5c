"""Made-up transcription errors, for a study that has only one set of transcripts."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from calibration.retest.script import FILLER, MARK, Script, is_sentence_end
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number

DEFAULT_RATES = (0.05, 0.1, 0.2, 0.4)
HIGHEST_RATE = 0.6
#: Round figures, fitted to no backend.
ERROR_SHARES = {"substitute": 0.5, "delete": 0.35, "insert": 0.15}
#: Errors come in runs: this is the chance that one is followed by another, beyond the overall rate.
PERSISTENCE = 0.4
NEIGHBOURS = 3


@dataclass(frozen=True)
class Simulation:
    """The settings of a simulated study."""

    error_rates: tuple[float, ...]
    seed: int


class _Vocabulary:
    def __init__(self, scripts: Iterable[Script]) -> None:
        counts = Counter(
            word.lower()
            for script in scripts
            for word, key in zip(script.words, script.keys, strict=True)
            if key not in (FILLER, MARK)
        )
        counts.update(("a", "and", "the"))  # so that even the shortest text has other words to draw
        self._words = sorted(counts)
        self._cumulative = list(accumulate(counts[word] for word in self._words))

    def any_word(self, chance: random.Random) -> str:
        return chance.choices(self._words, cum_weights=self._cumulative)[0]

    def similar(self, word: str, chance: random.Random) -> str:
        """An alphabetical neighbour, which mostly starts with the same sounds."""
        at = bisect_left(self._words, word.lower())
        near = self._words[max(at - NEIGHBOURS, 0) : at + NEIGHBOURS + 1]
        return chance.choice([other for other in near if other != word.lower()])


def parse_rates(given: Iterable[float | str] | None) -> tuple[float, ...]:
    """Rates written as `0.15` or `15%`, in order."""
    rates, problems = set(), []
    for text in map(str, given or DEFAULT_RATES):
        number = parse_number(text.strip().removesuffix("%"))
        rate = None if number is None else round(number / 100 if "%" in text else number, 6)
        if rate is None or not 0 <= rate <= HIGHEST_RATE:
            problems.append(
                f'The error rate "{text}" is not from 0 to {HIGHEST_RATE:.0%}. Write it as 0.15 or 15%.'
            )
        else:
            rates.add(rate)
    if problems:
        raise InputError(problems)
    return tuple(sorted(rates))


def simulated_backends(
    transcripts: Mapping[str, Conversation], rates: Iterable[float], seed: int
) -> dict[str, dict[str, Conversation]]:
    """A backend for each rate, named like `simulated-10%`. As most real ones do, they name no speakers."""
    scripts = {name: Script.of(transcript) for name, transcript in transcripts.items()}
    vocabulary = _Vocabulary(scripts.values())

    def heard(name: str, rate: float) -> Conversation:
        text = "".join(_degraded(scripts[name], rate, vocabulary, random.Random(f"{seed}/{rate}/{name}")))
        return replace(transcripts[name], speakers=(None,), texts=(text,), starts=None, ends=None)

    return {f"simulated-{100 * rate:g}%": {name: heard(name, rate) for name in scripts} for rate in rates}


def _degraded(script: Script, rate: float, vocabulary: _Vocabulary, chance: random.Random) -> Iterator[str]:
    # A two-state chain whose long-run share of errors is `rate`.
    onset = rate * (1 - PERSISTENCE)
    wrong = chance.random() < rate
    for lead, word, key, trail in zip(script.leads, script.words, script.keys, script.trails, strict=True):
        if is_sentence_end(trail) and chance.random() < rate:
            trail = _misplaced(trail, chance)
        if key not in (FILLER, MARK):
            wrong = chance.random() < onset + PERSISTENCE * wrong
            if wrong:
                word = _misheard(word, vocabulary, chance)
        yield lead + word + trail


def _misheard(word: str, vocabulary: _Vocabulary, chance: random.Random) -> str:
    (error,) = chance.choices(list(ERROR_SHARES), list(ERROR_SHARES.values()))
    if error == "substitute":
        return vocabulary.similar(word, chance)
    return f"{vocabulary.any_word(chance)} {word}" if error == "insert" else ""


def _misplaced(trail: str, chance: random.Random) -> str:
    """A sentence's end is lost or weakened to a comma, and a question mark may become a full stop."""
    mark = chance.choice(("", ",", ".") if "?" in trail else ("", ","))
    return mark + "".join(character for character in trail if not is_sentence_end(character)) + " "
