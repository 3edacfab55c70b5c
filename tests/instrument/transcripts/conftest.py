import json

import pytest

from instrument.transcripts.reading import read_transcript


@pytest.fixture
def read(tmp_path):
    """Read text, bytes or a JSON document from a file whose extension says nothing."""

    def call(content, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / "talk.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_transcript(path, **options)

    return call


@pytest.fixture
def turns(read):
    def call(content, **options):
        transcript = read(content, **options)
        return list(zip(transcript.speakers, transcript.texts, strict=True))

    return call
