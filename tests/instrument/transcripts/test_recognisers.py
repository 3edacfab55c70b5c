import pytest

from instrument.files.decoding import EmptyFileError
from instrument.files.errors import InputError


def spoken(content, start, **more):
    times = {"start_time": f"{start}", "end_time": f"{start + 0.5}"}
    return {"type": "pronunciation", "alternatives": [{"content": content}], **times, **more}


def mark(content):
    return {"type": "punctuation", "alternatives": [{"content": content}]}


def heard(word, start, **more):
    return {"word": word, "start": start, "end": start + 0.5, **more}


def deepgram(*channels):
    return {"results": {"channels": [{"alternatives": [{"transcript": "x", "words": w}]} for w in channels]}}


def test_whisper_segments_may_be_empty(turns):
    segments = [{"start": 0, "end": 1, "text": text} for text in (" Ana: hi.", "", " Bye.")]
    assert turns({"text": " Ana: hi. Bye.", "segments": segments}) == [(None, "Ana: hi. Bye.")]


def test_whisperx_follows_the_segments_speaker(read):
    words = [heard("About", 0, speaker="SPEAKER_01"), {"word": "12."}]
    segments = [
        {"start": 0, "end": 1, "text": "About 12.", "speaker": "SPEAKER_00", "words": words},
        {"start": 1, "end": 2, "text": "Mm.", "words": [heard("Mm.", 1)]},
    ]
    transcript = read({"segments": segments, "word_segments": words})
    assert (transcript.speakers, transcript.texts) == (["SPEAKER_00", None], ["About 12.", "Mm."])
    assert "another speaker" in transcript.warnings[0]


def test_older_aws_speakers_are_matched_by_start_time(turns):
    labels = [
        {"speaker_label": speaker, "items": [{"start_time": time, "speaker_label": speaker}]}
        for speaker, time in (("spk_1", "2.50"), ("spk_0", "1.0"))
    ]
    items = [spoken("Why", 1), mark("?"), spoken("Rain", 2.5), mark("."), spoken("Oh", 4)]
    document = {"results": {"transcripts": [], "items": items, "speaker_labels": {"segments": labels}}}
    assert turns(document) == [("spk_0", "Why?"), ("spk_1", "Rain."), (None, "Oh")]


def test_aws_channels_are_interleaved_by_time(turns):
    first, second = [spoken("Why", 2), mark("?"), spoken("Oh", 10), mark(".")], [spoken("Rain", 9), mark(".")]
    channels = [{"channel_label": "ch_0", "items": first}, {"channel_label": "ch_1", "items": second}]
    document = {"results": {"items": first + second, "channel_labels": {"channels": channels}}}
    assert turns(document) == [("ch_0", "Why?"), ("ch_1", "Rain."), ("ch_0", "Oh.")]


def test_deepgram_without_diarisation_or_punctuation(turns):
    assert turns(deepgram([heard("so", 0), heard("yes", 1)])) == [(None, "so yes")]


@pytest.mark.parametrize("speaker", [{}, {"speaker": 0}])
def test_deepgram_channels_are_different_people(turns, speaker):
    document = deepgram(
        [heard("why", 0, **speaker), heard("oh", 2, **speaker)], [heard("rain", 1, **speaker)]
    )
    assert turns(document) == [("ch_0", "why"), ("ch_1", "rain"), ("ch_0", "oh")]


def test_assemblyai_without_speakers_in_milliseconds(read):
    words = [
        {"text": "So", "start": 250, "end": 900, "speaker": None},
        {"text": "yes.", "start": 900, "end": 1500},
    ]
    transcript = read({"text": "So yes.", "words": words, "utterances": None})
    assert (transcript.speakers, transcript.texts) == ([None], ["So yes."])
    assert (transcript.starts, transcript.ends) == ([0.25], [1.5])


def test_rev_ai_elements_are_concatenated(turns):
    kinds = [
        ("text", "It"),
        ("punct", " "),
        ("unknown", "<inaudible>"),
        ("punct", " "),
        ("text", "ran"),
        ("punct", "."),
    ]
    elements = [{"type": kind, "value": value} for kind, value in kinds]
    monologues = [
        {"speaker": 0, "speaker_info": None, "elements": elements},
        {"speaker": 1, "speaker_info": {"id": "b", "display_name": "Ben"}, "elements": elements[:1]},
    ]
    assert turns({"monologues": monologues}) == [("0", "It <inaudible> ran."), ("Ben", "It")]


