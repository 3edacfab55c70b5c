import pytest

import calibrant

SAID = "We met by the river on a cold morning and walked to the bridge. "


@pytest.fixture
def retest(tmp_path, fixtures):
    """Six recordings by `human`, against `backend` as its file names and a change of the text make it."""

    def call(names, change=str, **options):
        for backend, stems in (("human", [f"Talk{n}" for n in range(6)]), ("backend", names)):
            (tmp_path / backend).mkdir()
            for number, stem in enumerate(stems):
                text = f"Ana: {SAID}{'Many thanks for lunch. ' * (number % 3 + 1)}\nBen: {SAID}"
                (tmp_path / backend / f"{stem}.txt").write_text(
                    text if backend == "human" else change(text), encoding="utf-8"
                )
        return calibrant.retest(tmp_path, rubric=fixtures / "rubrics/gratitude.toml", **options)

    return call


@pytest.mark.parametrize("baseline", ["human", None])
def test_recordings_match_despite_capitals_and_the_sound_files_ending(retest, baseline):
    result = retest(["Talk0", "talk1", "Talk2.wav", "TALK3.M4A", "Talk4.mp3", "Talk5"], baseline=baseline)
    backend = result.backends["backend"]
    assert [found.recording for found in backend.recordings] == [f"Talk{n}" for n in range(6)]
    assert (backend.wer, backend.flagged, result.warnings) == (0, (), ())


def test_two_candidates_for_one_recording_are_not_guessed_between(retest):
    result = retest(["Talk0", "Talk1.wav", "Talk1.mp3"], baseline="human")
    assert "Talk1" in result.backends["backend"].flagged


def test_a_backend_that_loses_every_marker_fails(retest):
    result = retest(
        [f"Talk{n}" for n in range(6)], lambda text: text.replace("thanks", "tanks"), baseline="human"
    )
    assert result.backends["backend"].indicators["gratitude"].verdict == "fails"
    assert result.advice == ("With backend, do not use gratitude.",)


def test_missing_transcripts_are_not_called_failures(retest):
    advice = retest([f"Talk{n}" for n in range(5)], baseline="human").advice[0]
    assert advice.endswith("It has no transcript of 1 of 6 recordings, which these verdicts leave out.")


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_with_pseudonyms_warnings_quote_no_lines(retest, pseudonyms):
    names = [f"Talk{n}" for n in range(6)]
    result = retest(names, "Interview with Ana Ruiz\n\n{}".format, baseline="human", pseudonyms=pseudonyms)
    assert "Lines left out" in result.warnings[0]
    assert ("Ruiz" in result.warnings[0]) is not pseudonyms
