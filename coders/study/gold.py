"""Gold: conversations with settled codes, for training coders and for checking them unawares."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from coders.reference.model import ReferenceSet
from coders.study import store
from coders.study.draws import shuffled
from coders.study.matching import whole_level_problems
from coders.study.model import Gold, GoldCode, Text
from coders.study.passages import passages_of
from coders.study.records import append_records
from coders.study.store import Study
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import Result
from instrument.texts.options import Groups

Key = tuple[str, str]


@dataclass(frozen=True)
class GoldAdded(Result):
    """`training` and `hidden` count the conversations that were added."""

    training: int
    hidden: int
    units: int
    codes: int
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def add_gold(
    study: Study, reference: ReferenceSet, *, training: float, known_as: dict[str, str]
) -> GoldAdded:
    if not 0 <= training <= 1:
        raise InputError(f"--training is {training:g}. Give a share from 0 to 1, such as 0.5.")
    if problems := whole_level_problems(reference):
        raise InputError(problems)
    settled, unsettled = _settled(reference, study.codebook.indicators)
    golden: dict[str, tuple[Text, tuple[GoldCode, ...]]] = {}
    for name, text in Text.all_of(_like_the_sample(study, reference)).items():
        units = [unit.unit_id for part in passages_of(text, study.design.segments) for unit in part.units]
        keys = ((unit_id, indicator) for unit_id in units for indicator in study.codebook.indicators)
        if codes := tuple(settled[key] for key in keys if key in settled):
            golden[name] = text, codes
    sampled = {drawn.group_id for drawn in study.sample} | study.drawn.keys()
    inside = sorted(name for name, (text, _) in golden.items() if name in sampled or text.group_id in sampled)
    if len(inside) == len(golden):
        raise InputError(_nothing_usable(study, bool(inside)))
    held = {gold.text.id: (gold.text, gold.codes) for gold in study.gold}
    fresh = shuffled(golden.keys() - inside - held.keys(), study.salt, "split")
    for_training = set(fresh[: int(len(fresh) * training + 0.5)])
    added = [
        Gold(golden[name][0], name in for_training, reference.coded_by, golden[name][1], known_as)
        for name in sorted(fresh)
    ]
    append_records(study.path / store.GOLD, study.gold, added)
    differing = sorted(name for name in held.keys() & golden.keys() if held[name] != golden[name])
    return GoldAdded(
        training=len(for_training),
        hidden=len(added) - len(for_training),
        units=len({code.unit_id for gold in added for code in gold.codes}),
        codes=sum(len(gold.codes) for gold in added),
        notes=reference.notes,
        warnings=(*reference.warnings, *_warnings(inside, differing, unsettled)),
    )


def gold_warnings(study: Study, *, training: bool) -> list[str]:
    by_model = any(gold.coded_by == "model" for gold in study.gold if gold.training == training)
    return (
        ["The gold is model-labelled: it shows agreement with a model, not with experts."] if by_model else []
    )


def _like_the_sample(study: Study, reference: ReferenceSet) -> Iterator[Conversation]:
    """Grouped as at the draw, and with the same speakers left out, or the gold would not stay hidden."""
    left_out = {name for text in study.texts for part in text.parts for name in part.left_out}
    undrawn = Groups(study.design.undrawn_groups)
    for conversation in reference.conversations or ():
        group = conversation.group_id
        yield replace(
            conversation,
            group_id=(undrawn.of(group) or group) if group == conversation.id else group,
            left_out=conversation.left_out | left_out.intersection(conversation.speakers),
        )


def _settled(reference: ReferenceSet, indicators: tuple[str, ...]) -> tuple[dict[Key, GoldCode], int]:
    """The adjudicated code, else the one that most coders gave. Also how many have neither."""
    given: dict[Key, list[tuple[float, str]]] = {}
    for kind in ("rating", "adjudicated", "unratable"):
        own = defaultdict(list)
        for row in reference.of_kind(kind).to_dict("records"):
            if row["indicator"] in indicators:
                own[reference.units[row["unit"]].unit_id, row["indicator"]].append(
                    (row["level"], row["note"])
                )
        given |= own
    given = {key: codes for key, codes in given.items() if not math.isnan(codes[0][0])}
    settled = {}
    for key, codes in given.items():
        [(code, votes)] = Counter(round(level) for level, _ in codes).most_common(1)
        if 2 * votes > len(codes):
            notes = dict.fromkeys(note for level, note in codes if round(level) == code and note)
            settled[key] = GoldCode(*key, code, " ".join(notes))
    return settled, len(given) - len(settled)


def _nothing_usable(study: Study, in_sample: bool) -> str:
    if in_sample:
        return (
            "Every gold conversation is in the sample, or shares a group with it, so coders would be shown "
            "the answers to their own work. Give gold from other conversations."
        )
    units = "thirds, named in a segment column" if study.design.segments > 1 else "whole speakers or texts"
    return (
        f"The file settles no code that this study asks for: {listed(study.codebook.indicators, 12)}, "
        f"of {units}."
    )


def _warnings(inside: list[str], differing: list[str], unsettled: int) -> Iterator[str]:
    if inside:
        yield f"Not taken as gold, since they or their groups are in the sample: {listed(inside)}."
    if differing:
        yield f"Gold never changes once added, so the study keeps its own codes for {listed(differing)}."
    if unsettled:
        yield f"{unsettled:,} codes were left out, since no majority of the file's coders agrees on them."