@pytest.mark.parametrize("speakers", [[{"id": 4, "name": "Ana"}], {"4": {"name": "Ana"}}, {"4": "Ana"}])
@pytest.mark.parametrize("values", [["It ", "ran", "."], ["It", " ", "ran."], ["It", "ran", "."]])
def test_revs_editor(read, speakers, values):
    spans = [{"value": value, "ts": n, "endTs": n + 1} for n, value in enumerate(values)]
    transcript = read({"speakers": speakers, "monologues": [{"speaker": 4, "spans": spans}]})
    assert (transcript.speakers, transcript.texts, transcript.ends) == (["Ana"], ["It ran."], [3])


@pytest.mark.parametrize("content", ["", " \n", "WEBVTT\n\n", {"text": "", "segments": []}, []])
def test_a_file_without_speech_has_its_own_error(read, content):
    with pytest.raises(EmptyFileError, match=r"talk\.txt"):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"segments": [{"text": "It ra', "truncated"),
        ({"name": "settings"}, "not a transcript"),
        ({"segments": [{"start": 1}]}, "'text' is missing"),
        ({"segments": [{"text": ["a"]}]}, "wrong kind"),
        ("[" * 100_000, "nested"),
        ("<!DOCTYPE html><p>Sign in", "web page"),
        (b"PK\x03\x04 and no more", "truncated or damaged"),
    ],
    ids=range(7),
)
def test_bad_files_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_json_copied_from_a_chat(turns):
    assert turns('```json\n[{"speaker": "Ana", "text": "Hi."}]\n```\n') == [("Ana", "Hi.")]


def test_a_listener_on_another_channel_splits_no_sentence(turns):
    said = [("I", 0), ("don't", 0.5), ("think", 2.5), ("so.", 3), ("Sorry.", 5)]
    first, second = [heard(*word) for word in said], [heard("Mm-hmm.", 1.2), heard("Why?", 4)]
    expected = [("ch_0", "I don't think so."), ("ch_1", "Mm-hmm. Why?"), ("ch_0", "Sorry.")]
    assert turns(deepgram(first, second)) == expected
    channels = [
        {"channel_label": f"ch_{number}", "items": [spoken(word["word"], word["start"]) for word in words]}
        for number, words in enumerate([first, second])
    ]
    assert turns({"results": {"channel_labels": {"channels": channels}}}) == expected


def googles(text, first, **more):
    words = [
        {"word": word, "startTime": f"{n}s", "endTime": f"{n}.500s", **more}
        for n, word in enumerate(text.split(), first)
    ]
    return {"transcript": text, "words": words}


@pytest.mark.parametrize("last", [{}, {"transcript": ""}, {"transcript": "it rained"}])
def test_google_repeats_every_word_to_give_its_speaker(read, last):
    words = googles("why", 0, speakerTag=1)["words"] + googles("it rained", 1, speakerTag=2)["words"]
    results = [
        {"alternatives": [one]}
        for one in (googles("why", 0), googles("it rained", 1), {"words": words, **last})
    ]
    transcript = read({"response": {"results": results}})
    assert (transcript.speakers, transcript.texts, transcript.ends) == (
        ["1", "2"],
        ["why", "it rained"],
        [0.5, 2.5],
    )


def test_google_with_speakers_in_each_result_or_a_channel_for_each(turns):
    labelled = [googles("why", 0, speakerLabel="1"), googles("it rained", 1, speakerLabel="2")]
    assert turns({"results": [{"alternatives": [one]} for one in labelled]}) == [
        ("1", "why"),
        ("2", "it rained"),
    ]
    parts = [(googles("why", 0), 1), (googles("oh", 9), 1), (googles("it rained", 1), 2)]
    results = [{"alternatives": [one], "channelTag": tag} for one, tag in parts]
    assert turns({"results": results}) == [("ch_0", "why"), ("ch_1", "it rained"), ("ch_0", "oh")]


def test_elevenlabs_times_are_seconds(read):
    words = [{"text": "Hi.", "start": 1, "end": 2, "type": "word"}, {"text": " ", "type": "spacing"}]
    assert read({"text": "Hi.", "words": words}).ends == [2]


@pytest.mark.parametrize("key", ["speaker_id", "speaker_name", "speakerLabel"])
def test_a_list_of_turns_may_call_its_speaker_otherwise(turns, key):
    assert turns([{key: "Ana", "text": "Hi."}]) == [("Ana", "Hi.")]


def test_a_speakers_number_is_whole_even_if_pandas_saved_it(turns):
    said = [{"speaker": 0.0, "text": "Why?"}, {"speaker": 1.0, "text": "Because."}]
    assert turns(said) == [("0", "Why?"), ("1", "Because.")]
