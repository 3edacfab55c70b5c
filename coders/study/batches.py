"""What goes into a coder's packets: their own order, and the repeats and gold that are hidden in it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from coders.study.draws import evenly_spaced, opaque_id, shuffled, uniform
from coders.study.model import Item, Passage, Role
from coders.study.store import Study

#: A repeat within one batch needs this many passages, or its twin would be a page or two back.
FEWEST_PASSAGES_FOR_REPEAT = 6


class Showing(NamedTuple):
    passage: Passage
    role: Role
    position: float  # from 0 to 1 within its packet


def batch_items(
    study: Study, coder: str, batches: Mapping[int, Sequence[str]], repeats: float, gold: float
) -> list[Item]:
    """`batches` holds this coder's conversations or turns in each."""
    packets = {
        batch: [_showing(study, coder, part, "sample") for name in sources for part in study.passages[name]]
        for batch, sources in batches.items()
    }
    _add_repeats(study, coder, packets, repeats)
    _add_gold(study, coder, packets, gold)
    return [item for batch, showings in packets.items() for item in _items(study, coder, batch, showings)]


def training_items(study: Study, coder: str, most: int | None) -> list[Item]:
    """Training gold that this coder has not met. Every trainee starts with the same."""
    attempt = 1 + max((i.batch for i in study.items if i.coder == coder and i.role == "training"), default=0)
    sources = shuffled(study.gold_sources(training=True), study.salt, "training")
    fresh = _unseen_gold(study, coder, sources)
    chosen = set(list(dict.fromkeys(part.source for part in fresh))[:most])
    showings = [_showing(study, coder, part, "training") for part in fresh if part.source in chosen]
    keyed = {unit_id for unit_id, _ in study.gold_codes}
    return [item for item in _items(study, coder, attempt, showings) if item.unit_id in keyed]


def _showing(study: Study, coder: str, passage: Passage, role: Role) -> Showing:
    return Showing(passage, role, uniform(study.salt, "order", coder, passage.key))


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
    sources = shuffled(study.gold_sources(training=False), study.salt, "gold", coder)
    supply = _unseen_gold(study, coder, sources)
    wanted = {batch: math.ceil(share * len(showings)) for batch, showings in packets.items()}
    # In rounds, so that a short supply still reaches every batch.
    turns = range(max(wanted.values(), default=0))
    places = [batch for turn in turns for batch in wanted if turn < wanted[batch]]
    for batch, passage in zip(places, supply, strict=False):
        packets[batch].append(_showing(study, coder, passage, "gold"))


def _unseen_gold(study: Study, coder: str, sources: Iterable[str]) -> list[Passage]:
    keyed = {study.passage_of[unit_id].key for unit_id, _ in study.gold_codes}
    unseen = keyed - {study.passage_of[item.unit_id].key for item in study.items if item.coder == coder}
    return [part for name in sources for part in study.passages[name] if part.key in unseen]


def _items(study: Study, coder: str, batch: int, showings: Sequence[Showing]) -> Iterator[Item]:
    for page, (passage, role, _) in enumerate(sorted(showings, key=lambda showing: showing.position), 1):
        for unit_id in shuffled((unit.unit_id for unit in passage.units), study.salt, coder, role):
            item_id = opaque_id(study.salt, coder, batch, role, unit_id)
            yield Item(item_id, coder, batch, page, unit_id, role, study.codebook.version)
