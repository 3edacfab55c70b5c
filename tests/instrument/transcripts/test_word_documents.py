"""A Word document is read as it is shown."""

import io
import zipfile

import pytest

W = 'xmlns="urn:w"'


def run(text, settings=""):
    return f"<r><rPr>{settings}</rPr><t>{text}</t></r>"


def paragraph(text, more="", settings=""):
    return f"<p><pPr>{settings}</pPr>{run(text)}{more}</p>"


def box(text):
    content = f"<txbxContent>{paragraph(text)}</txbxContent>"
    both = f"<Choice>{content}</Choice><Fallback>{content}</Fallback>"
    return f"<r><AlternateContent>{both}</AlternateContent></r>"


def document(*body, **parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in {"document": f"<body>{''.join(body)}</body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<{name} {W}>{content}</{name}>")
    return stream.getvalue()


STYLES = (
    '<style styleId="Secret"><rPr><vanish/></rPr></style>'
    '<style styleId="Memo"><basedOn val="Secret"/></style>'
    '<style styleId="Ask"><pPr><numPr><numId val="1"/></numPr></pPr></style>'
)


@pytest.mark.parametrize(
    ("unseen", "warning"),
    [
        (run(" Idiot.", "<vanish/>"), "Hidden text"),
        (run(" Idiot.", '<rStyle val="Memo"/>'), "Hidden text"),
        (box("Coder: She sounds cross."), "Text boxes"),
        (f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('Click here.')}</sdtContent></sdt>", ""),
    ],
)
def test_words_that_nobody_said_are_left_out(read, unseen, warning):
    shown = run(" Go.", '<vanish val="0"/>')
    transcript = read(
        document(paragraph("Ana: Why?", unseen + shown), paragraph("Ben: Rain."), styles=STYLES)
    )
    assert transcript.texts == ["Why? Go.", "Rain."]
    assert warning in "".join(transcript.warnings)


def test_a_turn_in_a_text_box_is_read_once(turns):
    data = document(paragraph("Ben: Hi."), paragraph("Ana: Why?", box("Ben: Rain.")))
    assert turns(data) == [("Ben", "Hi."), ("Ana", "Why?"), ("Ben", "Rain.")]


def lists(*prefixes):
    return "".join(
        f'<abstractNum abstractNumId="a{n}"><lvl ilvl="0"><lvlText val="{prefix}"/></lvl></abstractNum>'
        f'<num numId="{n}"><abstractNumId val="a{n}"/></num>'
        for n, prefix in enumerate(prefixes, 1)
    )


def listed(number):
    return f'<numPr><ilvl val="0"/><numId val="{number}"/></numPr>'


@pytest.mark.parametrize("prefixes", [("Q:", "A:"), ("Q%1.", "A%1."), ("Q", "A")])
def test_automatic_labels_may_come_from_a_style(turns, prefixes):
    body = [paragraph("Why?", settings='<pStyle val="Ask"/>'), paragraph("Rain.", settings=listed(2))] * 2
    assert (
        turns(document(*body, styles=STYLES, numbering=lists(*prefixes)))
        == [("Q", "Why?"), ("A", "Rain.")] * 2
    )


def test_bullets_and_numbers_are_no_labels(turns):
    body = [("Ana: Two things.", 1), ("Rain.", 2), ("What else would help?", 1), ("Ben: Sun.", 1)]
    data = document(*(paragraph(text, settings=listed(n)) for text, n in body), numbering=lists("%1.", "o"))
    assert turns(data) == [("Ana", "Two things. Rain."), ("Ben", "Sun.")]
