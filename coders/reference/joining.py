"""Giving each coded unit its text and its group, and listing what has no partner on either side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from coders.reference.log import Log
from coders.reference.names import squashed
from coders.reference.options import ReferenceOptions, text_options
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.joining import UnitName, Units, nearest_id
from instrument.names import loose, name_lookup, tidy
from instrument.prose import listed
from instrument.texts import ReadingLog, read_texts
from instrument.texts.options import Groups, read_groups
from instrument.units import Unit, are_turns, segment_names, units_of


@dataclass(frozen=True)
class Texts:
    """`units` holds each coded unit as the texts spell it, by its row. One that lacks text is not in it."""

    units: dict[int, Unit]
    conversations: tuple[Conversation, ...] | None = None
    segments: tuple[int, ...] = (1,)
    coded_without_text: tuple[str, ...] = ()
    text_without_codes: tuple[str, ...] = ()
    uncoded_conversations: int = 0


def join_texts(
    units: pd.DataFrame,
    options: ReferenceOptions,
    reading: ReadingLog,
    log: Log,
    *,
    needs_text: bool,
    source: str,
) -> Texts:
    """Units take on the transcripts' spelling and groups, unless the coded file or `--groups` gives one."""
    coded: list[Any] = list(units[units["is_coded"]].itertuples())
    of_turns, transcripts = are_turns([coded[0].unit]), options.get("transcripts")
    groups, how = read_groups(options.get("groups")), text_options(options)
    if transcripts is not None:
        how["column"] = options.get("column")
    elif of_turns and (units["text"] != "").any():
        # The table is its own transcript, and its rows without a code are context.
        transcripts = units[["conversation", "turn", "speaker", "text", "group_id"]]
    elif how:
        raise InputError(
            "--alias, --leave-out and their like say how to read transcripts. Give --transcripts."
        )
    if transcripts is not None:
        spoken = list(read_texts(transcripts, log=reading, unit="turn" if of_turns else "speaker", **how))
        if options.get("transcripts") is not None:
            log.notes += reading.notes
        log.warnings += reading.warnings
        return _from_transcripts(
            coded,
            spoken,
            groups,
            log,
            source,
            renamed=bool(how.keys() & {"aliases", "pseudonyms"}),
            skipped=bool(reading.skipped),
        )
    own = _grouped({row.Index: row.unit for row in coded}, coded, groups, log)
    speakers = Counter((row.conversation, row.segment, row.text) for row in coded if not row.text_id)
    # The same long text beside two speakers is the conversation that the coders saw, not what each said.
    is_shared = any(count > 1 and len(text.split()) > 12 for (_, _, text), count in speakers.items())
    lacking = [row for row in coded if is_shared or not row.text]
    if len(lacking) == len(coded) and needs_text:
        reason = "gives several speakers the same text" if is_shared else 'has no "text" column'
        raise InputError(
            f"{source} {reason}, so there is nothing to score. Give what was coded with --transcripts PATH."
        )
    if lacking and not needs_text:
        return Texts(own)
    with_text = [row for row in coded if row.text]
    return _texts(
        {row.Index: own[row.Index] for row in with_text},
        [_standing_alone(row, own[row.Index]) for row in with_text],
        lacking,
        log,
    )


def _from_transcripts(
    coded: Sequence[Any],
    conversations: Sequence[Conversation],
    groups: Groups,
    log: Log,
    source: str,
    *,
    renamed: bool,
    skipped: bool,
) -> Texts:
    given = {conversation.segment for conversation in conversations} - {None}
    parts = _divisions(row.segment for row in coded if row.segment not in given and not row.turn)
    counts = sorted({count for count, _ in parts.values()} or {1})
    spoken_in = {
        unit: at for count in counts for at, one in enumerate(conversations) for unit in units_of(one, count)
    }
    names = [
        UnitName(
            row.text_id,
            row.conversation,
            row.speaker,
            parts.get(row.segment, (1, row.segment))[1],
            row.unit.turn,
        )
        for row in coded
    ]
    joined = Units(spoken_in, complete=True).join({n: row.place for n, row in zip(names, coded, strict=True)})
    matched: dict[Unit, Any] = {}
    unmatched = [row for name, row in zip(names, coded, strict=True) if name not in joined]
    for name, row in zip(names, coded, strict=True):
        if name in joined and (first := matched.setdefault(joined[name], row)) is not row:
            log.problems.append(
                f"{first.place} and {row.place}: {first.unit.unit_id} and {row.unit.unit_id} are both "
                f"{joined[name].unit_id} in the transcripts. Write it in one way."
            )
    standing = [row for row in unmatched if row.text_id and row.text]
    if not matched and not standing:
        raise InputError(
            f"None of the units in {source} is in the transcripts. It names "
            f"{listed([row.unit.unit_id for row in coded], 3)}; the transcripts have "
            f"{listed([unit.unit_id for unit in spoken_in], 3)}. A conversation's id is its file's name "
            "without the ending, and speakers are named as in the transcript."
        )
    if coded[0].turn:
        _check_turns(matched, unmatched, conversations, log, renamed=renamed, skipped=skipped)
    log.stop_on_problems()
    # A text that is its own group in its table is in that of any conversation that the codes name.
    known = {
        row.Index: unit._replace(
            group_id=row.group_id
            or (
                unit.group_id
                if unit.conversation or unit.group_id != _source(unit)
                else row.conversation or unit.group_id
            )
        )
        for unit, row in matched.items()
    }
    own = _grouped(known | {row.Index: row.unit for row in standing}, coded, groups, log)
    group_of = {spoken_in[unit]: own[row.Index].group_id for unit, row in matched.items()}
    kept = [replace(conversations[at], group_id=group) for at, group in group_of.items()]
    kept += [_standing_alone(row, own[row.Index]) for row in standing]
    uncoded = [] if coded[0].turn else sorted(unit.unit_id for unit in spoken_in if unit not in matched)
    texts = _texts(own, kept, [row for row in unmatched if row.Index not in own], log, uncoded, counts)
    left = {one.id for one in conversations} - {conversations[at].id for at in group_of}
    return replace(texts, uncoded_conversations=len(left))


