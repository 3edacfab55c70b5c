"""One small study, in each way that people lay out a table."""

import pandas as pd
import pyreadstat
import pytest

#: conversation, speaker, then curiosity by c1 and c2, then contempt by c1 and c2.
STUDY = [
    ("w01", "Ana", 3, 2, 0, 1),
    ("w01", "Ben", 1, 1, 4, 3),
    ("w02", "Ana", 0, 4, 2, 2),
    ("w02", "Cy", 2, 3, 1, 0),
]
COLUMNS = [("curiosity", "c1"), ("curiosity", "c2"), ("contempt", "c1"), ("contempt", "c2")]
EXPECTED = {
    f"{w}/{s} {coder} {indicator} {code}"
    for w, s, *codes in STUDY
    for (indicator, coder), code in zip(COLUMNS, codes, strict=True)
}
KEY = ["conversation", "speaker"]


def csv(header, rows, separator=","):
    return header + "\n" + "".join(separator.join(map(str, row)) + "\n" for row in rows)


def of_coder(number):
    return [[w, s, codes[number], codes[number + 2]] for w, s, *codes in STUDY]


def of_indicator(number):
    return [[w, s, *codes[2 * number : 2 * number + 2]] for w, s, *codes in STUDY]


PER_CODER = [[w, s, f"c{n + 1}", *codes] for n in (0, 1) for w, s, *codes in of_coder(n)]
LONG = [[w, s, c, i, code] for w, s, *codes in STUDY for (i, c), code in zip(COLUMNS, codes, strict=True)]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("conversation,speaker,coder,indicator,score", LONG),
        ("Session ID,Participant,Rater,Dimension,Rating", LONG),
        ("conversation,speaker,annotator,item,value", LONG),
        ("conversation,speaker,Coded by,Curiosity (0-4),CONTEMPT score", PER_CODER),
        ("conversation,speaker,curiosity_c1,curiosity_c2,contempt_c1,contempt_c2", STUDY),
        ("conversation,speaker,c1_curiosity,c2_curiosity,c1.contempt,c2 Contempt", STUDY),
        ("conversation,speaker,Curiosity (c1),Curiosity (c2),Contempt (c1),Contempt (c2)", STUDY),
        ("conversation,speaker,curiosity,,contempt,\n,,c1,c2,c1,c2", STUDY),
        (",,curiosity,,contempt,\nconversation,speaker,c1,c2,c1,c2", STUDY),
        (
            ",,c1,,c2,\nconversation,speaker,curiosity,contempt,curiosity,contempt",
            [(*r[:2], *r[2::2], *r[3::2]) for r in STUDY],
        ),
        ("Coding, round 2\nCoder:,both\n\nconversation,speaker,coder,curiosity,contempt", PER_CODER),
        (
            "conversation,speaker,indicator,c1,c2",
            [[*r[:2], n, *r[2:]] for k, n in enumerate(("curiosity", "contempt")) for r in of_indicator(k)],
        ),
        (
            "id,conversation,speaker,coder,curiosity,contempt,score,curiosity notes",
            [[n, *r, 9, "odd"] for n, r in enumerate(PER_CODER)],
        ),
        (
            "conversation,speaker,curiosity_c1,curiosity_c2,contempt_c1,contempt_c2,curiosity_mean,curiosity_final",
            [(*r, 1.5, 2) for r in STUDY],
        ),
    ],
)
def test_one_table(desk, header, rows):
    assert desk.codes(csv(header, rows)) == EXPECTED


def test_column_settles_unusual_headers(desk):
    text = csv("Wer,Was,Von,F1,F2", PER_CODER)
    assert "--column" in desk.refusal(text)
    given = ["conversation=Wer", "Was=speaker", "coder=Von", "curiosity=F1", "contempt=F2"]
    assert desk.codes(text, column=given) == EXPECTED


