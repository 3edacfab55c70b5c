"""Aliases, pseudonyms and speakers who are left out."""

import dataclasses

from instrument.conversation import Conversation
from instrument.names import loose
from instrument.texts.log import ReadingLog
from instrument.texts.options import ReadingOptions
from instrument.transcripts.speakers import is_facilitator, speaker_warnings
from instrument.transcripts.transcript import Segments


def name_speakers(
    conversation: Conversation,
    place: str,
    options: ReadingOptions,
    log: ReadingLog,
    pseudonyms: dict[str, str],
) -> Conversation:
    """Apply the options and warn of what is left. The segments of a conversation share `pseudonyms`."""
    if options.aliases or options.leave_out:
        conversation = _renamed(conversation, options, log)
    if options.pseudonyms:
        for name in filter(None, dict.fromkeys(conversation.speakers)):
            pseudonyms.setdefault(name, f"P{len(pseudonyms) + 1}")
    warnings = speaker_warnings(conversation.speakers, conversation.texts, pseudonyms)
    if conversation.left_out.issuperset(conversation.speakers):
        warnings.append("Every speaker is left out, so nothing in it is scored.")
    log.warnings += [f"{place}: {warning}" for warning in warnings]
    if not options.pseudonyms:
        return conversation
    log.disguised_facilitators |= {
        (conversation.id, p) for name, p in pseudonyms.items() if is_facilitator(name)
    }
    return dataclasses.replace(
        conversation,
        speakers=[speaker and pseudonyms[speaker] for speaker in conversation.speakers],
        left_out=frozenset(pseudonyms[name] for name in conversation.left_out),
    )


def _renamed(conversation: Conversation, options: ReadingOptions, log: ReadingLog) -> Conversation:
    keys = {name: loose(name) for name in set(conversation.speakers) if name is not None}
    new = {name: options.aliases.get(key, name) for name, key in keys.items()}
    known_as = {name: {key, loose(new[name])} for name, key in keys.items()}
    log.matched_names |= set().union(*known_as.values()) & options.leave_out
    log.matched_names |= options.aliases.keys() & keys.values()
    # Two names that become one may now follow each other.
    turns = Segments(
        [speaker and new[speaker] for speaker in conversation.speakers],
        list(conversation.texts),
        list(conversation.starts or ()),
        list(conversation.ends or ()),
    ).joined("")
    left_out = conversation.left_out | {new[name] for name in keys if known_as[name] & options.leave_out}
    return dataclasses.replace(
        conversation,
        speakers=turns.speakers,
        texts=turns.texts,
        starts=turns.starts,
        ends=turns.ends,
        left_out=left_out,
    )
