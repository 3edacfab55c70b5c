"""A statistic with its uncertainty, or the reason that there is none."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval and its standard error.

    When the statistic is undefined, `estimate` is None and `reason` says why. When only the
    interval cannot be had (with one group, say), `ci` is None and `reason` explains that instead.
    """

    estimate: float | None
    ci: tuple[float, float] | None = None
    se: float | None = None
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(None, reason=reason)

    def __str__(self) -> str:
        """`0.71 [0.62, 0.78]`."""
        if self.estimate is None:
            return f"undefined ({self.reason})"
        return f"{self.estimate:z.2f}" + (f" [{self.ci[0]:z.2f}, {self.ci[1]:z.2f}]" if self.ci else "")

    def scaled(self, factor: float) -> "Estimate":
        """The same estimate in other units."""
        if self.estimate is None:
            return self
        limits = self.ci and sorted(limit * factor for limit in self.ci)
        return Estimate(
            self.estimate * factor,
            (limits[0], limits[1]) if limits else None,
            None if self.se is None else self.se * abs(factor),
            self.reason,
        )

    def columns(self, name: str) -> dict[str, float | None]:
        """The estimate and the ends of its interval, as three columns of a table."""
        low, high = self.ci or (None, None)
        return {name: self.estimate, f"{name}_low": low, f"{name}_high": high}

    def to_dict(self) -> dict[str, Any]:
        """The estimate as plain data, as `--json` prints it."""
        return {
            "estimate": self.estimate,
            "ci": None if self.ci is None else list(self.ci),
            "se": self.se,
            "reason": self.reason,
        }