def test_merged_cells_in_a_workbook(desk):
    rows = [
        ["Round 2"],
        [*KEY, "Curiosity", None, "Contempt", None],
        [None, None, "c1", "c2", "c1", "c2"],
        *STUDY,
    ]
    merged = ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5", "A6:A7"]
    assert desk.codes(desk.workbook({"Codes": rows}, merged=merged)) == EXPECTED


def test_merged_cells_saved_as_text_are_filled_but_a_forgotten_name_is_not(desk):
    header = "conversation,speaker,curiosity_c1,curiosity_c2,contempt_c1,contempt_c2"
    assert (
        desk.codes(csv(header, [("" if n % 2 else row[0], *row[1:]) for n, row in enumerate(STUDY)]))
        == EXPECTED
    )
    assert "row 5: the row has a code but no conversation" in desk.refusal(
        csv(header, [*STUDY[:3], ("", *STUDY[3][1:])])
    )


def test_totals_and_comments_are_left_out_with_a_reason(desk):
    rows = [
        *PER_CODER,
        ["Total", "", "", 16, 13],
        ["", "Mean", "", 2, 1.625],
        ["Checked on Monday", "", "", "", ""],
    ]
    reference = desk.read(csv("conversation,speaker,coder,curiosity,contempt", rows))
    assert desk.listed(reference) == EXPECTED
    assert desk.excluded(reference) == {
        "the row is a total or a mean": 4,
        "the row names no unit and holds no code": 2,
    }


@pytest.mark.parametrize(
    "names",
    [
        ("c1.csv", "c2.csv"),
        ("coding_reactions_c1_2021-03-04.csv", "coding_reactions_c2_2021-04-11.csv"),
        ("coding_sheet_c1_final2.csv", "Coding sheet c2 (1).csv"),
        ("c1/codes.csv", "c2/codes.csv"),
    ],
)
def test_a_file_per_coder_with_different_separators_and_row_orders(desk, names):
    desk.write(csv("conversation,speaker,curiosity,contempt", of_coder(0)), f"in/{names[0]}")
    desk.write(csv("Conversation;Speaker;Curiosity;Contempt", of_coder(1)[::-1], ";"), f"in/{names[1]}")
    desk.write("lock", "in/~$coding.xlsx")
    desk.write("Instructions", "in/README.md")
    assert desk.codes(desk.folder / "in") == EXPECTED


def test_a_second_copy_of_a_file_is_no_second_coder(desk):
    header = "conversation,speaker,curiosity,contempt"
    for name, number in (("coding_c1", 0), ("coding_c2", 1), ("coding_c2_final2", 1)):
        desk.write(csv(header, of_coder(number)), f"in/{name}.csv")
    reference = desk.read(desk.folder / "in")
    assert (desk.listed(reference), reference.account.excluded) == (EXPECTED, 8)
    desk.write(csv(header, of_coder(0)), "in/coding_c2_final2.csv")
    assert "coding_c2_final2.csv, row 2" in desk.refusal(desk.folder / "in")


def test_two_coders_who_never_differ_are_pointed_out(desk):
    for name in ("ana", "for_review"):
        desk.write(csv("unit_id,curiosity", [(f"u{n}", n % 5) for n in range(30)]), f"in/{name}.csv")
    assert "copy of the other" in desk.refusal(desk.folder / "in")
    named = desk.read(csv("unit_id,coder,curiosity", [(f"u{n}", c, n % 5) for n in range(30) for c in "ab"]))
    assert (named.coders, "copy of the other" in named.warnings[0]) == (("a", "b"), True)


def test_files_are_never_paired_by_row_order(desk):
    for name in ("rater1", "rater2"):
        desk.write("curiosity,contempt\n1,2\n", f"in/{name}.csv")
    assert "no column that names the unit" in desk.refusal(desk.folder / "in")


def test_lost_leading_zeros_still_join(desk):
    desk.write("conversation,speaker,curiosity\n007,Ana,1\n", "in/rater1.csv")
    desk.write("conversation,speaker,curiosity\n7,ana,2\n", "in/rater2.csv")
    assert desk.codes(desk.folder / "in") == {"007/Ana rater1 curiosity 1", "007/Ana rater2 curiosity 2"}


