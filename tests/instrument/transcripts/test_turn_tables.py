import pytest


def test_corpus_columns_and_literal_quotation_marks(read):
    transcript = read(
        'Line\tSpkr\tStTime\tContent\tEnTime\n1\tAna\t0.5\t"Go home, he said\t2\n2\tBen\t2\tNA\t3\n'
        '3\tAna\t3\tand stay"\t4\n4\tBen\t4\t"Home"\t5\n'
    )
    assert transcript.texts == ['"Go home, he said', "NA", 'and stay"', '"Home"']
    assert (transcript.starts, transcript.ends) == ([0.5, 2, 3, 4], [2, 3, 4, 5])


def test_a_european_spreadsheet(read):
    transcript = read('\ufefftext;onset_time;Speaker\n;;\n"A; ""b""\nc";1,5;0\nNone;0:01:02;\n;;\n')
    assert (transcript.speakers, transcript.texts) == (["0", None], ['A; "b" c', "None"])
    assert transcript.starts == [1.5, 62]


@pytest.mark.parametrize("header", ["Name,Utterance", "who,message", "Speaker Name,Transcript"])
def test_other_column_names(turns, header):
    assert turns(f"{header}\nAna,Hi.\nBen,Hello.\n") == [("Ana", "Hi."), ("Ben", "Hello.")]


def test_a_turn_column_restores_the_order(read):
    transcript = read("turn,speaker,text\n10,Ana,c\n2,Ben,b\n1,Ana,a\n")
    assert transcript.texts == ["a", "b", "c"]
    assert "order" in transcript.warnings[0]


def test_times_that_cannot_be_read_are_reported(read):
    assert "“noon”" in read("speaker,text,start\nAna,Hi,noon\n").warnings[0]


def test_a_column_for_each_speakers_segment_number_divides_nothing(turns):
    assert turns("segment,speaker,text\n1,Ana,a\n2,Ben,b\n") == [("Ana", "a"), ("Ben", "b")]
