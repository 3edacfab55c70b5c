"""The page in real Chromium, opened from disk as a coder would."""

import shutil
from datetime import datetime

import pytest

import calibrant
from instrument.conversation import Conversation

HOSTILE = [
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1"> &amp; <!-- {{ 7 * 7 }} ${7 * 7}',
    "'quotes', \\backslash, مرحبا 🙂",
]
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
#: As a browser that counts no taps reports them.
DOUBLE_TAP = """() => [1, 2].forEach(() => {
  const anchor = document.querySelector(".anchor");
  anchor.dispatchEvent(new PointerEvent("pointerdown", { pointerType: "touch", bubbles: true }));
  anchor.dispatchEvent(new MouseEvent("click", { detail: 1, bubbles: true }));
})"""
IN_VIEW = """() => {
  const pane = document.getElementById("reading").getBoundingClientRect();
  const isSeen = ({ top, bottom }) => top >= pane.top && top < pane.bottom && bottom > top;
  return [...document.querySelectorAll(".turn p")]
    .filter((p) => isSeen(p.getBoundingClientRect())).map((p) => p.textContent);
}"""


@pytest.fixture
def packet(assigned):
    calibrant.write_packets(assigned.study, form="html")
    return assigned.packet("ana", "batch-1", "html")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def chosen(page):
    rows = page.locator(".indicator").all()
    return ["".join(row.locator('[aria-pressed="true"]').all_text_contents()) for row in rows]


def download(page, path):
    with page.expect_download() as caught:
        page.keyboard.press("d")
    caught.value.save_as(path)
    return path


def test_from_packet_to_import_with_a_reload(assigned, packet, open_page):
    page = open_page(packet)
    press(page, "3 0 Enter x n")
    page.keyboard.type("=odd, 4 “x” <b>")
    press(page, "Escape")
    page.reload()
    assert page.text_content("#done") == "1 of 36 finished"
    assert "unit 2 of 36" in page.text_content("#place")
    assert chosen(page) == ["X", ""]
    assert page.input_value("#notes") == "=odd, 4 “x” <b>"
    press(page, "4 Enter 2")
    calibrant.import_codes(assigned.study, download(page, assigned.folder / "ana.json"))
    first, second, third = (item.unit_id for item in assigned.items("ana")[:3])
    assert {slot[1::2]: (code.code, code.note) for slot, code in assigned.open().standing.items()} == {
        (first, "warmth"): (3, ""),
        (first, "scorn"): (0, ""),
        (second, "warmth"): (None, "=odd, 4 “x” <b>"),
        (second, "scorn"): (4, "=odd, 4 “x” <b>"),
        (third, "warmth"): (2, ""),
    }


def test_a_dialog_that_closes_late_leaves_the_notes_in_focus(packet, open_page):
    page = open_page(packet)
    press(page, "n")
    page.dispatch_event("#help", "close")
    page.keyboard.type("4")
    assert (page.input_value("#notes"), chosen(page)) == ("4", ["", ""])


def test_the_speaker_is_highlighted_beside_the_anchors(assigned, packet, open_page):
    page = open_page(packet)
    conversation, speaker = assigned.items("ana")[0].unit_id.split("/")
    lines = (assigned.folder / "talk" / f"{conversation}.txt").read_text(encoding="utf-8").splitlines()
    assert page.locator(".turn").count() == len(lines)
    assert page.locator(".rated p").all_text_contents() == [
        x.split(": ")[1] for x in lines if x.startswith(speaker)
    ]
    assert "Shows goodwill." in page.text_content("#anchors")
    press(page, "1")
    assert "Several jibes." in page.text_content("#anchors")


def test_slips_of_the_finger_do_no_harm(packet, open_page):
    page = open_page(packet)
    page.keyboard.down("1")
    page.keyboard.down("1")  # held
    page.keyboard.up("1")
    press(page, "7 Control+2")
    assert chosen(page) == ["1", ""]
    press(page, "2 3")
    assert chosen(page) == ["1", "2"]
    press(page, "Backspace Backspace")
    assert chosen(page) == ["", ""]
    press(page, "Shift+X")
    assert chosen(page) == ["X", "X"]


