"""Users' text commands no terminal, marks up no card, and cannot exhaust the memory."""

import re

import pytest
from markdown_it import MarkdownIt

import calibrant

NOTE = "see \x1b[2Jthis\x9b31m and\x07\x08 that"
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
MARKUP = [
    "<script>alert(1)</script> <img src=x> &lt;",
    "[click](javascript:x) ![seen](http://127.0.0.1/x.png) <http://127.0.0.1>",
    "*bold* __strong__ `code` ~~gone~~ a|b \\<b>",
    "# Heading",
    "1. A list",
    "- A list",
    "---",
    "[name]: http://127.0.0.1",
]


@pytest.fixture
def study(fixtures, tmp_path):
    calibrant.sample_study(tmp_path / "st", {"t1": "Thanks."}, rubric=fixtures / "rubrics/gratitude.toml")
    return tmp_path / "st"


def test_a_note_reaches_the_terminal_spelt_out_and_json_exactly(cli, study, tmp_path):
    (tmp_path / "c.csv").write_text(f"unit_id,coder,gratitude,note\nt1,ana,1,{NOTE}\n" + "\n" * 200, "utf-8")
    assert cli("study", "import", study, tmp_path / "c.csv").status == 0
    assert r"see \u001b[2Jthis\u009b31m and\u0007\u0008 that" in cli("study", "history", study).out
    exact = cli("study", "history", study, "--json")
    assert (exact.json()["codes"][0]["note"], CONTROL.search(exact.out)) == (NOTE, None)


@pytest.mark.parametrize(
    "command", ["parse", "score", "score --format csv", "evidence --format csv", "cohort"]
)
def test_no_command_passes_on_an_escape_code(cli, tmp_path, command):
    rows = "".join(f"A\x1b[2Jna,That's a fair \x1b]0;x\x9c point {n}.\nBen,Why is that?\n" for n in range(3))
    (tmp_path / "talk.csv").write_text(f"speaker,text\n{rows}", encoding="utf-8")
    done = cli(*command.split(), tmp_path / "talk.csv")
    assert (done.status, CONTROL.search(done.out + done.err)) == (0, None)


def test_nor_does_an_error(cli, study, tmp_path):
    (tmp_path / "c.csv").write_text("unit_id,coder,gratitude\nt1,ana,\x1b[2J\n", encoding="utf-8")
    done = cli("study", "import", study, tmp_path / "c.csv")
    assert (done.status, r"\u001b[2J" in done.err, CONTROL.search(done.err)) == (2, True, None)


def shown(card):
    """The card's kinds of element, and its text, as a CommonMark reader finds them."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(card.read_text("utf-8"))
    inline = [child for block in blocks for child in block.children or ()]
    return [token.type for token in blocks + inline if token.type != "text"], [t.content for t in inline]


@pytest.mark.parametrize("text", MARKUP)
def test_markup_is_text_on_a_validation_card(fixtures, tmp_path, text):
    def card(words, registry):
        source = (fixtures / "rubrics/gratitude.toml").read_text(encoding="utf-8")
        source = re.sub(r"(?m)^(description|credit|caveats) = .*\n", "", source)
        prose = f"description = '{words}'\ncredit = '{words}'\ncaveats = ['{words}']\n"
        (tmp_path / "r.toml").write_text(prose + source, encoding="utf-8")
        options = {"authors": ["Lab"], "statements": {"raters": words}, "registry": tmp_path / registry}
        return shown(calibrant.publish_rubric(tmp_path / "r.toml", **options).folder / "README.md")

    (elements, texts), (plain_elements, _) = card(text, "a"), card("Plain words", "b")
    assert elements == plain_elements
    assert sum(text in piece for piece in texts) == 4


def test_nor_does_a_codebook_version_mark_it_up(fixtures, tmp_path):
    rows = [f"t{n},{'Thanks. ' * (n % 3)}Day {n}.,{c},{n % 3},<b>v1</b>" for n in range(30) for c in "ab"]
    (tmp_path / "c.csv").write_text("\n".join(["unit_id,text,coder,gratitude,codebook_version", *rows, ""]))
    calibrant.calibrate(tmp_path / "c.csv", rubric=fixtures / "rubrics/gratitude.toml", out=tmp_path / "run")
    release = calibrant.publish_rubric(tmp_path / "run", authors=["Lab"], registry=tmp_path / "releases")
    elements, texts = shown(release.folder / "README.md")
    assert "html_inline" not in elements and any("Codebook: <b>v1</b>." in piece for piece in texts)


def with_pattern(fixtures, tmp_path, expression):
    text = (fixtures / "rubrics/gratitude.toml").read_text(encoding="utf-8")
    text += "\n[[indicators.gratitude.markers]]\nname = 'greedy'\nweight = 1.0\n"
    (tmp_path / "r.toml").write_text(f"{text}patterns = [{{regex = '''{expression}'''}}]\n", encoding="utf-8")
    return tmp_path / "r.toml"


@pytest.mark.parametrize(
    "expression",
    [
        "((a{1000}){1000}){1000}",
        "a{999999999}",
        "(?:(?P<x>[)(]{900,}|b){900,999}){900}",
        "(a{1000})(?#(){1000}",
        "(?x) (a{1 000} # )\n ) {1 000}",
        "(" * 30 + "a" + ")+" * 30,
    ],
)
def test_an_expression_that_multiplies_is_refused_by_its_marker(cli, fixtures, tmp_path, expression):
    done = cli("score", "--text", "Thanks.", "--rubric", with_pattern(fixtures, tmp_path, expression))
    assert (done.status, "markers[greedy]" in done.err, "runs away" in done.err) == (2, True, True)


@pytest.mark.parametrize(
    "expression", [r"(\w+ ){0,5000}\d{4} \w{2,20}", r"\(a{100}\){1000}|[{]1000}", "|".join(["word"] * 9000)]
)
def test_long_but_sound_expressions_are_read(fixtures, tmp_path, expression):
    rubric = calibrant.load_rubric(with_pattern(fixtures, tmp_path, expression))
    assert rubric.indicators["gratitude"].markers[-1].patterns[0].regex == expression
