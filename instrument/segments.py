"""Dividing a session into parts of about equal length."""

from collections.abc import Sequence

import numpy as np

from instrument.conversation import Conversation, segment_names, text_unit_id, unit_id_of


def segments_of(conversation: Conversation, count: int) -> Sequence[str | None]:
    """Each turn's segment, cut at the turn boundaries nearest to equal shares of the words.

    Words are counted as written, so that the cuts are the same for every rubric and for coders.
    """
    if count == 1 or conversation.is_text or conversation.segment:
        return [conversation.segment] * len(conversation.texts)
    before = np.cumsum([0, *(len(text.split()) for text in conversation.texts)])
    # Whole numbers, so that a tie is exact and goes to the earlier boundary.
    cuts = [np.abs(before * count - before[-1] * part).argmin() for part in range(1, count)]
    names = segment_names(count)
    return [names[part] for part in np.searchsorted(cuts, np.arange(len(before) - 1), side="right")]


def turn_unit_ids(conversation: Conversation, count: int = 1) -> list[str]:
    """The id of the unit that each turn belongs to."""
    if conversation.is_text:
        return [text_unit_id(conversation.id, conversation.segment)]
    keys = zip(conversation.speakers, segments_of(conversation, count), strict=True)
    return [unit_id_of(conversation.id, speaker, segment) for speaker, segment in keys]
