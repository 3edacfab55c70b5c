import pytest

from instrument.files.errors import InputError

GUID = "6513270e-269e-4d37-b2a7-4de452e6b438"


def vtt(*cues):
    timed = (f"{n}\n00:00:{n:02}.000 --> 00:00:{n:02}.900\n{cue}\n" for n, cue in enumerate(cues, 1))
    return "WEBVTT\n\n" + "\n".join(timed)


def srt(*cues):
    return vtt(*cues).removeprefix("WEBVTT\n\n").replace(".000 ", ",000 ").replace(".900\n", ",900\n")


@pytest.mark.parametrize(
    "name",
    [
        "maria",
        "jo bloggs",
        "Zoë Ørsted",
        "李明",
        "Sam (she/her)",
        "Chair (Sam (Leeds))",
        "Sam Oke | Head of the Night Shift, Acme",
        "Jo’s iPad (2)",
        "iPhone",
        "Galaxy Tab A7 Lite",
        "samsung SM-G991B",
        "Dr. A. N. Other",
        "15551234567",
        "+44 7700 900123",
        "Meeting Room 2",
        "Ruiz, Ana",
        "user_01",
    ],
)
def test_zoom_names_are_whatever_people_typed(turns, name):
    text = vtt("Ana: So…", f"{name}: Yes.", "Ana: One thing: it ran.")
    assert turns(text) == [("Ana", "So…"), (name, "Yes."), ("Ana", "One thing: it ran.")]


@pytest.mark.parametrize(
    "cue",
    [
        "and so on",
        "at 7:30 we left",
        "one thing: wait",
        "see https://example.org",
        "it was 3:1",
        "He said: no",
        "short version: no",
    ],
)
def test_a_zoom_cue_without_a_name_has_no_speaker(turns, cue):
    assert turns(vtt("Ana: Hi.", cue, "Ana: Bye.")) == [("Ana", "Hi."), (None, cue), ("Ana", "Bye.")]


def test_teams_overlap_stays_in_file_order(read):
    transcript = read(
        f"WEBVTT\n\n{GUID}/15-0\n00:00:01.000 --> 00:00:04.000\n"
        "<v Ruiz, Ana (Guest)>R&amp;D\nsaid\nthat</v>\n\n"
        f"{GUID}/12-0\n00:00:00.500 --> 00:00:02.000\n<v Ben O&#39;Hara (IT &amp; Data)>Mm.</v>\n\n"
        f"{GUID}/15-1\n00:00:04.000 --> 00:00:05.000\n<v Ruiz, Ana (Guest)>3 &lt;i&gt; 2.</v>\n\n"
        f"{GUID}/16-0\n00:00:05.000 --> 00:00:06.000\n<v Ben></v>\n\n"
        f"{GUID}/17-0\n00:00:06.000 --> 00:00:07.000\nNote: no tag.\n\n"
        f"{GUID}/18-0\n00:00:07.000 --> 00:00:08.000\n<v >Empty <inaudible> tag.</v>\n"
    )
    assert transcript.speakers == ["Ruiz, Ana (Guest)", "Ben O'Hara (IT & Data)", "Ruiz, Ana (Guest)", None]
    assert transcript.texts == ["R&D said that", "Mm.", "3 <i> 2.", "Note: no tag. Empty <inaudible> tag."]
    assert (transcript.starts, transcript.ends) == ([1, 0.5, 4, 6], [4, 2, 5, 8])


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("header", ["WEBVTT\n\n", "WEBVTT\n", ""])
def test_older_teams_cues_have_unpadded_times(read, header, between):
    cues = ["0:0:0.0 --> 0:0:4.50\n<v Ana>How many?</v>", "0:0:4.500 --> 0:1:2.340\n<v Ben>12</v>"]
    transcript = read(header + between.join(cues))
    assert (transcript.speakers, transcript.texts) == (["Ana", "Ben"], ["How many?", "12"])
    assert transcript.ends == [4.05, 62.34]


def test_two_voices_in_one_cue(turns):
    assert turns(vtt("<v.loud Ana>Hi.\n<v Ben>Hello.")) == [("Ana", "Hi."), ("Ben", "Hello.")]


