"""From sampling to calibration, through both kinds of packet, doing what `study status` says."""

import json
import shlex

import calibrant


def code_in_browser(page, folder):
    """As a coder would: from what the page shows, and nothing else."""
    while True:
        said = " ".join(page.locator(".rated p").all_text_contents())
        page.keyboard.type(f"{said.count('Thanks')}{said.count('nonsense')}\n")
        if "All finished" in page.text_content("#hint"):
            break
    with page.expect_download() as caught:
        page.click("#download")
    caught.value.save_as(folder / caught.value.suggested_filename)


def test_a_study_from_sampling_to_calibration(world, cli, open_page, monkeypatch):
    monkeypatch.chdir(world.folder)
    returned = world.folder / "returned"
    returned.mkdir()

    def run(*arguments):
        finished = cli(*arguments)
        assert finished.status == 0, finished.err
        return finished

    def follow(expected, *extra, **fill_in):
        words = shlex.split(run("study", "status", "study", "--json").json()["next"]["command"])[1:]
        assert expected in words[:2]
        return run(*(fill_in[word].pop(0) if word in fill_in else word for word in words), *extra)

    def careless(item, indicator):
        true = world.true_code(item, indicator)
        return (true + 2) % 5 if (item.page, indicator) == (2, "warmth") else true

    talks = world.transcripts("talk", 30)
    run(
        "study",
        "sample",
        "study",
        talks,
        "--conversations",
        16,
        "--rubric",
        "tiny.toml",
        "--enrich",
        "scorn",
        "--seal",
        0.3,
    )
    world.add_gold(6, training=0.34)
    follow("assign", CODER=["ana", "ben"])
    follow("packets")
    code_in_browser(open_page(world.packet("ana", "training-1", "html")), returned)
    follow("import", world.filled_workbook("ben", "training-1"), RETURNED_FILE=[returned])
    assert "ana passed" in follow("qualify").out
    assert "ben passed" in follow("qualify").out
    follow("assign", "--batches", 2)
    follow("packets")
    for batch in ("batch-1", "batch-2"):
        code_in_browser(open_page(world.packet("ana", batch, "html")), returned)
        follow("import", world.filled_workbook("ben", batch, careless), RETURNED_FILE=[returned])
    assert all(
        code.code == world.truth[s.unit_id, s.indicator]
        for s, code in world.open().standing.items()
        if s.coder == "ana"
    )
    assert "gold" in run("study", "drift", "study").out
    follow("adjudicate")
    [queue] = world.study.glob("packets/queue-*.xlsx")
    world.filled_queue(queue).replace(queue)
    assert "Still queued: 0" in follow("resolve", NAME=["lee"]).out
    frozen = follow("freeze", "--json").json()
    follow("calibrate")

    fit = json.loads((world.folder / "calibration" / "fit.json").read_text(encoding="utf-8"))
    warmth = fit["indicators"]["warmth"]
    assert (warmth["groups"], warmth["units"], warmth["decision"]) == (11, 33, "refit")
    assert (
        warmth["held_out"]["after"]["qwk"]["estimate"] > 0.7 > warmth["held_out"]["before"]["qwk"]["estimate"]
    )
    report = (world.folder / "calibration" / "report.html").read_text(encoding="utf-8")
    assert frozen["digest"] in report
    assert frozen["codebook_version"] in report
    follow("calibrate", "--use-sealed", "--force")
    status = calibrant.study_status(world.study)
    assert {step.state for step in status.steps} == {"done"}
    assert status.steps[-1].detail.endswith("uses of the sealed share: 1")
    assert run("study", "history", "study").out.count("\n") == 1 + len(world.open().history)


def test_a_folder_that_is_no_study_says_how_to_start_one(cli, tmp_path):
    finished = cli("study", "status", tmp_path)
    assert finished.status == 2
    assert "calibrant study sample" in finished.err
