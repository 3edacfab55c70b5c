"""The file in which a researcher reviews proposed phrases, and the list of extra words for them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from calibration.fit.crossfit import EXAMPLES, CrossFit
from calibration.fit.markers import marker_fits
from calibration.fit.settings import Accepted
from coders.reference.cells import yes_or_no
from instrument.conversation import Conversation
from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.files.tables import Row, TableSource, read_table
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import LONGEST_RUN, RUN, Run
from instrument.rubric.templates import TemplateError
from instrument.scanner.vocabulary import fold
from instrument.scoring import scan

READ_COLUMNS = ("accept", "indicator", "action", "phrase", "only_in")
COLUMNS = (
    *READ_COLUMNS,
    *("weight", "units", "groups", "precision", "chance", "folds"),
    *(f"example_{number + 1}" for number in range(EXAMPLES)),
)


def proposal_rows(fit: CrossFit) -> Iterator[tuple[Any, ...]]:
    """A row for each phrase to add and each marker to retire, as `COLUMNS` names them."""
    for row in (row for row in marker_fits(fit, fit.proposed) if row.change in ("added", "retired")):
        phrase = row.name.removeprefix(RUN).removesuffix(" ?")
        only_in = "question" if row.name.endswith(" ?") else None
        what = ("add", phrase, only_in) if row.change == "added" else ("retire", row.name, None)
        precision = None if row.precision is None else round(row.precision, 2)
        figures = (
            row.before if row.after is None else row.after,
            row.units,
            row.groups,
            precision,
            round(row.chance, 2),
            row.folds,
        )
        yield (
            "yes",
            fit.coded.name,
            *what,
            *figures,
            *[*fit.examples[row.name], *[None] * EXAMPLES][:EXAMPLES],
        )


def read_accepted(source: TableSource, rubric: Rubric) -> dict[str, Accepted]:
    """The rows whose `accept` is yes. A blank, a no and a deleted row all turn a proposal down."""
    columns = {name: ["accepted"] if name == "accept" else [] for name in READ_COLUMNS}
    table = read_table(source, columns=columns, required=["accept", "indicator", "phrase"])
    phrases, retirements, problems = defaultdict[str, set[Run]](set), defaultdict[str, set[str]](set), []
    for row in table:
        if (accepted := yes_or_no(row["accept"])) is None:
            problems.append(
                f"{row.place('accept')}: {row['accept']!r} is neither yes nor no. Write one of those."
            )
        elif accepted and (problem := _problem(row, rubric)):
            problems.append(problem)
        elif accepted and row["action"].casefold() == "retire":
            retirements[row["indicator"].casefold()].add(row["phrase"])
        elif accepted:
            phrases[row["indicator"].casefold()].update(_runs(row, rubric))
    if problems:
        raise InputError(problems)
    return {
        name: Accepted(frozenset(phrases[name.casefold()]), frozenset(retirements[name.casefold()]))
        for name in rubric.indicators
        if name.casefold() in phrases or name.casefold() in retirements
    }


def read_vocabulary(source: str | os.PathLike[str] | Iterable[str] | None) -> tuple[str, ...]:
    """A text file of words, or the words themselves."""
    text = read_text(Path(source)).text if isinstance(source, str | os.PathLike) else " ".join(source or ())
    return tuple(sorted(set(re.findall(r"[^\W_]+(?:'[^\W_]+)*", fold(text)))))


def _runs(row: Row, rubric: Rubric) -> Iterator[Run]:
    """In plain words, as the scanner reads them: "You're" is "you are"."""
    for phrase in rubric.expander.phrases([row["phrase"]]):
        tokens = scan([Conversation.of_text("phrase", phrase)], rubric).tokens
        asks = bool(row["only_in"]) or phrase.endswith("?")
        yield Run(tuple(tokens.plain(0, len(tokens))), phrase.startswith("^"), asks)


def _problem(row: Row, rubric: Rubric) -> str | None:
    indicators = {name.casefold(): own for name, own in rubric.indicators.items()}
    indicator, action = indicators.get(row["indicator"].casefold()), row["action"].casefold()
    if indicator is None:
        known = ", ".join(rubric.indicators)
        return f"{row.place('indicator')}: the rubric has no {row['indicator']!r}. Write one of {known}."
    if action not in ("", "add", "retire"):
        return f"{row.place('action')}: {row['action']!r} is not known. Write add or retire."
    if row["only_in"].casefold() not in ("", "question"):
        return f"{row.place('only_in')}: {row['only_in']!r} is not known. Write question, or leave it blank."
    if action == "retire":
        if row["phrase"] in {marker.name for marker in indicator.markers}:
            return None
        return (
            f"{row.place('phrase')}: {rubric.name}@{rubric.version} has no "
            f"marker {row['phrase']!r} to retire. "
            "Give the --rubric that the proposals were made from."
        )
    try:
        lengths = {len(run.words) for run in _runs(row, rubric)}
    except TemplateError as error:
        return f"{row.place('phrase')}: {error}."
    if not lengths or min(lengths) < 1 or max(lengths) > LONGEST_RUN:
        return (
            f"{row.place('phrase')}: {row['phrase']!r} must have 1 to {LONGEST_RUN} words, with contractions "
            "spelled out and fillers dropped. Make a longer phrase a marker of the rubric."
        )
    return None
