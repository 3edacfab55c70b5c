"""Everything that can be scored, as a stream of conversations."""

from instrument.texts.log import ReadingLog
from instrument.texts.options import ReadingOptions
from instrument.texts.reading import Source, TextSource, list_sources, read_source, read_texts

__all__ = [
    "ReadingLog",
    "ReadingOptions",
    "Source",
    "TextSource",
    "list_sources",
    "read_source",
    "read_texts",
]