def _check_turns(
    matched: dict[Unit, Any],
    unmatched: Sequence[Any],
    conversations: Sequence[Conversation],
    log: Log,
    *,
    renamed: bool,
    skipped: bool,
) -> None:
    """Turns that are numbered otherwise than in the transcript would give every code to the wrong words."""
    said: dict[str, dict[int, str]] = {}
    for conversation in conversations:
        said.setdefault(conversation.id, {}).update(
            zip(conversation.numbers, conversation.texts, strict=True)
        )
    problems, names = [], name_lookup(said)
    for row in unmatched:
        if (name := names.only(row.conversation)) and row.unit.turn not in said[name]:
            numbers = f"{min(said[name])} to {max(said[name])}"
            problems.append(f"{row.place}: {name} has no turn {row.turn}. The transcript's are {numbers}.")
        elif not name and not skipped:
            log.fault(
                row.place, f"no transcript is called {row.conversation}. They are {listed(list(said), 3)}."
            )
    for unit, row in matched.items():
        text = said[unit.conversation or ""][unit.turn or 0]
        if row.text and row.text != text and squashed(row.text) != squashed(text):
            what, theirs, ours = "text", tidy(row.text), text
        elif row.speaker and unit.speaker and not renamed and loose(row.speaker) != loose(unit.speaker):
            what, theirs, ours = "speaker", row.speaker, unit.speaker
        else:
            continue
        problems.append(
            f'{row.place}: the {what} of {unit.unit_id} is "{theirs[:80]}", but the transcript has '
            f'"{ours[:80]}".'
        )
    if problems:
        log.problems += problems[:10]
        log.problems.append(
            f"Coded turns that do not fit the transcripts: {len(problems):,}. To see how those are numbered, "
            "run calibrant score TRANSCRIPTS --unit turn."
        )


def _divisions(segments: Iterable[str]) -> dict[str, tuple[int, str]]:
    """For each segment as written, into how many parts its conversation goes, and the part's own name."""
    written = set(segments)
    numbers = {text: int(text) for text in written if text.isdecimal() and len(text) < 4 and int(text)}
    count = max([2, *numbers.values()])
    return {
        text: (count, segment_names(count)[numbers[text] - 1])
        if text in numbers
        else (3 if text else 1, text)
        for text in written
    }


def _source(unit: Unit) -> str:
    """The id of its conversation or text."""
    return unit.conversation or (
        unit.unit_id.removesuffix(f"/{unit.segment}") if unit.segment else unit.unit_id
    )


def _grouped(units: dict[int, Unit], coded: Sequence[Any], groups: Groups, log: Log) -> dict[int, Unit]:
    """`--groups` overrides any other."""
    rows, absent = {row.Index: row for row in coded}, set()
    first: dict[str, str] = {}
    for at, unit in units.items():
        if group := groups.of(rows[at].conversation) or groups.of(_source(unit)):
            unit = units[at] = unit._replace(group_id=group)
        elif groups:
            absent.add(rows[at].conversation or _source(unit))
        if unit.conversation and first.setdefault(unit.conversation, unit.group_id) != unit.group_id:
            log.fault(
                rows[at].place, f"the speakers of {unit.conversation} are in several groups. Give them one."
            )
    if absent:
        log.warnings.append(
            f"The table of groups does not list these, which keep their own group: {listed(sorted(absent))}."
        )
    return units


def _standing_alone(row: Any, unit: Unit) -> Conversation:
    return Conversation(
        _source(unit),
        unit.group_id,
        (unit.speaker,),
        (row.text,),
        is_text=bool(row.text_id),
        segment=unit.segment,
    )


def _texts(
    units: dict[int, Unit],
    conversations: Sequence[Conversation],
    lacking: Sequence[Any],
    log: Log,
    uncoded: Sequence[str] = (),
    segments: Sequence[int] = (1,),
) -> Texts:
    ids = sorted(row.unit.unit_id for row in lacking)
    if ids:
        near = [(name, nearest_id(name, list(uncoded))) for name in ids[:6]]
        shown = [f"{name} (is it {other}?)" if other else name for name, other in near] + ids[6:]
        log.warnings.append(f"Coded units without text were left out ({len(ids):,}): {listed(shown)}.")
    ordered = sorted(conversations, key=lambda one: (one.id, one.segment or "", str(one.speakers[:1])))
    return Texts(units, tuple(ordered), tuple(segments), tuple(ids), tuple(uncoded))
