"""The one error for input that the user can mend."""

from collections.abc import Iterable

MOST_SHOWN = 25


class InputError(ValueError):
    """Bad input. Each problem names the file, the row or cell, the value and the remedy."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = (problems,) if isinstance(problems, str) else tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        lines = [f"{len(self.problems)} problems:", *(f"- {p}" for p in self.problems[:MOST_SHOWN])]
        if len(self.problems) > MOST_SHOWN:
            lines.append(f"- and {len(self.problems) - MOST_SHOWN} more")
        return "\n".join(lines)
