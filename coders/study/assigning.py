"""Assigning work: who codes which conversation, and under which wording of the codebook."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from coders.reference.names import names_a_resolution
from coders.study.arguments import Folder, Names, as_names, out_of_range, refuse, wrong_count
from coders.study.batches import batch_items, training_items
from coders.study.codebook import Codebook, rubric_entry, table_entries
from coders.study.draws import evenly_spaced, shuffled
from coders.study.model import Item, grouped
from coders.study.store import NEW_GOLD, PLACEHOLDERS, Study, changing
from instrument.files.errors import InputError
from instrument.names import loose
from instrument.results import Frame, Result, frame
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.units import UnitKind

MOST_PER_UNIT = 5
# A coder's name is part of a file name.
_CODER_NAME = re.compile(r"\w(?:[\w .'@-]{0,58}\w)?")
#: The coders of each conversation, in the order in which the conversations go out.
Teams = dict[str, tuple[str, ...]]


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
    """In a study of turns, `conversations` counts those."""

    coders: tuple[str, str]
    conversations: int


@dataclass(frozen=True)
class Assignment(Result):
    codebook: str
    workloads: tuple[Workload, ...]
    pairs: tuple[Pair, ...]
    unassigned: int
    warnings: tuple[str, ...]
    unit: UnitKind

    def to_frame(self) -> Frame:
        return frame(self.workloads)


@dataclass(frozen=True)
class CodebookChange(Result):
    codebook: str
    previous: str
    reworded: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def assign_coders(
    study: Folder,
    coders: Names,
    *,
    per_unit: int = 2,
    overlap: float = 1.0,
    batches: int = 1,
    conversations: int | None = None,
    turns: int | None = None,
    repeats: float = 0.05,
    gold: float = 0.1,
    training: bool = False,
    take_over: str | None = None,
) -> Assignment:
    """Share out the conversations or turns that nobody has yet, among evenly rotating teams of coders.

    Args:
        per_unit: The size of a team.
        overlap: The share of conversations that go to a team. The rest go to one coder each.
        batches: How many packets to cut each coder's work into.
        conversations: Assign only this many now, as for a pilot.
        turns: The same, in a study of turns.
        repeats: Passages shown again unannounced, as a share of each coder's.
        gold: Hidden gold passages, as a share of each packet's, while the study has any.
        training: Give each coder a packet of training gold instead.
        take_over: A coder who has left. `coders` get that coder's unfinished conversations instead.
    """
    with changing(study) as opened:
        coders = sorted(map(opened.known_name, as_names(coders)))
        take_over = take_over and opened.known_name(take_over)
        team = per_unit if overlap and not (training or take_over) else 1
        refuse(
            _problems(opened, coders, team, training, take_over),
            out_of_range(1, MOST_PER_UNIT, per_unit=per_unit),
            out_of_range(0, 1, overlap=overlap, repeats=repeats, gold=gold),
            out_of_range(1, batches=batches, conversations=conversations, turns=turns),
            wrong_count(opened.noun, conversations=conversations, turns=turns),
        )
        given = {opened.passage_of[item.unit_id].source for item in opened.items}
        # In random order, so that a study that stops after any batch still has a probability sample.
        waiting = shuffled((one.id for one in opened.sample if one.id not in given), opened.salt, "assign")
        if training:
            teams, items = {}, _training(opened, coders, conversations or turns)
        else:
            if take_over:
                teams = _handed_over(opened, coders, take_over)
            else:
                teams = _rotated(opened, waiting[: conversations or turns], coders, per_unit, overlap)
            items = _batches(opened, teams, batches, repeats, gold)
        opened.add("items", [replace(item, takes_over_from=take_over) for item in items])
    pairs = Counter(pair for team in teams.values() for pair in combinations(team, 2))
    workloads = tuple(_workload(opened, own) for own in grouped(items, lambda item: item.packet).values())
    warnings = [] if training else list(_warnings(opened, coders, workloads, repeats, gold))
    if team == 1 and not (training or take_over):
        warnings.append("No unit goes to two coders, so agreement between coders cannot be measured.")
    return Assignment(
        codebook=opened.codebook.version,
        workloads=workloads,
        pairs=tuple(Pair(pair, pairs[pair]) for pair in sorted(pairs)),
        unassigned=len(waiting - teams.keys()),
        warnings=tuple(warnings),
        unit=opened.design.unit,
    )


def revise_codebook(study: Folder, rubric: RubricSource) -> CodebookChange:
    """Take the definitions and anchors of `rubric` for all work that is assigned from now on.

    It may be a table of categories instead, as `sample_study` takes for `codebook`.
    """
    with changing(study) as opened:
        old = opened.codebook
        if (
            isinstance(rubric, str | Path)
            and Path(rubric).is_file()
            and Path(rubric).suffix.lower() != ".toml"
        ):
            source, entries = opened.rubric, table_entries(rubric, opened.rubric)
        else:
            source = load_rubric(rubric)
            own = (entry for entry in old.entries if not entry.from_table)
            entries = {entry.name: rubric_entry(source, entry.name, entry.kind) for entry in own}
        new = Codebook.of(source, ({entry.name: entry for entry in old.entries} | entries).values())
        refuse(_other_codes(old, new))
        if not (reworded := tuple(name for name in old.indicators if new.entry(name) != old.entry(name))):
            return CodebookChange(old.version, old.version, ())
        opened.add("codebooks", [new])
    pending = "Batches that are already assigned keep the earlier wording."
    return CodebookChange(new.version, old.version, reworded, (pending,) if opened.awaited else ())


def _other_codes(old: Codebook, new: Codebook) -> Iterator[str]:
    remedy = "Only definitions and anchors can change within a study; for other codes, start a new one."
    if new.levels != old.levels:
        theirs = ", ".join(new.levels)
        yield f"The study's levels are {', '.join(old.levels)}, but this rubric's are {theirs}. {remedy}"
        return
    for name in new.indicators:
        if name not in old.indicators:
            yield f"The study does not code {name}. {remedy}"
        elif new.kinds[name] != old.kinds[name] or new.choices(name).keys() != old.choices(name).keys():
            yield f"A code of {name} is {old.allowed(name)}, but here it is {new.allowed(name)}. {remedy}"


def _rotated(study: Study, sources: Sequence[str], coders: Sequence[str], size: int, overlap: float) -> Teams:
    """Each conversation's team: the one used least so far, then the one with the least work.

    So any two teams' counts differ by at most one, at every point and so in every batch.
    """
    if not sources:
        raise InputError(
            f"Every {study.noun} in {study.path} is assigned already. "
            "To pass on the work of a coder who has left, add --take-over NAME."
        )
    shared = evenly_spaced(round(len(sources) * overlap), len(sources), study.salt, "overlap")
    full = shuffled(combinations(coders, size), study.salt, "teams", len(study.items))
    alone = shuffled(combinations(coders, 1), study.salt, "alone", len(study.items))
    used, read, rated = Counter[tuple[str, ...]](), Counter[str](), Counter[str]()

    def burden(team: tuple[str, ...]) -> tuple[int, int, int]:
        return used[team] * (len(team) > 1), sum(read[c] for c in team), sum(rated[c] for c in team)

    teams = {}
    for position, source in enumerate(sources):
        team = teams[source] = min(full if position in shared else alone, key=burden)
        used[team] += 1
        read.update(team)
        rated.update(dict.fromkeys(team, sum(len(part.units) for part in study.passages[source])))
    return teams


def _handed_over(study: Study, coders: Sequence[str], leaver: str) -> Teams:
    undone = (item for item in study.awaited if item.coder == leaver and item.role == "sample")
    sources = shuffled({study.passage_of[item.unit_id].source for item in undone}, study.salt, "assign")
    if not sources:
        raise InputError(
            f"No codes are awaited from {leaver!r}. Check the name with: {study.command('status')}"
        )
    seen = {(item.coder, study.passage_of[item.unit_id].source) for item in study.items}
    load, teams = Counter[str](), Teams()
    for source in sources:
        if not (free := [coder for coder in coders if (coder, source) not in seen]):
            raise InputError(f"Every coder named has been given {source!r} already. Name one more.")
        teams[source] = (min(free, key=load.__getitem__),)
        load.update(teams[source])
    return teams


def _batches(study: Study, teams: Teams, count: int, repeats: float, gold: float) -> list[Item]:
    """The conversations, in their order, are cut into batches of equal size."""
    if count > len(teams):
        raise InputError(f"{len(teams)} {study.noun}s cannot fill {count} batches. Ask for fewer.")
    first = 1 + max((item.batch for item in study.items if item.role != "training"), default=0)
    batch_of = {source: first + at * count // len(teams) for at, source in enumerate(teams)}
    items = []
    for coder in sorted({coder for team in teams.values() for coder in team}):
        own = grouped((source for source in teams if coder in teams[source]), batch_of.__getitem__)
        items += batch_items(study, coder, own, repeats, gold)
    return sorted(items, key=lambda item: item.batch)


def _training(study: Study, coders: Sequence[str], conversations: int | None) -> list[Item]:
    packets = {coder: training_items(study, coder, conversations) for coder in coders}
    if without := [coder for coder, items in packets.items() if not items]:
        raise InputError(
            f"There is no training gold that {', '.join(without)} has not seen. Add some with: "
            + study.command(*NEW_GOLD, "--training", 1)
        )
    return [item for items in packets.values() for item in items]


def _workload(study: Study, items: Sequence[Item]) -> Workload:
    roles = Counter(item.role for item in items)
    pages = {item.page: study.passage_of[item.unit_id] for item in items}
    words = sum(len(text.split()) for passage in pages.values() for _, text in passage.turns)
    gold = roles["gold"] + roles["training"]
    return Workload(*items[0].packet, len(pages), len(items), roles["repeat"], gold, words)


def _warnings(
    study: Study, coders: Sequence[str], loads: Sequence[Workload], repeats: float, gold: float
) -> Iterator[str]:
    busy = {load.coder for load in loads}
    if idle := sorted(set(coders) - busy):
        yield f"There was too little work to give any to {', '.join(idle)}."
    if gold and (bare := sum(not load.gold for load in loads)):
        yield (
            f"{bare} of {len(loads)} packets hold no hidden gold, as the study has too little. "
            "There, drift is measured only against other coders."
        )
    if repeats and (bare_coders := sorted(busy - {load.coder for load in loads if load.repeats})):
        yield f"{', '.join(bare_coders)} got too few passages to hide a repeat among them."
    if any(one.training for one in study.gold) and (untried := sorted(set(coders) - set(study.qualified))):
        yield f"Not qualified on every indicator: {', '.join(untried)}."


def _problems(
    study: Study, coders: Sequence[str], team: int, training: bool, leaver: str | None
) -> Iterator[str]:
    if not coders:
        yield "No coder was named. Give their names after the study's folder."
    elif len(coders) < team <= MOST_PER_UNIT:
        yield f"Each unit is to have {team} coders. Name that many, or lower --per-unit."
    for name in coders:
        if name in PLACEHOLDERS:
            yield f"{name} only stands for a name. Write each coder's own in its place."
        elif not _CODER_NAME.fullmatch(name):
            yield f"{name!r} will not do as a coder's name. Use up to 60 letters, digits, spaces and hyphens."
        elif names_a_resolution(name):
            yield f"{name!r} would be read as a summary of the other coders. Choose another name."
        elif name in study.departed or name == leaver:
            yield f"{name!r} has left the study, and their work is handed over. Leave them out."
        elif (count := sum(loose(other) == loose(name) for other in coders)) > 1:
            yield f"The coder {loose(name)!r} is named {count} times. Name each once."
    if training and leaver:
        yield "--training and --take-over are separate steps. Give one of them."
