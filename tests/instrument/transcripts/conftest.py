import json

import pytest

import calibrant
from instrument.transcripts.reading import read_content
from instrument.transcripts.transcript import Transcript


@pytest.fixture
def read(tmp_path):
    """Read text, bytes or a JSON document from a file whose extension says nothing."""

    def call(content, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / "talk.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if isinstance(content := read_content(path, **options), Transcript):
            return content
        table = calibrant.parse_transcript(path, **options)
        columns = {
            name: getattr(table.conversation, name) for name in ("speakers", "texts", "starts", "ends")
        }
        return Transcript(format=table.format, warnings=table.warnings, **columns)

    return call


@pytest.fixture
def turns(read):
    def call(content, **options):
        transcript = read(content, **options)
        return list(zip(transcript.speakers, transcript.texts, strict=True))

    return call
