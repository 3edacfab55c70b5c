"""All that decides a fit, besides the rubric and the reference set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

from calibration.fit.cuts import OBJECTIVES, Objective
from instrument.rubric.scorecard_rules import Run

Fit = Literal["cuts", "weights", "phrases"]
MOST_PHRASES = 200
#: Points are tuned in further folds inside each fold, so they get fewer.
CUT_FOLDS, POINT_FOLDS = 10, 5


class Accepted(NamedTuple):
    """What a researcher accepted for one indicator: runs to add, and names of markers to retire."""

    phrases: frozenset[Run] = frozenset()
    retirements: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Settings:
    """`accepted` is None without a review. After one, an indicator that it lacks had nothing accepted."""

    fit: Fit = "cuts"
    objective: Objective = "match"
    seed: int = 0
    most_phrases: int = MOST_PHRASES
    vocabulary: tuple[str, ...] = ()
    accepted: Mapping[str, Accepted] | None = None

    @property
    def folds(self) -> int:
        return CUT_FOLDS if self.fit == "cuts" else POINT_FOLDS

    def accepted_for(self, indicator: str) -> Accepted | None:
        return None if self.accepted is None else self.accepted.get(indicator, Accepted())

    def problems(self) -> Iterator[str]:
        if self.fit not in get_args(Fit):
            yield f"--fit is {self.fit!r}; choose one of {', '.join(get_args(Fit))}."
        if self.objective not in OBJECTIVES:
            yield f"--objective is {self.objective!r}; choose one of {', '.join(OBJECTIVES)}."
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**32:
            yield f"--seed is {self.seed!r}; give a whole number from 0 to {2**32 - 1}."
        if not isinstance(self.most_phrases, int) or self.most_phrases < 1:
            yield f"--most-phrases is {self.most_phrases!r}; give a whole number of 1 or more."
        given = {
            "--accept": self.accepted is not None,
            "--vocabulary": bool(self.vocabulary),
            "--most-phrases": self.most_phrases != MOST_PHRASES,
        }
        for option in (option for option, used in given.items() if used and self.fit != "phrases"):
            yield f"{option} applies only to learned phrases; add --fit phrases, or leave it out."

    def to_dict(self) -> dict[str, Any]:
        """As `fit.json` and a rubric's provenance hold them."""
        described: dict[str, Any] = {key: getattr(self, key) for key in ("fit", "objective", "seed", "folds")}
        if self.fit == "phrases":
            described |= {"most_phrases": self.most_phrases, "vocabulary": list(self.vocabulary)}
        if self.accepted is not None:
            described["accepted"] = {
                name: {
                    "phrases": sorted(run.row for run in chosen.phrases if not run.asks),
                    "question_phrases": sorted(
                        run.row.removesuffix(" ?") for run in chosen.phrases if run.asks
                    ),
                    "retirements": sorted(chosen.retirements),
                }
                for name, chosen in sorted(self.accepted.items())
            }
        return described

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        accepted = {
            name: Accepted(
                frozenset(
                    map(Run.read, [*chosen["phrases"], *(f"{row} ?" for row in chosen["question_phrases"])])
                ),
                frozenset(chosen["retirements"]),
            )
            for name, chosen in stored.get("accepted", {}).items()
        }
        return cls(
            fit=stored["fit"],
            objective=stored["objective"],
            seed=stored["seed"],
            most_phrases=stored.get("most_phrases", MOST_PHRASES),
            vocabulary=tuple(stored.get("vocabulary", ())),
            accepted=accepted if "accepted" in stored else None,
        )