def test_the_mouse_and_the_overview(packet, open_page):
    page = open_page(packet)
    page.click(".anchor >> text=Plenty.")
    page.click(".indicator >> nth=1 >> button >> nth=0")
    assert chosen(page) == ["3", "0"]
    press(page, "Enter o")
    page.click("#map button >> nth=35")
    press(page, "1 1 Enter")
    assert "unit 2 of 36" in page.text_content("#place")


def test_hostile_looking_text_stays_text(world, open_page):
    world.start_with(
        Conversation("talk", "talk", ["<i>Ida</i>", "Mo", "<i>Ida</i>"], HOSTILE, left_out=frozenset(["Mo"]))
    )
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study, names=True)
    page = open_page(world.packet("ana", "batch-1", "html"))
    assert page.locator(".turn p").all_text_contents() == HOSTILE
    assert page.text_content("#whom") == "Rate <i>Ida</i>"
    assert page.evaluate("window.ran") is None
    assert page.locator("img, i").count() == 0


def test_a_text_that_stands_alone_is_shown_exactly(world, open_page):
    text = "Two  spaces,\na new line,\ta tab and a line\u2028separator."
    world.start_with({"t1": text})
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study, form="html")
    page = open_page(world.packet("ana", "batch-1", "html"))
    assert (page.text_content("#whom"), page.text_content(".rated p")) == ("Rate this text", text)


def load(page, file):
    page.set_input_files("#restore", file)
    page.wait_for_selector(f"#alert >> text={file.name}")
    return page.text_content("#alert")


def write_note(page, text):
    page.fill("#notes", text)
    press(page, "Escape")


def on_record(world):
    """Ana's codes and notes, by the unit's place in her packet."""
    place = {item.unit_id: at for at, item in enumerate(world.items("ana"))}
    return {(place[s.unit_id], s.indicator): (c.code, c.note) for s, c in world.open().standing.items()}


@pytest.mark.parametrize("options", [{"rubric": "stress"}, {"indicators": "scorn"}])
def test_two_studies_of_the_same_transcripts_share_nothing(assigned, packet, open_page, options):
    twin = assigned.folder / "twin"
    calibrant.sample_study(twin, assigned.folder / "talk", **{"rubric": assigned.rubric} | options)
    calibrant.assign_coders(twin, ["ana", "ben"], repeats=0, gold=0)
    calibrant.write_packets(twin, form="html")
    page = open_page(packet)
    press(page, "3 1")
    first = download(page, assigned.folder / "first.json")
    tab = page.context.new_page()
    tab.goto((twin / "packets/batch-1/ana-batch-1.html").as_uri())
    press(tab, "Escape")
    assert (tab.text_content("#done"), chosen(tab)) == ("0 of 36 finished", [""])
    assert "not a download from this packet" in load(tab, first)
    press(tab, "4")
    page.reload()
    press(page, "ArrowLeft")
    assert chosen(page) == ["3", "1"]
    for study, file in ((twin, first), (assigned.study, download(tab, assigned.folder / "second.json"))):
        with pytest.raises(calibrant.InputError, match="packet of another study"):
            calibrant.import_codes(study, file)


def test_corrections_made_on_another_computer_win_here_and_at_import(assigned, packet, open_page):
    a, b = open_page(packet), open_page(packet)
    press(a, "3 0")
    write_note(a, "First thought")
    press(a, "Enter 1 1")
    from_a = download(a, assigned.folder / "a.json")
    assert "Loaded 4 codes and 1 note" in load(b, from_a)
    press(b, "ArrowLeft Backspace ArrowLeft ArrowUp ArrowUp 4")
    write_note(b, "Second")
    from_b = download(b, assigned.folder / "b.json")
    calibrant.import_codes(assigned.study, from_a)
    withdrawal = calibrant.import_codes(assigned.study, from_b)
    assert "no longer counting: 1 code" in " ".join(withdrawal.warnings)
    expected = {(0, "warmth"): (4, "Second"), (0, "scorn"): (0, "Second"), (1, "warmth"): (1, "")}
    assert on_record(assigned) == expected

    assert "Loaded 2 codes and 1 note" in load(a, from_b)
    assert chosen(a) == ["1", ""]
    assert "has the newer answer (3)" in load(a, from_a)
    press(a, "ArrowLeft")
    assert (chosen(a), a.input_value("#notes")) == (["4", "0"], "Second")
    assert calibrant.import_codes(assigned.study, download(a, assigned.folder / "again.json")).number is None


