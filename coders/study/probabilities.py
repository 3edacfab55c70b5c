"""Drawing with known probabilities, and sealing some groups."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence, Set

from coders.study.draws import evenly_spaced, random_number, shuffled
from coders.study.model import Drawn, Stratum, grouped
from instrument.files.errors import InputError
from instrument.units import Unit

#: Under this, intervals are too wide to say anything, and cover less than they claim.
FEWEST_TEST_GROUPS = 10
USUAL_SEAL = 0.2
#: Takes so many of the ids, each with the same chance.
Pick = Callable[[Sequence[str], int], Sequence[str]]


def draw_sample(
    groups: Mapping[str, str],
    size: int,
    *,
    seed: int,
    seal: float | None = 0.0,
    strata: Mapping[str, str] | None = None,
    likely: Set[str] = frozenset(),
    oversample: float = 1.0,
    pick: Pick | None = None,
    reached: Mapping[str, float] | None = None,
) -> tuple[tuple[Drawn, ...], tuple[Stratum, ...]]:
    """Equal chances within each stratum, so that drawn over population is the exact probability.

    `groups` gives the group of each that can be drawn. Those in `likely` form strata of their own, which are
    drawn `oversample` times as often. `reached` is the chance that each had of being among them at all.
    """
    members = dict(sorted(grouped(groups, lambda name: stratum_name(name, strata, likely)).items()))
    if size < len(members):
        raise InputError(
            f"There are {len(members)} strata, and each needs a place in the sample, but only {size} were "
            "asked for. Draw more, or name fewer columns with --by."
        )
    pull = {name: sum(oversample if one in likely else 1 for one in ids) for name, ids in members.items()}
    sizes = allocate(size, {name: len(ids) for name, ids in members.items()}, pull, seed=seed)
    table = tuple(
        Stratum(name, len(ids), sizes[name], sizes[name] / len(ids) * (reached[ids[0]] if reached else 1))
        for name, ids in members.items()
    )
    chosen = {name: s for s in table for name in (pick or at_random(seed))(members[s.name], s.drawn)}
    lined_up = list(dict.fromkeys(groups[name] for name in chosen))
    sealed = seal_groups(lined_up, sealed_count(len(lined_up), seal), seed)
    sample = (Drawn(n, groups[n], s.name, s.probability, groups[n] in sealed) for n, s in chosen.items())
    return tuple(sorted(sample, key=lambda drawn: drawn.id)), table


def stratum_name(name: str, strata: Mapping[str, str] | None, likely: Set[str]) -> str:
    parts = [strata[name]] if strata else []
    if likely:
        parts.append("likely" if name in likely else "other")
    return "; ".join(parts) or "all"


def at_random(seed: int) -> Pick:
    return lambda ids, count: shuffled(ids, seed, "sample")[:count]


def across_speakers(turns: Iterable[Unit], seed: int) -> Pick:
    """At even steps through the turns, lined up by speaker, so that each speaker gets their share."""
    speaker_of = {turn.unit_id: (turn.conversation, turn.speaker) for turn in turns}
    place = {
        one: (random_number(seed, one[0]), random_number(seed, *one)) for one in set(speaker_of.values())
    }

    def pick(ids: Sequence[str], count: int) -> Sequence[str]:
        lined_up = sorted(shuffled(ids, seed, "sample"), key=lambda name: place[speaker_of[name]])
        return [lined_up[at] for at in sorted(evenly_spaced(count, len(ids), seed, min(ids, default="")))]

    return pick


def allocate(
    size: int,
    capacity: Mapping[str, int],
    pull: Mapping[str, float],
    *,
    seed: int,
    least: Mapping[str, int] | None = None,
) -> dict[str, int]:
    """Share `size` in proportion to `pull` (Webster's method). Each stratum gets its `least`, or else one."""
    sizes = {**dict.fromkeys(capacity, 1), **(least or {})}
    ranked = enumerate(shuffled(capacity, seed, "ties"))
    queue = [((sizes[n] + 0.5) / pull[n], tie, n) for tie, n in ranked if capacity[n] > sizes[n]]
    heapq.heapify(queue)
    for _ in range(size - sum(sizes.values())):
        _, tie, name = heapq.heappop(queue)
        sizes[name] += 1
        if sizes[name] < capacity[name]:
            heapq.heappush(queue, ((sizes[name] + 0.5) / pull[name], tie, name))
    return sizes


def sealed_count(groups: int, share: float | None) -> int:
    """Unasked, a fifth or none. A share that is asked for leaves at least one group on each side."""
    if share is None:
        return count if (count := round(groups * USUAL_SEAL)) >= FEWEST_TEST_GROUPS else 0
    return min(max(round(groups * share), 1), groups - 1) if share else 0


def seal_groups(groups: Sequence[str], count: int, seed: int) -> set[str]:
    """Every group has the same chance, so the weights hold on both sides of the seal."""
    return {groups[at] for at in evenly_spaced(count, len(groups), seed, "seal")}
