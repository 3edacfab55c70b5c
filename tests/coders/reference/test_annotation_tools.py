import json

import pytest

UNIT = {"conversation": "w01", "speaker": "Ana"}


def annotation(number, coder, kind="number", value=2, **more):
    result = {"from_name": "curiosity", "to_name": "text", "type": kind, "value": {kind: value}}
    return {"id": number, "completed_by": coder, "result": [result]} | more


def test_label_studio_reads_only_finished_human_ratings(desk):
    task = {
        "id": 7,
        "data": UNIT,
        "annotations": [
            annotation(1, 10, "rating", 3),
            annotation(1, 10, "rating", 3),
            annotation(2, {"id": 11, "email": "b@example.org"}, "choices", ["3 - Often"]),
            annotation(3, {"email": "c@example.org"}),
            annotation(4, 13, was_cancelled=True),
        ],
        "drafts": [annotation(5, 14)],
        "predictions": [annotation(6, None)],
    }
    reference = desk.read([task], "export.json")
    assert desk.listed(reference) == {
        "w01/Ana 10 curiosity 3",
        "w01/Ana 11 curiosity 3",
        "w01/Ana Coder 1 curiosity 2",
    }
    assert list(desk.excluded(reference).values()) == [1, 1, 1, 1]
    assert "not blind" in reference.warnings[0]


def test_label_studio_zero_stars_and_two_choices(desk):
    def task(*annotations):
        return [{"id": 7, "data": {"text": "Why?"}, "annotations": list(annotations)}]

    reference = desk.read(task(annotation(1, 10, "rating", 0)), "export.json")
    assert (desk.listed(reference), "ambiguous" in reference.warnings[0]) == ({"7 10 curiosity 0"}, True)
    assert "task 7, annotation 1" in desk.refusal(
        task(annotation(1, 10, "choices", ["2", "3"])), "export.json"
    )


def test_label_studio_storage_has_a_file_per_annotation(desk):
    for name, number, coder in (("31", 31, 1), ("32", 32, 2), ("33", 31, 1)):
        desk.write(annotation(number, coder, task={"id": 7, "data": UNIT}), f"bucket/{name}")
    assert desk.codes(desk.folder / "bucket") == {"w01/Ana 1 curiosity 2", "w01/Ana 2 curiosity 2"}


def test_label_studio_json_min(desk):
    own = UNIT | {"id": 7, "created_at": "2025", "lead_time": 3}
    records = [
        own | {"annotator": 1, "annotation_id": 31, "curiosity": [{"rating": 3}], "contempt": "1 - Minimal"},
        *[own | {"annotator": 2, "annotation_id": 32, "curiosity": [{"number": 0}]}] * 2,
    ]
    reference = desk.read(records, "min.json", scale="0..4")
    assert desk.listed(reference) == {
        "w01/Ana 1 curiosity 3",
        "w01/Ana 1 contempt 1",
        "w01/Ana 2 curiosity 0",
    }
    assert reference.account.missing == 1


def test_label_studio_csv(desk):
    text = 'id,annotator,annotation_id,curiosity\n7,1,31,"[{""rating"":3}]"\n'
    assert desk.codes(text) == {"7 1 curiosity 3"}


@pytest.mark.parametrize("rows", [("0,,", ",,2"), ("true,,", ",,true"), ("1,0,0", "0,0,1")])
def test_potato(desk, rows):
    text = f"instance_id,user_id,curiosity.0,curiosity.1,curiosity.2\nu1,a,{rows[0]}\nu1,b,{rows[1]}\n"
    assert desk.codes(text) == {"u1 a curiosity 0", "u1 b curiosity 2"}


def test_potato_with_several_answers_needs_the_resolved_one(desk):
    text = "instance_id,user_id,curiosity.1,curiosity.2,curiosity,contempt.slider\nu1,a,1,2,{},4\n"
    assert desk.codes(text.format(2)) == {"u1 a curiosity 2", "u1 a contempt 4"}
    assert '"1/2" is not one code' in desk.refusal(text.format(""))


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_prodigy(desk):
    def answer(coder, chosen, decision="accept"):
        return {"text": "Why?", "_input_hash": -5, "_session_id": coder, "accept": chosen, "answer": decision}

    reference = desk.read(
        lines(answer("a", [3]), answer("b", ["2"]), answer("c", [1], "reject")), "curiosity.jsonl"
    )
    assert desk.listed(reference) == {"-5 a curiosity 3", "-5 b curiosity 2"}
    assert desk.excluded(reference) == {'the coder answered "reject"': 1}
    both = lines(answer("a", ["curiosity_3", "contempt_0"]) | {"meta": UNIT})
    assert desk.codes(both, "db.jsonl") == {"w01/Ana a curiosity 3", "w01/Ana a contempt 0"}


def test_prodigy_yes_or_no(desk):
    records = [
        {"_input_hash": 1, "_session_id": c, "label": "CONTEMPT", "answer": a}
        for c, a in (("a", "accept"), ("b", "reject"))
    ]
    assert desk.codes(lines(*records), "db.jsonl", scale="0..1") == {"1 a contempt 1", "1 b contempt 0"}


def test_argilla_as_json_and_as_a_table(desk):
    record = {
        "id": "u1",
        "status": "completed",
        "curiosity.responses": [3, 2, 4],
        "curiosity.responses.users": ["a", "b", "c"],
        "curiosity.responses.status": ["submitted", "submitted", "draft"],
        "curiosity.suggestion": 1,
    }
    table = ",".join(record) + "\n" + ",".join(f'"{value}"' for value in record.values()) + "\n"
    for reference in (desk.read([record], "records.json"), desk.read(table)):
        assert desk.listed(reference) == {"u1 a curiosity 3", "u1 b curiosity 2"}
        assert "not blind" in reference.warnings[0]


def test_alt_test_data(desk):
    document = {"a": {"u1": 3, "u2": 0}, "b": {"u1": 2, "u2": None}}
    assert desk.codes(document, "curiosity.json") == {
        "u1 a curiosity 3",
        "u2 a curiosity 0",
        "u1 b curiosity 2",
    }


def test_nvivo_summaries_are_refused(desk):
    assert "NVivo" in desk.refusal(
        "Node,Source,Source Size,Kappa,Agreement (%)\nCuriosity,w01,9 chars,0.5,91\n"
    )


@pytest.mark.parametrize(
    "document",
    [
        [{"data": 3, "annotations": [{"result": [{"value": 5}, 7]}, None]}],
        [{"data": {}, "annotations": "none"}],
        [{"_input_hash": [1], "accept": {"a": 1}, "meta": 4}],
        [{"q.responses.users": 5, "q.responses": {"a": 1}}],
        {"a": {}, "b": {}},
        "3",
    ],
)
def test_malformed_exports_get_a_message(desk, document):
    assert "export.json" in desk.refusal(document, "export.json")


def test_label_studio_taxonomy_is_read_and_other_results_are_counted(desk):
    annotations = [annotation(1, 10, "taxonomy", [["High", "3"]]), annotation(2, 11, "labels", ["PER"])]
    reference = desk.read([{"id": 7, "data": UNIT, "annotations": annotations}], "export.json")
    assert (desk.listed(reference), reference.account.excluded) == ({"w01/Ana 10 curiosity 3"}, 1)