def test_noscribe_notes_pauses_and_editor_cues(turns):
    text = vtt(
        "<v S00>S00: ", "<v S00>[00:00:02]", "<v S00>It&#x27;s late.", "<v >", "<v >S01:", "<v S01>00:00:06"
    )
    text += "\n7\n00:00:07.000 --> 00:00:08.000\n<v S01>Yes.\n\nNOTE checked: yes\nby: me\n"
    text = text.replace(
        "WEBVTT\n", "WEBVTT a: title\n\nNOTE\nAudio: a.wav | Speaker: auto\n\nNOTE media: a.wav\n"
    )
    assert turns(text) == [("S00", "It's late."), ("S01", "Yes.")]


@pytest.mark.parametrize("layout", [vtt, srt])
def test_whisperx_subtitles(turns, layout):
    text = layout("[SPEAKER_00]: Hi\nthere.", "So: no one.", "Nor here.", "[Music]", "[SPEAKER_01]: Bye.")
    assert turns(text) == [
        ("SPEAKER_00", "Hi there."),
        (None, "So: no one. Nor here. [Music]"),
        ("SPEAKER_01", "Bye."),
    ]


def rolling(lines, *, converted):
    """YouTube's captions: each line is shown as new, as a 10 ms echo, and above the next."""
    cues, above = [], " "
    for second, line in enumerate(lines):
        first, *rest = line.split()
        tagged = (
            line if converted else first + "".join(f"<00:00:0{second}.500><c> {word}</c>" for word in rest)
        )
        cues.append((f"0{second}.000", f"0{second}.990", f"{above}\n{tagged}"))
        cues.append((f"0{second}.990", f"0{second + 1}.000", f"{line}\n "))
        above = " " if line == "[Music]" else line
    if converted:
        return "".join(
            f"{n}\n00:00:{a} --> 00:00:{b}\n".replace(".", ",") + f"{rows}\n\n"
            for n, (a, b, rows) in enumerate(cues[:-1], 1)
        )
    timed = (f"00:00:{a} --> 00:00:{b} align:start position:0%\n{rows}\n\n" for a, b, rows in cues[:-1])
    return "WEBVTT\nKind: captions\nLanguage: en\n\n" + "".join(timed)


@pytest.mark.parametrize("converted", [False, True])
@pytest.mark.parametrize("blank_rows", [" \n", "\n", ""])
@pytest.mark.parametrize(
    "lines",
    [
        ["so we left", "no", "no", "no", "thank you", "thank you", "12"],
        ["[Music]", "[Music]", "one thing: we left", "12", "and came back"],
        ["just one line"],
    ],
)
def test_rolling_captions_keep_each_line_once(turns, lines, blank_rows, converted):
    text = rolling(lines, converted=converted).replace("\n \n", f"\n{blank_rows}")
    assert turns(text) == [(None, " ".join(lines))]


def test_ordinary_subtitles_that_repeat_are_kept(turns):
    assert turns(srt("No.", "No.", "No.\nNever.")) == [(None, "No. No. No. Never.")]


def test_srt_in_the_wild(read):
    transcript = read(
        '\ufeff\n\n0\n00:00:01,50 --> 00:00:02,25\n{\\an8}<font color="#ff0"><b>How</b> many?</font>\n\n'
        "4\n00:00:03,000 --> 00:00:04,000\n\n"
        "5\n00:00:04,000 --> 00:00:05,000\nAbout\n\n<i>twelve</i>, or\n"
        "6\n00:00:05,000 --> 00:00:06,000\n13\n"
        "7\n00:00:06,000 --> 00:00:07,000\n"
        "9\n00:00:07,000 --> 00:00:08,000\n10\n\n"
        "10\n00:00:08,000 --> 00:00:09,50\n11"
    )
    assert transcript.texts == ["How many? About twelve, or 13 10 11"]
    assert (transcript.format, transcript.starts, transcript.ends) == ("srt", [1.5], [9.5])


def test_a_colon_in_subtitles_is_not_a_speaker(turns):
    cues = ["Remember: it rained.", "Paris: a mistake.", "We left.", "At 7:30."]
    assert turns(srt(*cues)) == [(None, " ".join(cues))]


def test_subtitles_of_short_rows_are_not_names(turns):
    assert turns(srt("Good Morning\nall", "Ana\nsaid so")) == [(None, "Good Morning all Ana said so")]


