"""The page in real Chromium, opened from disk as a coder would."""

import pytest

import calibrant
from instrument.conversation import Conversation

HOSTILE = [
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1"> &amp; <!-- {{ 7 * 7 }} ${7 * 7}',
    "'quotes', \\backslash, مرحبا 🙂",
]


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
    assert {slot[1::2]: (code.code, code.note) for slot, code in assigned.open().codes.items()} == {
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


def test_work_moves_to_another_computer(assigned, packet, open_page):
    page = open_page(packet)
    press(page, "3 0 Enter 1")
    saved = download(page, assigned.folder / "ana.json")
    other = open_page(packet)
    press(other, "4")
    other.set_input_files("#restore", assigned.returned("ben"))
    other.wait_for_selector("#alert >> text=not a download from this packet")
    other.set_input_files("#restore", saved)
    other.wait_for_selector("#alert >> text=Loaded 2 codes")
    assert chosen(other) == ["1", ""]
    press(other, "ArrowLeft")
    assert chosen(other) == ["4", "0"]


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