def test_a_code_changed_back_counts_and_each_download_has_a_name_of_its_own(assigned, packet, open_page):
    page, files = open_page(packet), []
    for minute, keys in enumerate(("1", "ArrowUp 3", "ArrowUp 1")):
        page.clock.set_fixed_time(datetime(2026, 3, 4, 9, minute))
        press(page, keys)
        with page.expect_download() as caught:
            page.click("#download")
        caught.value.save_as(file := assigned.folder / caught.value.suggested_filename)
        files.append(file)
        assert file.name in page.text_content("#alert")
    assert [file.name for file in files] == [f"ana-batch-1-2026-03-04-090{n}00.json" for n in range(3)]
    for file, code in zip([*files, files[1]], (1, 3, 1, 1), strict=True):
        calibrant.import_codes(assigned.study, file)
        assert on_record(assigned) == {(0, "warmth"): (code, "")}


def test_answers_given_apart_are_shown_until_the_coder_chooses(assigned, packet, open_page):
    a, b = open_page(packet), open_page(packet)
    for page, keys, note in ((a, "2 0", "Warm"), (b, "4 0", "Very warm indeed")):
        press(page, keys)
        write_note(page, note)
    files = [download(page, assigned.folder / name) for page, name in ((a, "a.json"), (b, "b.json"))]
    with pytest.raises(calibrant.InputError, match=r"two codes, 2 and 4\. Each was given without the other"):
        calibrant.import_codes(assigned.study, files)
    assert "Coded differently on two computers: 1 code" in load(a, files[1])
    a.reload()
    assert (a.text_content(".active em"), a.text_content("#done")) == ("2 or 4?", "0 of 36 finished")
    press(a, "2")
    assert (a.is_hidden("#alert"), a.text_content("#done"), chosen(a)) == (
        True,
        "1 of 36 finished",
        ["2", "0"],
    )
    calibrant.import_codes(assigned.study, [download(a, assigned.folder / "c.json"), *files])
    assert on_record(assigned)[0, "warmth"] == (2, "Warm\nVery warm indeed")


def test_a_note_on_a_unit_without_codes_is_kept_and_shown(assigned, packet, open_page):
    page = open_page(packet)
    write_note(page, "The transcript is garbled")
    imported = calibrant.import_codes(assigned.study, download(page, assigned.folder / "ana.json"))
    assert 'no code, but a note: "The transcript is garbled"' in imported.notes[-1]
    [row] = calibrant.code_history(assigned.study).codes
    assert (row.note, row.blank, row.counts, on_record(assigned)) == (
        "The transcript is garbled",
        True,
        False,
        {},
    )


def test_a_released_pages_download_loads(fixtures, tmp_path, open_page):
    stored = shutil.copytree(fixtures / "stored/0.1.0", tmp_path / "stored")
    calibrant.write_packets(stored / "open-study", form="html")
    page = open_page(stored / "open-study/packets/batch-1/ana-batch-1.html")
    assert "Loaded 2 codes and 1 note" in load(page, stored / "ana-batch-1.json")
    assert page.input_value("#notes") == "Unsure of this one"
    press(page, "1")
    calibrant.import_codes(
        stored / "open-study", [stored / "ana-batch-1.json", download(page, stored / "new.json")]
    )
    history = calibrant.code_history(stored / "open-study").codes
    assert {row.unit_id: row.code for row in history if row.counts} == {"t1": 1, "t2": None, "t3": 2}


def test_a_double_click_gives_one_code(packet, open_page):
    page = open_page(packet)
    page.dblclick(".anchor >> nth=3")
    assert chosen(page) == ["3", ""]


def test_a_double_tap_gives_one_code(packet, open_page):
    page = open_page(packet, **PHONE)
    (anchor := page.locator(".anchor").first).scroll_into_view_if_needed()
    anchor.evaluate(DOUBLE_TAP)
    assert chosen(page) == ["0", ""]


