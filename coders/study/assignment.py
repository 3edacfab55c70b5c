"""Who codes what: rotating teams, hidden repeats and gold, and each coder's own order."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from coders.study.draws import evenly_spaced, opaque_id, shuffled, uniform
from coders.study.model import Item, Role
from coders.study.passages import Passage
from coders.study.store import Study

#: A repeat within one batch needs this many passages, or its twin would be a page or two back.
FEWEST_PASSAGES_FOR_REPEAT = 6


@dataclass(frozen=True)
class Rota:
    """`overlap` is the share of conversations that `per_unit` coders rate; the rest get one coder."""

    coders: tuple[str, ...]
    per_unit: int
    overlap: float
    batches: int
    repeats: float
    gold: float
    conversations: int | None
    training: bool
    takes_over_from: str | None


class Showing(NamedTuple):
    passage: Passage
    role: Role
    position: float  # from 0 to 1 within its packet


def rotate(study: Study, sources: Sequence[str], rota: Rota) -> dict[str, tuple[str, ...]]:
    """Each conversation's team: the one used least so far, then the one with the least work.

    So any two teams' counts differ by at most one, at every point and so in every batch.
    """
    shared = evenly_spaced(round(len(sources) * rota.overlap), len(sources), study.salt, "overlap")
    coders = sorted(rota.coders)
    full = shuffled(combinations(coders, rota.per_unit), study.salt, "teams", len(study.items))
    alone = shuffled(combinations(coders, 1), study.salt, "alone", len(study.items))
    used: Counter[tuple[str, ...]] = Counter()
    read: Counter[str] = Counter()
    rated: Counter[str] = Counter()
    teams = {}
    for position, source in enumerate(sources):
        team = teams[source] = min(
            full if position in shared else alone,
            key=lambda team: (
                used[team] * (len(team) > 1),
                sum(read[c] for c in team),
                sum(rated[c] for c in team),
            ),
        )
        used[team] += 1
        read.update(team)
        rated.update(dict.fromkeys(team, sum(len(part.units) for part in study.passages[source])))
    return teams


def batch_items(study: Study, teams: dict[str, tuple[str, ...]], rota: Rota) -> list[Item]:
    """The conversations of `teams`, in their order, cut into batches of equal size."""
    first = 1 + max((item.batch for item in study.items if item.role != "training"), default=0)
    batch_of = {source: first + at * rota.batches // len(teams) for at, source in enumerate(teams)}
    items: list[Item] = []
    for coder in sorted(rota.coders):
        packets: dict[int, list[Showing]] = {}
        for source in (source for source, team in teams.items() if coder in team):
            packets.setdefault(batch_of[source], []).extend(
                Showing(part, "sample", uniform(study.salt, "order", coder, part.key))
                for part in study.passages[source]
            )
        _add_repeats(study, coder, packets, rota.repeats)
        _add_gold(study, coder, packets, rota.gold)
        for batch, showings in packets.items():
            items += _items(study, coder, batch, showings, rota.takes_over_from)
    return sorted(items, key=lambda item: item.batch)


def training_items(study: Study, coder: str, conversations: int | None) -> list[Item]:
    """Training gold that this coder has not met. Every trainee starts with the same conversations."""
    attempt = 1 + max((i.batch for i in study.items if i.coder == coder and i.role == "training"), default=0)
    sources = shuffled((gold.text.id for gold in study.gold if gold.training), study.salt, "training")
    fresh = _unseen_gold(study, coder, sources)
    chosen = list(dict.fromkeys(part.source for part in fresh))[:conversations]
    showings = [
        Showing(part, "training", uniform(study.salt, "order", coder, part.key))
        for part in fresh
        if part.source in chosen
    ]
    keyed = {unit_id for unit_id, _ in study.gold_codes}
    return [item for item in _items(study, coder, attempt, showings, None) if item.unit_id in keyed]


def _add_repeats(study: Study, coder: str, packets: dict[int, list[Showing]], share: float) -> None:
    """Whole passages are repeated, since a lone speaker among full conversations would stand out.

    They come from an earlier batch where there is one: then not even the packet's source shows a twin.
    """
    wanted = math.ceil(share * sum(map(len, packets.values())))
    own = [item for item in study.items if item.coder == coder]
    repeated = {item.unit_id for item in own if item.role == "repeat"}
    met = (study.passage_of[i.unit_id] for i in own if i.role == "sample" and i.unit_id not in repeated)
    pool = {passage.key: passage for passage in met}
    hosts = list(packets)[0 if pool else 1 :]
    if not hosts:
        for showings in packets.values():
            _repeat_within(showings, wanted)
        return
    quota = Counter(hosts[-1 - number % len(hosts)] for number in range(wanted))
    for batch, showings in packets.items():
        originals = {showing.passage.key: showing.passage for showing in showings}
        for key in shuffled(pool, study.salt, "repeat", coder)[: quota[batch]]:
            showings.append(Showing(pool.pop(key), "repeat", uniform(study.salt, "again", coder, key)))
        pool |= originals


def _repeat_within(showings: list[Showing], wanted: int) -> None:
    """Passages from the first third come back about two thirds of the packet later."""
    if len(showings) < FEWEST_PASSAGES_FOR_REPEAT:
        return
    ordered = sorted(showings, key=lambda showing: showing.position)
    third = len(ordered) // 3
    for at in sorted(evenly_spaced(min(wanted, third), third, ordered[0].position)):
        showings.append(Showing(ordered[at].passage, "repeat", ordered[at - third - 1].position))


def _add_gold(study: Study, coder: str, packets: dict[int, list[Showing]], share: float) -> None:
    """Coders meet the gold in different orders, so that a hard passage does not look like a bad batch."""
    sources = shuffled((gold.text.id for gold in study.gold if not gold.training), study.salt, "gold", coder)
    supply = _unseen_gold(study, coder, sources)
    wanted = {batch: math.ceil(share * len(showings)) for batch, showings in packets.items()}
    # In rounds, so that a short supply still reaches every batch.
    places = [
        batch for turn in range(max(wanted.values(), default=0)) for batch in wanted if turn < wanted[batch]
    ]
    for batch, passage in zip(places, supply, strict=False):
        packets[batch].append(Showing(passage, "gold", uniform(study.salt, "order", coder, passage.key)))


def _unseen_gold(study: Study, coder: str, sources: Iterable[str]) -> list[Passage]:
    seen = {item.unit_id for item in study.items if item.coder == coder}
    keyed = {unit_id for unit_id, _ in study.gold_codes}
    parts = (
        (part, {unit.unit_id for unit in part.units}) for name in sources for part in study.passages[name]
    )
    return [part for part, units in parts if units & keyed and not units & seen]


def _items(
    study: Study, coder: str, batch: int, showings: Sequence[Showing], takes_over_from: str | None
) -> Iterator[Item]:
    for page, (passage, role, _) in enumerate(sorted(showings, key=lambda showing: showing.position), 1):
        for unit_id in shuffled((unit.unit_id for unit in passage.units), study.salt, coder, role):
            item_id = opaque_id(study.salt, coder, batch, role, unit_id)
            yield Item(item_id, coder, batch, page, unit_id, role, study.codebook.version, takes_over_from)