INFORMATION = {
    "General Information": [["Study", "Workshops"], ["Coder", "see sheets"]],
    "Codebook": [["indicator", "level", "anchor"], ["curiosity", 0, "Asks nothing"]],
}


def test_a_sheet_per_coder(desk):
    sheets = {f"c{n + 1}": [[*KEY, "curiosity", "contempt"], *of_coder(n)] for n in (0, 1)}
    reference = desk.read(desk.workbook(INFORMATION | sheets))
    assert desk.listed(reference) == EXPECTED
    assert any("General Information was not read" in note for note in reference.notes)


def test_a_sheet_per_variable(desk):
    sheets = {
        name: [[*KEY, "c1", "c2"], *of_indicator(n)] for n, name in enumerate(("Curiosity", "Contempt"))
    }
    assert desk.codes(desk.workbook(INFORMATION | sheets)) == EXPECTED


def test_a_file_per_coder_with_a_sheet_per_variable(desk):
    for coder in (0, 1):
        sheets = {
            name: [[*KEY, "score"], *([*row[:2], row[2 + n]] for row in of_coder(coder))]
            for n, name in enumerate(("curiosity", "contempt"))
        }
        desk.workbook(INFORMATION | sheets, f"in/coding_c{coder + 1}.xlsx")
    assert desk.codes(desk.folder / "in") == EXPECTED


def test_other_variables_than_the_rubrics(desk):
    text = "post_id,coder_id,type,n_pictures,pop_elite\n1,1,photo,1,0\n1,2,photo,1,9\n"
    assert desk.codes(text, scale="0..9") == {
        "1 1 n_pictures 1",
        "1 2 n_pictures 1",
        "1 1 pop_elite 0",
        "1 2 pop_elite 9",
    }
    expected = {"u1 c1 warmth 1", "u1 c2 warmth 2", "u1 c1 eye_contact 3", "u1 c2 eye_contact 4"}
    assert (
        desk.codes("unit,warmth_c1,warmth_c2,c1_eye_contact,c2_eye_contact\nu1,1,2,3,4\n", scale="1..7")
        == expected
    )


def test_a_misspelt_indicator_is_pointed_out(desk):
    text = "unit,curiosity_a,curiousity_b\nu1,1,2\n"
    assert '--map "curiousity=curiosity"' in desk.refusal(text)
    assert desk.codes(text, map="curiousity=curiosity") == {"u1 a curiosity 1", "u1 b curiosity 2"}
    shortened = desk.read("unit,coder,disclosure,contempt\nu1,a,1,2\n")
    assert '--map "disclosure=personal_disclosure"' in shortened.warnings[0]


def test_coders_side_by_side_without_ids(desk):
    expected = {
        "row 2 coder1 curiosity 1",
        "row 2 coder2 curiosity 2",
        "row 3 coder2 curiosity 0",
        "row 3 coder3 curiosity 0",
    }
    assert desk.codes("coder1,coder2,coder3\n1,2,\n,0,0\n", "curiosity.csv") == expected


@pytest.mark.parametrize("separator", ",;\t")
def test_recal(desk, separator):
    text = "1,1,#\n2,99,3\n".replace(",", separator)
    assert "--missing=99" in desk.refusal(text, "tone.csv")
    reference = desk.read(text, "tone.csv", missing=[99])
    assert desk.listed(reference) == {
        "row 1 coder 1 tone 1",
        "row 1 coder 2 tone 1",
        "row 2 coder 1 tone 2",
        "row 2 coder 3 tone 3",
    }


