"""Gold: conversations with settled codes, for training coders and for checking them unawares."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Unpack

import pandas as pd

from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions
from coders.study.arguments import Folder, each, other_names, out_of_range, refuse
from coders.study.codebook import Codebook
from coders.study.draws import shuffled
from coders.study.model import Case, Gold, GoldCode, Text
from coders.study.returned import value_of
from coders.study.store import Study, changing
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import Result
from instrument.texts.options import Groups
from instrument.units import are_turns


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
    study: Folder, reference: Any, *, training: float = 0.5, **options: Unpack[ReferenceOptions]
) -> GoldAdded:
    """Add conversations from outside the sample whose codes are settled.

    The share `training` is kept for trainees, and the rest is hidden in batches. Where the file has several
    coders, the adjudicated code counts, or else the majority's. Its notes become the trainees' feedback.
    `reference` and the options are those of `read_reference`.
    """
    refuse(out_of_range(0, 1, training=training))
    with changing(study) as opened:
        read = opened.read_codes(reference, options, "required")
        if are_turns(read.units) != opened.of_turns:
            raise InputError(_nothing_usable(opened, in_sample=False))
        settled, unsettled = _settled(read, opened.codebook)
        # A turn that was not drawn gives no answer away, even in a conversation of the sample.
        sampled = {name for drawn in opened.sample for name in (drawn.id, drawn.group_id)}
        offered, inside = {}, []
        for text in Text.all_of(_like_the_sample(opened, read)):
            units = [unit.unit_id for unit in text.units(opened.design.segments)]
            codes = [settled[case] for case in product(units, opened.codebook.indicators) if case in settled]
            if opened.of_turns:
                inside += sorted({code.unit_id for code in codes} & sampled)
                codes = [code for code in codes if code.unit_id not in sampled]
            elif codes and {text.id, text.group_id} & sampled:
                inside.append(text.id)
                continue
            if codes:
                offered[text.id] = Gold(text, False, read.coded_by, tuple(codes), other_names(options))
        if not offered:
            raise InputError(_nothing_usable(opened, in_sample=bool(inside)))
        held = {gold.text.id: (gold.text, gold.codes) for gold in opened.gold}
        fresh = shuffled(offered.keys() - held.keys(), opened.salt, "split")
        for_training = fresh[: int(len(fresh) * training + 0.5)]
        added = [replace(offered[name], training=name in for_training) for name in sorted(fresh)]
        opened.add("gold", added)
    differing = sorted(n for n, gold in offered.items() if n in held and held[n] != (gold.text, gold.codes))
    return GoldAdded(
        training=len(for_training),
        hidden=len(added) - len(for_training),
        units=len({code.unit_id for gold in added for code in gold.codes}),
        codes=sum(len(gold.codes) for gold in added),
        notes=read.notes,
        warnings=(*read.warnings, *_warnings(sorted(inside), differing, unsettled)),
    )


def gold_warnings(study: Study, *, training: bool) -> Iterator[str]:
    if any(gold.coded_by == "model" for gold in study.gold if gold.training == training):
        yield "The gold is model-labelled: it shows agreement with a model, not with experts."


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


def _settled(reference: ReferenceSet, codebook: Codebook) -> tuple[dict[Case, GoldCode], int]:
    """The adjudicated code, else the one that most coders gave. Also how many have neither."""
    given: dict[Any, pd.DataFrame] = {}
    for kind in ("rating", "adjudicated", "unratable"):
        given |= dict(iter(reference.of_kind(kind).groupby(["unit", "indicator"], observed=True)))
    asked = {case: own for case, own in given.items() if case[1] in codebook.indicators}
    values = each(
        lambda own: [value_of(row, reference, codebook) for row in own.itertuples()], asked.values()
    )
    settled, rated = {}, 0
    for ((unit, indicator), own), codes in zip(asked.items(), values, strict=True):
        [(code, times)], case = Counter(codes).most_common(1), (reference.units[unit].unit_id, indicator)
        rated += None not in codes
        if code is not None and None not in codes and times > len(codes) / 2:
            notes = filter(None, own["note"][[one == code for one in codes]].unique())
            settled[case] = GoldCode(*case, code, " ".join(notes))
    return settled, rated - len(settled)


def _nothing_usable(study: Study, *, in_sample: bool) -> str:
    if in_sample:
        return (
            f"Every gold {study.noun} is in the "
            f"sample{', or shares a group with it' * (not study.of_turns)}, so coders would be shown the "
            f"answers to their own work. Give gold from other {study.noun}s."
        )
    units = "thirds, named in a segment column" if study.design.segments > 1 else "whole speakers or texts"
    units = "turns, named in a turn column" if study.of_turns else units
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
