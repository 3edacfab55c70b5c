"""Assigning work: checking the request, recording the items, and saying who got what."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from coders.reference.names import names_a_resolution
from coders.study import store
from coders.study.assignment import Rota, batch_items, rotate, training_items
from coders.study.command_lines import NEW_GOLD, PLACEHOLDERS
from coders.study.draws import shuffled
from coders.study.model import Item, grouped
from coders.study.records import append_records
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.names import loose
from instrument.results import Frame, Result, frame

MOST_PER_UNIT = 5
# A coder's name is part of a file name.
_CODER_NAME = re.compile(r"\w(?:[\w .'@-]{0,58}\w)?")


@dataclass(frozen=True)
class Workload:
    """One packet. `units` counts all that the coder will rate, `repeats` and `gold` among them."""

    coder: str
    packet: str
    passages: int
    units: int
    repeats: int
    gold: int
    words: int


@dataclass(frozen=True)
class Pair:
    coders: tuple[str, str]
    conversations: int


@dataclass(frozen=True)
class Assignment(Result):
    codebook: str
    workloads: tuple[Workload, ...]
    pairs: tuple[Pair, ...]
    unassigned: int
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.workloads)


def assign(study: Study, rota: Rota) -> Assignment:
    rota = replace(
        rota,
        coders=tuple(map(study.known_name, rota.coders)),
        takes_over_from=rota.takes_over_from and study.known_name(rota.takes_over_from),
    )
    if problems := list(_problems(study, rota)):
        raise InputError(problems)
    teams: dict[str, tuple[str, ...]] = {}
    if rota.training:
        items = _training(study, rota)
    else:
        teams = _handed_over(study, rota) if rota.takes_over_from else _new_teams(study, rota)
        if rota.batches > len(teams):
            raise InputError(f"{len(teams)} conversations cannot fill {rota.batches} batches. Ask for fewer.")
        items = batch_items(study, teams, rota)
    append_records(study.path / store.ASSIGNMENTS, study.items, items)
    pairs = Counter(pair for team in teams.values() for pair in combinations(team, 2))
    workloads = tuple(_workload(study, own) for own in grouped(items, lambda item: item.packet).values())
    return Assignment(
        codebook=study.codebook.version,
        workloads=workloads,
        pairs=tuple(Pair(pair, pairs[pair]) for pair in sorted(pairs)),
        unassigned=len(set(_not_given_out(study)) - teams.keys()),
        warnings=() if rota.training else tuple(_warnings(study, rota, workloads)),
    )


def _not_given_out(study: Study) -> list[str]:
    given = {study.passage_of[item.unit_id].source for item in study.items}
    return [drawn.id for drawn in study.sample if drawn.id not in given]


def _new_teams(study: Study, rota: Rota) -> dict[str, tuple[str, ...]]:
    # In random order, so that a study that stops after any batch still has a probability sample.
    sources = shuffled(_not_given_out(study), study.salt, "assign")[: rota.conversations]
    if not sources:
        raise InputError(
            f"Every conversation in {study.path} is assigned already. "
            "To pass on the work of a coder who has left, add --take-over NAME."
        )
    return rotate(study, sources, rota)


def _handed_over(study: Study, rota: Rota) -> dict[str, tuple[str, ...]]:
    undone = (i for i in study.awaited if i.coder == rota.takes_over_from and i.role == "sample")
    sources = shuffled({study.passage_of[item.unit_id].source for item in undone}, study.salt, "assign")
    if not sources:
        raise InputError(
            f"No codes are awaited from {rota.takes_over_from!r}. Check the name with: "
            + study.command("status")
        )
    seen = {(item.coder, study.passage_of[item.unit_id].source) for item in study.items}
    load: Counter[str] = Counter()
    teams: dict[str, tuple[str, ...]] = {}
    for source in sources:
        if not (free := [coder for coder in sorted(rota.coders) if (coder, source) not in seen]):
            raise InputError(f"Every coder named has been given {source!r} already. Name one more.")
        teams[source] = (min(free, key=load.__getitem__),)
        load.update(teams[source])
    return teams


def _training(study: Study, rota: Rota) -> list[Item]:
    packets = {coder: training_items(study, coder, rota.conversations) for coder in sorted(rota.coders)}
    if without := [coder for coder, items in packets.items() if not items]:
        raise InputError(
            f"There is no training gold that {', '.join(without)} has not seen. Add some with: "
            + study.command("gold", *NEW_GOLD, "--training", 1)
        )
    return [item for items in packets.values() for item in items]


def _workload(study: Study, items: Sequence[Item]) -> Workload:
    roles = Counter(item.role for item in items)
    pages = {item.page: study.passage_of[item.unit_id] for item in items}
    words = sum(len(text.split()) for passage in pages.values() for _, text in passage.turns)
    gold = roles["gold"] + roles["training"]
    return Workload(*items[0].packet, len(pages), len(items), roles["repeat"], gold, words)


def _warnings(study: Study, rota: Rota, workloads: Sequence[Workload]) -> Iterator[str]:
    busy = {load.coder for load in workloads}
    if idle := sorted(set(rota.coders) - busy):
        yield f"There was too little work to give any to {', '.join(idle)}."
    if not rota.takes_over_from and (rota.per_unit == 1 or rota.overlap == 0):
        yield "No unit goes to two coders, so agreement between coders cannot be measured."
    if rota.gold and (bare := sum(not load.gold for load in workloads)):
        yield (
            f"{bare} of {len(workloads)} packets hold no hidden gold, as the study has too little. "
            "There, drift is measured only against other coders."
        )
    if rota.repeats and (bare_coders := sorted(busy - {load.coder for load in workloads if load.repeats})):
        yield f"{', '.join(bare_coders)} got too few passages to hide a repeat among them."
    if any(gold.training for gold in study.gold):
        latest = {attempt.coder: all(attempt.passed.values()) for attempt in study.attempts}
        if untried := sorted(coder for coder in rota.coders if not latest.get(coder)):
            yield f"Not qualified on every indicator: {', '.join(untried)}."


def _problems(study: Study, rota: Rota) -> Iterator[str]:
    if placeholders := sorted(set(rota.coders).intersection(PLACEHOLDERS)):
        yield f"{placeholders[0]} only stands for a name. Write each coder's own in its place."
        return
    if not rota.coders:
        yield "No coder was named. Give their names after the study's folder."
    for name in rota.coders:
        if not _CODER_NAME.fullmatch(name):
            yield f"{name!r} will not do as a coder's name. Use up to 60 letters, digits, spaces and hyphens."
        elif names_a_resolution(name):
            yield f"{name!r} would be read as a summary of the other coders. Choose another name."
        if name in study.departed or name == rota.takes_over_from:
            yield f"{name!r} has left the study, and their work is handed over. Leave them out."
    for name, count in Counter(map(loose, rota.coders)).items():
        if count > 1:
            yield f"The coder {name!r} is named {count} times. Name each once."
    if not 1 <= rota.per_unit <= MOST_PER_UNIT:
        yield f"--per-unit is {rota.per_unit}. Give a number from 1 to {MOST_PER_UNIT}."
    elif (
        not rota.training
        and not rota.takes_over_from
        and rota.overlap
        and 0 < len(rota.coders) < rota.per_unit
    ):
        yield f"Each unit is to have {rota.per_unit} coders. Name that many, or lower --per-unit."
    for option, share in {"--overlap": rota.overlap, "--repeats": rota.repeats, "--gold": rota.gold}.items():
        if not 0 <= share <= 1:
            yield f"{option} is {share:g}. Give a share from 0 to 1, such as 0.25."
    for option, number in {"--batches": rota.batches, "--conversations": rota.conversations}.items():
        if number is not None and number < 1:
            yield f"{option} is {number}. Ask for at least 1."
    if rota.training and rota.takes_over_from:
        yield "--training and --take-over are separate steps. Give one of them."
