"""The `sh` and `python` blocks of each page run in order, beside a copy of the example study."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CALIBRANT_REGISTRY", raising=False)
    if "calibrant example example" not in "".join(code for _, code in blocks(page)):
        cli("example", "example")
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for words in filter(
            None, (shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines())
        ):
            assert words[0] in ("calibrant", "calibrate"), words
            done = cli(*(words[1:] if words[0] == "calibrant" else words))
            assert done.status == 0, f"{shlex.join(words)}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
