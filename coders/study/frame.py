"""What is known of each conversation before it is drawn: its stratum, and whether it looks promising."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

from coders.study.draws import shuffled
from coders.study.model import Text
from instrument.conversation import text_unit_id
from instrument.files.errors import InputError
from instrument.files.tables import TableSource, read_table
from instrument.names import name_lookup
from instrument.rubric import Rubric

ID_HEADERS = (
    "conversation_id",
    "conversation",
    "unit_id",
    "transcript",
    "session",
    "session_id",
    "meeting",
    "file",
    "id",
)
#: For each indicator, at most this share of the conversations counts as likely to show it.
LIKELY_SHARE = 0.2


def read_strata(
    source: TableSource, by: Sequence[str], ids: Sequence[str]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Each conversation's stratum, and the columns that make it: `by`, or all but the id."""
    table = read_table(source, columns={"conversation": ID_HEADERS}, required=["conversation"])
    others = [name for at, name in enumerate(table.header) if name and at != table.columns["conversation"]]
    positions = {name: at for name in by or others if (at := table.position(name)) is not None}
    absent = [name for name in by if name not in positions]
    if absent or not positions:
        wanted = f"no column {absent[0]!r}" if absent else "no column to stratify by"
        raise InputError(f"{table.name} has {wanted}. Its columns are {', '.join(table.header)}.")
    known, problems = name_lookup(ids), []
    strata: dict[str, str] = {}
    for row in table:
        name = known.only(row["conversation"])
        stratum = ", ".join(_plain(row[at]) for at in positions.values())
        if name and strata.setdefault(name, stratum) != stratum:
            problems.append(
                f"{row.place()}: {name!r} is {stratum!r} here and {strata[name]!r} above. Conversations are "
                "drawn whole, so give each one value, or pick other columns with --by."
            )
    problems += [f"{table.name} has no row for {name!r}. Add one." for name in ids if name not in strata]
    if problems:
        raise InputError(problems)
    return strata, tuple(table.header[at] for at in positions.values())


def _plain(value: str) -> str:
    """Letter case, spacing and a full stop vary in typed tables, and must not split a stratum."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".") or "(blank)"


def highest_scores(
    texts: Sequence[Text], rubric: Rubric, indicators: Sequence[str], segments: int
) -> dict[str, dict[str, float]]:
    """For each indicator, the `raw` of each conversation's highest-scoring unit."""
    from instrument.scoring import score_conversations

    scores = score_conversations(
        (part for text in texts for part in text.conversations()), rubric, segments=segments
    )
    standalone = {text_unit_id(text.id, part.segment): text.id for text in texts for part in text.parts}
    highest: dict[str, dict[str, float]] = {}
    for name in indicators:
        best = highest[name] = defaultdict(float)
        for unit, raw in zip(
            scores.units, scores.raw[:, scores.indicators.index(name)].tolist(), strict=True
        ):
            source = unit.conversation or standalone[unit.unit_id]
            best[source] = max(best[source], raw)
    return highest


def likely_among(scores: Mapping[str, float], seed: int) -> set[str]:
    """The top fifth, less any in which the instrument found nothing."""
    ranked = sorted(shuffled(scores, seed, "likely"), key=lambda source: -scores[source])
    return {source for source in ranked[: math.ceil(len(ranked) * LIKELY_SHARE)] if scores[source] > 0}
