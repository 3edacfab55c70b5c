"""Drawing whole conversations with known probabilities, and sealing a share of their groups."""

import heapq
import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from coders.study.draws import evenly_spaced, shuffled
from coders.study.model import Drawn, Stratum, Text
from instrument.files.errors import InputError
from instrument.files.tables import TableSource, read_table
from instrument.names import name_lookup
from instrument.rubric import Rubric
from instrument.units import text_unit_id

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
WHOLE = "all"
LIKELY, OTHER = "likely", "other"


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


def draw_sample(
    groups: Mapping[str, str],
    size: int,
    *,
    seed: int,
    seal: float = 0.0,
    strata: Mapping[str, str] | None = None,
    likely: Set[str] = frozenset(),
    oversample: float = 1.0,
) -> tuple[tuple[Drawn, ...], tuple[Stratum, ...]]:
    """A simple random sample within each stratum, so that drawn over population is the exact probability.

    `groups` gives every conversation's group. Those in `likely` form strata of their own, which are
    drawn `oversample` times as often.
    """
    members: dict[str, list[str]] = defaultdict(list)
    pull: dict[str, float] = defaultdict(float)
    for source in groups:
        parts = [strata[source]] if strata else []
        if likely:
            parts.append(LIKELY if source in likely else OTHER)
        name = "; ".join(parts) or WHOLE
        members[name].append(source)
        pull[name] += oversample if source in likely else 1
    if size < len(members):
        raise InputError(
            f"There are {len(members)} strata, and each needs a conversation, but only {size} were asked "
            "for. Draw more conversations, or name fewer columns with --by."
        )
    sizes = allocate(size, {name: len(ids) for name, ids in members.items()}, pull, seed=seed)
    chosen = {name: shuffled(members[name], seed, "sample")[: sizes[name]] for name in sorted(members)}
    sealed = _sealed_groups([groups[source] for ids in chosen.values() for source in ids], seal, seed)
    table = tuple(
        Stratum(name, len(members[name]), sizes[name], sizes[name] / len(members[name])) for name in chosen
    )
    sample = (
        Drawn(source, groups[source], stratum.name, stratum.probability, groups[source] in sealed)
        for stratum in table
        for source in chosen[stratum.name]
    )
    return tuple(sorted(sample, key=lambda drawn: drawn.id)), table


def allocate(
    size: int, capacity: Mapping[str, int], pull: Mapping[str, float], *, seed: int
) -> dict[str, int]:
    """Share `size` in proportion to `pull` (Webster's method). Every stratum gets at least one."""
    sizes = dict.fromkeys(capacity, 1)
    ranked = enumerate(shuffled(capacity, seed, "ties"))
    queue = [(1.5 / pull[name], tie, name) for tie, name in ranked if capacity[name] > 1]
    heapq.heapify(queue)
    for _ in range(size - len(sizes)):
        _, tie, name = heapq.heappop(queue)
        sizes[name] += 1
        if sizes[name] < capacity[name]:
            heapq.heappush(queue, ((sizes[name] + 0.5) / pull[name], tie, name))
    return sizes


def effective_size(sample: Sequence[Drawn]) -> float:
    """Kish's: the size of an equal-probability sample that would estimate a mean as closely."""
    weights = [1 / drawn.probability for drawn in sample]
    return sum(weights) ** 2 / sum(weight**2 for weight in weights)


def sealed_count(groups: int, share: float) -> int:
    """At least one group on each side, when any share is asked for and there are two."""
    return min(max(round(groups * share), 1), groups - 1) if share else 0


def _sealed_groups(groups_by_stratum: Sequence[str], share: float, seed: int) -> set[str]:
    """Every group has the same chance, so the weights hold on both sides of the seal."""
    groups = list(dict.fromkeys(groups_by_stratum))
    return {groups[at] for at in evenly_spaced(sealed_count(len(groups), share), len(groups), seed, "seal")}
