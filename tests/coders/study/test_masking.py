import re
import zipfile

import pytest

import calibrant
from coders.study.packets.masking import Masks
from instrument.conversation import Conversation


def masked(world, label, said, *, elsewhere="Pia", **options):
    """What a coder reads, where the first speaker has that label and the second says this."""
    talks = [
        Conversation("a", "a", [label, "Quinn"], ["Hello.", said]),
        Conversation("b", "b", [elsewhere, "Quinn"], ["Hello.", "The project is late."]),
    ]
    world.start_with(talks, **options)
    study = world.open()
    return Masks(study).of(study.passages["a"][0])(said).replace("[Speaker A]", "@")


@pytest.mark.parametrize(
    ("label", "said", "read"),
    [
        (
            "Colin",
            "I count them, Colin. COLIN! colin's bus, Colinton",
            "I count them, @. @! @'s bus, Colinton",
        ),
        ("Dr. Ana María Ruiz", "Dr Ruiz, or Ana Maria Ruiz, or ana", "Dr @, or @, or @"),
        ("Siobhán O'Neill (she/her)", "She is Siobhan O’Neill", "She is @"),
        ("Ida_control", "Ida has control", "@ has control"),
        ("TomMcLeod92", "Ask Tom", "Ask @"),
        ("jo.banks@lab.example", "Jo Banks works in a lab", "@ works in a lab"),
        ("Don", "Don't, Don", "Don't, @"),
        (
            "Will",
            "Will you? I will. Will said so. Ask Will, or, will.",
            "Will you? I will. @ said so. Ask @, or, @.",
        ),
        ("Christian White", "As a Christian, white lies, Mr White", "As a Christian, white lies, Mr @"),
        ("Mark Okafor", "thanks mark okafor, a good mark", "thanks @, a good mark"),
        ("Project Manager", "Our manager hates project work", "Our manager hates project work"),
        ("Member of the public", "The public is a member of it", "The public is a member of it"),
        ("Speaker 1", "The speaker said 1 thing", "The speaker said 1 thing"),
        ("Ana Quinn", "Quinn and Ana Quinn", "[name] and @"),
    ],
)
def test_names_are_masked_and_words_are_not(world, label, said, read):
    assert masked(world, label, said) == read


def test_so_are_names_that_were_aliased_or_left_out_or_belong_to_other_sessions(world):
    options = {"aliases": {"Ana's iPad": "P01"}, "leave_out": ["Maria"], "elsewhere": "Pia Green"}
    read = masked(world, "Ana's iPad", "Ana, Maria and Pia saw Green Lane on an iPad", **options)
    assert read == "@, [name] and [name] saw Green Lane on an iPad"


def test_no_form_of_packet_holds_a_name_unless_asked_to(world):
    lines = "Colin: I see, Maria, I do.\nMaria: Go on, Colin.\nIngrid: So Colin and Maria agree.\n" * 2
    for name in ("talk/a", "talk/b", "key/c"):
        (world.folder / name).parent.mkdir(exist_ok=True)
        world.write(f"{name}.txt", lines + "Ingrid: Well then, so long.")
    options = {"aliases": {"Ingrid": "P9"}, "leave_out": ["Maria"]}
    world.start_with(world.folder / "talk", segments=3, **options)
    gold = world.write(
        "g.csv", "conversation,speaker,segment,coder,warmth,note", "c,Colin,opening,x,0,Colin is cold"
    )
    calibrant.add_gold(world.study, gold, transcripts=world.folder / "key", training=1, **options)
    calibrant.assign_coders(world.study, "ana", training=True)
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study)
    calibrant.import_codes(
        world.study, [world.returned(c, code=lambda *_, n=n: n) for c, n in (("ana", 4), ("ben", 0))]
    )
    calibrant.queue_disagreements(world.study)
    calibrant.qualify_coder(world.study, "ana", out=world.study / "packets" / "feedback.html")
    files = list((world.study / "packets").rglob("*.*"))
    assert len(files) == 8
    for file in files:
        if file.suffix == ".xlsx":
            with zipfile.ZipFile(file) as book:
                source = "".join(book.read(name).decode() for name in book.namelist())
        else:
            source = file.read_text(encoding="utf-8")
        assert ("I see, [" in source, re.findall("Colin|Maria|Ingrid", source)) == (True, [])
    calibrant.write_packets(world.study, names=True, batch=1, out=world.folder / "named", form="html")
    assert "Go on, Colin." in (world.folder / "named/batch-1/ana-batch-1.html").read_text(encoding="utf-8")