@pytest.mark.parametrize("target", [".indicator >> nth=0 >> button >> nth=2", ".anchor >> nth=2"])
def test_a_note_goes_on_after_a_code_is_clicked(packet, open_page, target):
    page = open_page(packet)
    press(page, "n")
    page.keyboard.type("Hm, ")
    page.click(target)
    page.keyboard.type("maybe 3, exact")
    assert (chosen(page), page.input_value("#notes")) == (["2", ""], "Hm, maybe 3, exact")


def test_a_note_typed_beside_the_box_gives_no_code(packet, open_page):
    page = open_page(packet)
    page.click("#reading")
    page.keyboard.type("maybe 3, exact")
    assert (chosen(page), "looked like typing" in page.text_content("#alert")) == (["", ""], True)
    press(page, "Escape 3")
    assert chosen(page) == ["3", ""]


@pytest.mark.parametrize(("hears", "expected"), [(True, ["3", "1"]), (False, ["3", ""])])
def test_a_second_tab_types_over_nothing(packet, open_page, hears, expected):
    page = open_page(packet)
    tab = page.context.new_page()
    if not hears:
        tab.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
    tab.goto(packet.as_uri())
    press(page, "3")
    tab.wait_for_function("() => Object.values(localStorage).some((kept) => kept.includes('code warmth'))")
    if hears:
        tab.wait_for_selector('.indicator [aria-pressed="true"]')
    press(tab, "1")
    assert chosen(tab) == expected


@pytest.fixture
def meeting(world):
    """Ida speaks four times among 400 turns of two others, who are not rated."""
    speakers = ["Ida" if n in (50, 150, 300, 380) else ("Mo", "Lu")[n % 2] for n in range(400)]
    texts = [f"Turn {n} has a good many words, so that each of them fills a line or two." for n in range(400)]
    world.start_with(Conversation("m", "m", speakers, texts, left_out=frozenset(["Mo", "Lu"])))
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study, form="html")
    return world.packet("ana", "batch-1", "html")


def in_view(page):
    return [int(text.split()[1]) for text in page.evaluate(IN_VIEW)]


def test_buttons_find_the_speakers_turns_on_a_phone(meeting, open_page):
    page = open_page(meeting, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    for button, turn in (("next", 50), ("next", 150), ("next", 300), ("previous", 150)):
        page.tap(f"#{button}-turn")
        assert turn in in_view(page)
    assert page.text_content("#turn-number") == "Turn 2 of 4"


@pytest.mark.parametrize(("key", "turn"), [("j", 300), ("k", 150)])
def test_j_and_k_start_from_where_one_has_scrolled(meeting, open_page, key, turn):
    page = open_page(meeting)
    press(page, "j")
    page.locator(".turn").nth(220).scroll_into_view_if_needed()
    press(page, key)
    assert turn in in_view(page)


def test_a_reload_keeps_the_place_and_the_view(meeting, open_page):
    page = open_page(meeting)
    page.locator(".turn").nth(220).scroll_into_view_if_needed()
    page.wait_for_selector("text=Turn 2 of 4")
    before = in_view(page)
    page.reload()
    assert in_view(page) == before
    page.click("#theirs-only")
    page.reload()
    shown = [int(text.split()[1]) for text in page.locator(".turn:visible p").all_text_contents()]
    assert shown == [49, 50, 149, 150, 299, 300, 379, 380]
    page.click("text=Show 98 other turns")
    assert page.locator(".turn:visible").count() == 8 + 98


def test_two_tabs_and_two_packets_keep_out_of_each_others_way(assigned, packet, open_page):
    page = open_page(packet)
    tab = page.context.new_page()
    tab.goto(packet.as_uri())
    press(page, "1 1")
    tab.wait_for_selector("text=1 of 36 finished")
    press(tab, "Enter 2 2")
    page.wait_for_selector("text=2 of 36 finished")
    tab.goto(assigned.packet("ben", "batch-1", "html").as_uri())
    assert tab.text_content("#done") == "0 of 36 finished"


def test_a_browser_that_cannot_save_says_so_and_still_downloads(assigned, packet, open_page):
    page = open_page(packet, before="Storage.prototype.setItem = () => { throw new Error('full'); }")
    press(page, "1 2")
    assert "not saving your work" in page.text_content("#alert")
    assert (
        calibrant.import_codes(assigned.study, download(page, assigned.folder / "ana.json")).coders[0].added
        == 2
    )