def test_orientation_is_never_taken_from_the_shape(desk):
    reference = desk.read("1,2,3,4,0,1\n1,2,3,4,0,2\n")
    assert (len(reference.units), len(reference.coders)) == (2, 6)
    assert "--coders-in-rows" in reference.warnings[0]
    assert "--coders-in-rows" in desk.refusal("coder,u1,u2,u3\na,1,2,3\nb,1,2,2\n", scale="1..3")
    unclear = "unit,Ana,Ben\nu1,1,2\n"
    assert "coders or indicators" in desk.refusal(unclear, scale="1..3")
    assert desk.codes(unclear, "tone.csv", column=["coders=Ana,Ben"]) == {"u1 Ana tone 1", "u1 Ben tone 2"}


def spss(desk, codes, **declarations):
    frame = pd.DataFrame({"unit_id": [f"u{n}" for n in range(len(codes))], "coder": 1.0, "curiosity": codes})
    pyreadstat.write_sav(frame, desk.folder / "coded.sav", **declarations)
    return desk.folder / "coded.sav"


def test_spss_missing_values_count_only_where_declared(desk):
    labels = {"coder": {1: "Ana"}, "curiosity": {3: "Often", 99: "Not asked"}}
    codes = [3, None, 99, -8]
    declared = {"curiosity": [{"lo": -9, "hi": -7}, 99]}
    reference = desk.read(spss(desk, codes, variable_value_labels=labels, missing_ranges=declared))
    assert (desk.listed(reference), reference.account.missing) == ({"u0 Ana curiosity 3"}, 3)
    assert "--missing=99" in desk.refusal(spss(desk, codes[:3], variable_value_labels=labels))


def test_spss_labels_reveal_a_shifted_scale(desk):
    path = spss(desk, [1, 2], variable_value_labels={"curiosity": {1: "Absent", 2: "Minimal"}})
    assert "--scale" in desk.refusal(path)
    assert desk.read(path, scale="1..5").ratings.level.tolist() == [0, 1]


def test_what_only_looks_like_a_coder_is_not_counted_as_one(desk):
    unmarked = "unit,curiosity_SD,curiosity_JB,curiosity\nu1,1,3,2\n"
    assert "names no coder" in desk.refusal(unmarked)
    reference = desk.read(unmarked, adjudicated="curiosity")
    assert desk.listed(reference) == {"u1 SD curiosity 1", "u1 JB curiosity 3"}
    assert desk.read("unit,curiosity_a,curiosity_b,curiosity_mean,curiosity_sd\nu1,1,3,2,1\n").coders == (
        "a",
        "b",
    )
    assert "times, not coders" in desk.refusal("unit,curiosity_pre,curiosity_post\nu1,1,3\n")
    sheets = {name: [["unit", "curiosity"], ["u1", 2]] for name in ("Ana", "Ben", "Summary")}
    assert desk.read(desk.workbook(sheets)).coders == ("Ana", "Ben")


def test_recal_keeps_its_first_row_below_a_title_or_with_a_faulty_cell(desk):
    assert len(desk.read("Round 2\n\n1,1,2\n3,3,3\n", "curiosity.csv").ratings) == 6
    assert 'row 1, column 1: "1?"' in desk.refusal("1?,1,2\n3,3,3\n", "curiosity.csv")


def test_a_coder_may_follow_the_indicator_without_a_break(desk):
    assert desk.read("unit,perspective_taking1,perspective_taking2\nu1,1,2\n").coders == ("1", "2")
    assert desk.read("unit,curiosityC1,curiosityC2\nu1,1,2\n").coders == ("C1", "C2")


def test_a_workshop_groups_its_sessions(desk):
    reference = desk.read("Workshop,Session,Speaker,Rater initials,Curiosity\nW,s1,A,x,1\nW,s2,A,x,1\n")
    assert (reference.groups, len(reference.units), reference.coders) == (("W",), 2, ("x",))


def test_a_sheet_about_the_speakers_holds_no_codes(desk):
    sheets = {
        "Codes": [["unit", "coder", "curiosity"], ["u1", "a", 1]],
        "Seats": [["unit", "table"], ["u1", 3]],
    }
    reference = desk.read(desk.workbook(sheets))
    assert desk.listed(reference) == {"u1 a curiosity 1"}
    assert "Seats was not read" in reference.warnings[0]