def test_a_number_is_speech_where_cues_are_not_numbered(turns):
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n12\n00:02.000 --> 00:03.000\nor so\n\nand more\n\n"
    assert turns(text) == [(None, "12 or so and more")]


@pytest.mark.parametrize("cut", ["\n3\n00:00:0", "\n3\n00:00:03.000 -->", "\n3"])
def test_a_file_cut_between_cues_is_truncated(read, cut):
    with pytest.raises(InputError, match=r"talk.txt.* truncated"):
        read(vtt("Ana: Hi.", "Ben: Hello.") + cut)


def test_a_cue_with_a_broken_timing_keeps_its_speaker(turns):
    text = vtt("Ana: Hi.", "Ben: Hello.", "Ana: Bye.").replace("00:00:02.000", "00:0x")
    assert turns(text) == [("Ana", "Hi."), ("Ben", "Hello."), ("Ana", "Bye.")]


def spaced_cues(*texts):
    """Each lasts two seconds, with a second between them."""
    cues = (f"00:00:{3 * n:02}.000 --> 00:00:{3 * n + 2:02}.000\n{text}\n\n" for n, text in enumerate(texts))
    return "WEBVTT\n\n" + "".join(cues)


def test_a_name_that_is_given_only_where_it_changes_holds_until_the_next(turns):
    text = spaced_cues("Ann Lee: Hello.", "We met", "at 7:30", "one Sunday.", "Bob: Ok.")
    assert turns(text) == [("Ann Lee", "Hello. We met at 7:30 one Sunday."), ("Bob", "Ok.")]


def test_a_typed_name_may_begin_with_a_small_word(turns):
    text = spaced_cues("will: Hi.", "the smiths: We agree.", "my view: I don't.", "will: Fine.")
    assert [speaker for speaker, _ in turns(text)] == ["will", "the smiths", None, "will"]


def test_a_line_that_returns_after_a_gap_was_said_again(turns):
    assert turns(spaced_cues("No.", "No.\nNo.", "No.\nStop.")) == [(None, "No. No. No. No. Stop.")]


def lit(sentence, mark="<u>{}</u>", label=""):
    words = sentence.split()
    return [
        label + " ".join([*words[:n], mark.format(word), *words[n + 1 :]]) for n, word in enumerate(words)
    ]


@pytest.mark.parametrize(
    "mark", ["<u>{}</u>", '<font color="#00ff00">{}</font>', "<b>{}</b>", "<c.on>{}</c>"]
)
@pytest.mark.parametrize("label", ["", "[S1]: ", "<v S1>"])
def test_a_sentence_whose_words_light_up_is_read_once_each_time_it_is_said(read, mark, label):
    first, *rest = lit("No, not now.", mark, label)
    pause = f"{label}No, not now."
    transcript = read(vtt(pause, first, pause, *rest, first, *rest, *lit("Later.", mark, label)))
    assert (transcript.texts, transcript.ends) == (["No, not now. No, not now. Later."], [9.9])


@pytest.mark.parametrize("label", ["{}: ", ">> {}: ", "- {}: ", "<v {}>"])
def test_captions_that_name_a_speaker_only_where_it_changes(turns, label):
    ana, ben = label.format("ANA"), label.format("The chair")
    text = srt(
        f"{ana}We tried it.", "It failed.", f"{ben}Why?", "Tell me.", "Please.", f"{ana}Rain.", "Wind."
    )
    assert turns(text) == [
        ("ANA", "We tried it. It failed."),
        ("The chair", "Why? Tell me. Please."),
        ("ANA", "Rain. Wind."),
    ]


def test_speakers_in_brackets_and_two_in_a_cue(turns):
    text = srt("(Ana) Why?\n(Ben) Rain.", "(Ana) Oh.", "(Ben) Yes.")
    assert turns(text) == [("Ana", "Why?"), ("Ben", "Rain."), ("Ana", "Oh."), ("Ben", "Yes.")]


def test_noises_in_captions_are_no_speakers(turns):
    cues = ["[Music]", "[Applause]", "[Music]", "thank you", "[Applause]", "[Laughter] so"]
    assert turns(srt(*cues)) == [(None, " ".join(cues))]
