"""Giving each coded unit its text and its group, and listing what has no partner on either side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coders.reference.log import Log
from coders.reference.options import ReferenceOptions, text_options
from coders.reference.units import CodedUnit
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.joining import UnitName, Units, nearest_id
from instrument.prose import listed
from instrument.texts import ReadingLog, read_texts
from instrument.texts.options import read_groups
from instrument.units import Unit, segment_names, units_of


@dataclass(frozen=True)
class Texts:
    conversations: tuple[Conversation, ...] | None = None
    segments: tuple[int, ...] = (1,)
    coded_without_text: tuple[str, ...] = ()
    text_without_codes: tuple[str, ...] = ()
    lacking: frozenset[CodedUnit] = frozenset()


def join_texts(
    units: Sequence[CodedUnit], options: ReferenceOptions, log: Log, *, needs_text: bool, source: str
) -> Texts:
    """Units take on the transcripts' spelling and groups, unless the coded file or `--groups` gives one."""
    if options.get("transcripts") is not None:
        return _from_transcripts(units, options, log, source)
    if text_options(options):
        raise InputError(
            "--alias, --leave-out and their like say how to read transcripts. Give --transcripts."
        )
    _apply_groups(units, options, log)
    speakers = Counter((unit.conversation, unit.segment, unit.text) for unit in units if not unit.name)
    # The same long text beside two speakers is the conversation that the coders saw, not what each said.
    is_shared = any(count > 1 and len(text.split()) > 12 for (_, _, text), count in speakers.items())
    lacking = [unit for unit in units if is_shared or not unit.text]
    if len(lacking) == len(units) and needs_text:
        reason = "gives several speakers the same text" if is_shared else 'has no "text" column'
        raise InputError(
            f"{source} {reason}, so there is nothing to score. Give what was coded with --transcripts PATH."
        )
    if lacking and not needs_text:
        return Texts()
    return _texts([_standing_alone(unit) for unit in units if unit.text], lacking, log)


def _from_transcripts(units: Sequence[CodedUnit], options: ReferenceOptions, log: Log, source: str) -> Texts:
    reading = ReadingLog()
    conversations = list(read_texts(options["transcripts"], log=reading, **text_options(options)))
    log.warnings += reading.warnings
    given = {conversation.segment for conversation in conversations} - {None}
    parts = _divisions(unit.segment for unit in units if unit.segment not in given)
    counts = sorted({count for count, _ in parts.values()} or {1})
    spoken_in = {
        unit: at for count in counts for at, one in enumerate(conversations) for unit in units_of(one, count)
    }
    names = [
        UnitName(unit.name, unit.conversation, unit.speaker, parts.get(unit.segment, (1, unit.segment))[1])
        for unit in units
    ]
    joined = Units(spoken_in, complete=True).join(
        {n: unit.place for n, unit in zip(names, units, strict=True)}
    )
    matched: dict[Unit, CodedUnit] = {}
    unmatched = []
    for name, unit in zip(names, units, strict=True):
        if name not in joined:
            unmatched.append(unit)
        elif (first := matched.setdefault(joined[name], unit)) is not unit:
            log.problems.append(
                f"{first.place} and {unit.place}: {first.unit_id} and {unit.unit_id} are both "
                f"{joined[name].unit_id} in the transcripts. Write it in one way."
            )
    log.stop_on_problems()
    standing = [unit for unit in unmatched if unit.name and unit.text]
    if not matched and not standing:
        raise InputError(
            f"None of the units in {source} is in the transcripts. It names "
            f"{listed([u.unit_id for u in units], 3)}; the transcripts have "
            f"{listed([u.unit_id for u in spoken_in], 3)}. A conversation's id is its file's name without "
            "the ending, and speakers are named as in the transcript."
        )
    for known, unit in matched.items():
        _adopt(unit, known)
    _apply_groups([*matched.values(), *standing], options, log)
    groups = {spoken_in[known]: unit.own_group for known, unit in matched.items()}
    kept = [replace(conversations[at], group_id=group) for at, group in groups.items()]
    lacking = [unit for unit in unmatched if not (unit.name and unit.text)]
    uncoded = sorted(unit.unit_id for unit in spoken_in if unit not in matched)
    return _texts([*kept, *map(_standing_alone, standing)], lacking, log, uncoded, counts)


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


def _adopt(unit: CodedUnit, known: Unit) -> None:
    unit.segment = known.segment or ""
    if known.conversation is None:
        unit.name = known.unit_id.removesuffix(f"/{known.segment}") if known.segment else known.unit_id
    else:
        unit.name, unit.conversation, unit.speaker = "", known.conversation, known.speaker or ""
    unit.group_id = unit.group_id or (known.group_id if known.group_id != unit.name else "")


def _apply_groups(units: Sequence[CodedUnit], options: ReferenceOptions, log: Log) -> None:
    if (source := options.get("groups")) is not None:
        groups, absent = read_groups(source), set()
        for unit in units:
            if group := groups.of(unit.conversation) or groups.of(unit.name):
                unit.group_id = group
            else:
                absent.add(unit.conversation or unit.name)
        if absent:
            log.warnings.append(
                "The table of groups does not list these, which keep their own group: "
                f"{listed(sorted(absent))}."
            )
    groups_of: dict[str, str] = {}
    for unit in units:
        if not unit.name and groups_of.setdefault(unit.conversation, unit.own_group) != unit.own_group:
            log.fault(
                unit.place, f"the speakers of {unit.conversation} are in several groups. Give them one."
            )


def _standing_alone(unit: CodedUnit) -> Conversation:
    speaker, name = (None, unit.name) if unit.name else (unit.speaker, unit.conversation)
    return Conversation(
        name, unit.own_group, (speaker,), (unit.text,), is_text=bool(unit.name), segment=unit.segment or None
    )


def _texts(
    conversations: Sequence[Conversation],
    lacking: Sequence[CodedUnit],
    log: Log,
    uncoded: Sequence[str] = (),
    segments: Sequence[int] = (1,),
) -> Texts:
    ids = sorted(unit.unit_id for unit in lacking)
    if ids:
        near = [(name, nearest_id(name, list(uncoded))) for name in ids[:6]]
        shown = [f"{name} (is it {other}?)" if other else name for name, other in near] + ids[6:]
        log.warnings.append(f"Coded units without text were left out ({len(ids):,}): {listed(shown)}.")
    ordered = sorted(conversations, key=lambda one: (one.id, one.segment or "", str(one.speakers[:1])))
    return Texts(tuple(ordered), tuple(segments), tuple(ids), tuple(uncoded), frozenset(lacking))
