"""What a coder reads in one go: a conversation, a third of one, or a text."""

from dataclasses import dataclass
from string import ascii_uppercase

from coders.study.model import Text
from instrument.units import Unit, segments_of, units_of


@dataclass(frozen=True)
class Passage:
    source: str
    segment: str | None
    is_text: bool
    turns: tuple[tuple[str | None, str], ...]
    units: tuple[Unit, ...]

    @property
    def key(self) -> tuple[str, str | None]:
        return self.source, self.segment

    def labels(self, *, names: bool = False) -> dict[str | None, str]:
        """What each speaker is called in a packet. Labels such as `P07_control` would give too much away."""
        named = dict.fromkeys(speaker for speaker, _ in self.turns if speaker is not None)
        labels: dict[str | None, str] = {
            name: name if names else f"Speaker {_letters(at)}" for at, name in enumerate(named)
        }
        return {None: "Text" if self.is_text else "Unlabelled speech", **labels}


def passages_of(text: Text, segments: int) -> list[Passage]:
    passages = []
    for conversation in text.conversations():
        units = units_of(conversation, segments)
        turns = list(zip(conversation.speakers, conversation.texts, strict=True))
        if any(conversation.speakers):
            # Stray lines without a label are nobody in particular, so nobody is asked to rate them.
            units = [unit for unit in units if unit.speaker]
        parts = segments_of(conversation, segments)
        for segment in dict.fromkeys(parts):
            own = tuple(turn for turn, part in zip(turns, parts, strict=True) if part == segment)
            if rated := tuple(unit for unit in units if unit.segment == segment):
                passages.append(Passage(text.id, segment, text.is_text, own, rated))
    return passages


def _letters(number: int) -> str:
    """A to Z, then AA."""
    higher, last = divmod(number, len(ascii_uppercase))
    return (_letters(higher - 1) if higher else "") + ascii_uppercase[last]
