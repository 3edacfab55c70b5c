"""Drawing whole conversations with known probabilities, and sealing a share of their groups."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from coders.study.draws import evenly_spaced, shuffled
from coders.study.model import Drawn, Stratum
from instrument.files.errors import InputError

WHOLE = "all"
LIKELY, OTHER = "likely", "other"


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
    sizes = allocate(size, {name: len(found) for name, found in members.items()}, pull, seed=seed)
    chosen = {name: shuffled(members[name], seed, "sample")[: sizes[name]] for name in sorted(members)}
    sealed = _sealed_groups([groups[source] for found in chosen.values() for source in found], seal, seed)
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
