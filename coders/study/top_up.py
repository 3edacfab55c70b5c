"""Adding to a study's sample, once. Looking again and again until a verdict comes would pass poor tools."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from coders.study.arguments import Folder, other_names, out_of_range, refuse, wrong_count
from coders.study.draws import shuffled
from coders.study.model import Drawn, Stratum, Text, TopUp, Undrawn, grouped
from coders.study.probabilities import allocate, seal_groups
from coders.study.records import read_records
from coders.study.sampling import Sample, read_population, summary_of, texts_with
from coders.study.store import UNDRAWN, Study, changing
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import Progress, no_progress
from instrument.texts.options import TextOptions

ADDED_LATER = "added later"


def top_up_study(
    study: Folder,
    transcripts: Any,
    *,
    conversations: int | None = None,
    turns: int | None = None,
    progress: Progress = no_progress,
    **reading: Unpack[TextOptions],
) -> Sample:
    """Draw more for a planned second look. The strata keep their shares, and the weights stay exact.

    Args:
        transcripts: Those that the sample was drawn from, with the same options in `reading`. Any that are
            new form a stratum of their own.
        conversations: How many more to draw. By default, all that are left.
        turns: The same, in a study of turns.
    """
    with changing(study) as before:
        refuse(
            out_of_range(1, conversations=conversations, turns=turns),
            wrong_count(before.noun, conversations=conversations, turns=turns),
        )
        if before.top_ups:
            raise InputError(
                f"{before.path} has been topped up already. Each further look makes a false pass more "
                "likely, so report the verdict that you have, or start a new study on other conversations."
            )
        eligible, _, log = read_population(transcripts, before.design.unit, reading, progress)
        eligible |= {text.id: text for text in before.texts}
        groups = _groups(before, eligible)
        left = grouped(strata := _undrawn(before, groups, eligible), strata.__getitem__)
        if not 0 < (size := conversations or turns or len(strata)) <= len(strata):
            raise InputError(
                f"{len(strata):,} {before.noun}s are left to draw. Ask for fewer, or add transcripts."
            )
        table = _strata(before, {name: len(ids) for name, ids in left.items()}, size)
        had, probability = (
            Counter(one.stratum for one in before.sample),
            {s.name: s.probability for s in table},
        )
        seed = before.design.seed
        new = [
            n for s in table for n in shuffled(left.get(s.name, ()), seed, "more")[: s.drawn - had[s.name]]
        ]
        sealed = _sealed(before, [groups[name] for name in new])
        added = [Drawn(name, groups[name], strata[name], 0, groups[name] in sealed) for name in new]
        sample = (replace(one, probability=probability[one.stratum]) for one in (*before.sample, *added))
        held = {text.id for text in before.texts}
        top_up = TopUp(
            table,
            tuple(sorted(sample, key=lambda one: one.id)),
            tuple(text for text in texts_with(set(new), eligible.values()) if text.id not in held),
            tuple(sorted(set(log.notices))),
            other_names(reading),
        )
        return summary_of(before.add("top_ups", [top_up]), log.warnings)


def _groups(study: Study, texts: Mapping[str, Text]) -> dict[str, str]:
    """Of every conversation or turn."""
    if study.of_turns:
        return {turn.unit_id: turn.group_id for text in texts.values() for turn in text.units(1)}
    return {text.id: study.design.undrawn_groups.get(text.id, text.group_id) for text in texts.values()}


def _undrawn(study: Study, groups: Mapping[str, str], texts: Mapping[str, Text]) -> dict[str, str]:
    """The stratum of each that can still be drawn. Gold cannot, since coders have seen its answers."""
    record = {one.id: one.stratum for one in read_records(study.path / UNDRAWN, Undrawn)}
    fresh, lacking = groups.keys() - study.passages.keys(), sum(s.population - s.drawn for s in study.strata)
    if lacking and not record:
        # Format 1 kept only their number.
        if len(study.strata) > 1 or len(groups) != study.strata[0].population:
            raise InputError(
                f"{study.path} does not record which conversations it passed over. It can be topped up only "
                "without strata, and from exactly the transcripts that it was drawn from."
            )
        record = dict.fromkeys(fresh, study.strata[0].name)
    if missing := sorted(name for name, stratum in record.items() if stratum and name not in groups):
        raise InputError(
            f"The transcripts lack {listed(missing)}. Give all that the sample was drawn from, with the same "
            "options, or the weights would be wrong."
        )
    # The weights of a study of turns already stand for the conversations that it passed over.
    passed_over = (texts[name] for name, stratum in record.items() if not stratum and name in texts)
    fresh -= {turn.unit_id for text in passed_over for turn in text.units(1)}
    seen = set() if study.of_turns else {gold.text.group_id for gold in study.gold}
    return {name: record.get(name) or ADDED_LATER for name in fresh if groups[name] not in seen}


def _strata(study: Study, left: Mapping[str, int], size: int) -> tuple[Stratum, ...]:
    had, reach = {s.name: s.drawn for s in study.strata}, {s.name: s.reach for s in study.strata}
    population = Counter(had) + Counter(left)
    rate = len(study.sample) / sum(stratum.population for stratum in study.strata)
    pull = {name: had.get(name, count * rate) for name, count in population.items()}
    sizes = allocate(len(study.sample) + size, population, pull, seed=study.design.seed, least=had)
    return tuple(
        Stratum(name, count, sizes[name], sizes[name] / count * reach.get(name, 1))
        for name, count in population.items()
    )


def _sealed(study: Study, groups: list[str]) -> set[str]:
    """A known group stays on its side of the seal, and new ones are sealed at the same rate."""
    known = {one.group_id: one.sealed for one in study.sample}
    new = [group for group in dict.fromkeys(groups) if group not in known]
    count = round(len(new) * sum(known.values()) / len(known))
    return {group for group in known if known[group]} | seal_groups(new, count, study.design.seed)
