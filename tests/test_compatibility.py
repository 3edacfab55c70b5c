"""What a release promised: its interface, and the files that it stored.

`interface.txt` holds the commands, functions and options, and the attributes that the manual shows. After
adding to them, record the additions with `python tests/test_compatibility.py`.
"""

import csv
import inspect
import json
import re
import shutil
import typing
from pathlib import Path

import pytest
import typer

import calibrant
from calibrant.commands.main import build_app

STORED = Path(__file__).resolve().parent.parent / "fixtures" / "stored"
RELEASE = STORED / "0.1.0"
INTERFACE = STORED / "interface.txt"
ATTRIBUTE = re.compile(r"\w+\.\w+")


def python_interface():
    for name in calibrant.__all__:
        member = getattr(calibrant, name)
        yield name
        if inspect.isclass(member):
            continue
        for position, argument in enumerate(inspect.signature(member).parameters.values()):
            if argument.kind == argument.VAR_KEYWORD:
                (options,) = typing.get_args(eval_annotation(argument.annotation, member))
                yield from (f"{name}({key}=)" for key in options.__annotations__)
                continue
            place = f"{position}: " if argument.kind != argument.KEYWORD_ONLY else ""
            plain = isinstance(argument.default, str | int | float) and argument.default is not False
            default = "" if argument.default is argument.empty else f"={argument.default!r}" if plain else "="
            yield f"{name}({place}{argument.name}{default})"


def has_attribute(line):
    kind, _, attribute = line.partition(".")
    kind = getattr(calibrant, kind)
    return hasattr(kind, attribute) or any(
        attribute in inspect.get_annotations(base) for base in kind.__mro__
    )


def eval_annotation(annotation, function):
    from calibrant.api.reference import ReferenceOptions

    names = function.__globals__ | {"ReferenceOptions": ReferenceOptions, "Unpack": typing.Unpack}
    return eval(annotation, names) if isinstance(annotation, str) else annotation


def command_interface(command, words="calibrant"):
    for parameter in command.params:
        yield from (f"{words} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_interface(inner, f"{words} {name}")


def interface():
    return {*python_interface(), *command_interface(typer.main.get_command(build_app([])))}


def pinned():
    return set(INTERFACE.read_text(encoding="utf-8").splitlines())


def keys(document, path=""):
    if isinstance(document, dict):
        return {
            found
            for key, value in document.items()
            for found in {f"{path}.{key}"} | keys(value, f"{path}.{key}")
        }
    return {found for item in document for found in keys(item, path)} if isinstance(document, list) else set()


@pytest.mark.parametrize("name", [name for name in calibrant.__all__ if name.islower()])
def test_what_a_public_function_returns_is_public(name):
    returned = inspect.signature(getattr(calibrant, name)).return_annotation
    (kind,) = typing.get_args(returned) or [returned]
    assert getattr(kind, "__name__", kind) in calibrant.__all__


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")
    monkeypatch.delenv("CALIBRANT_REGISTRY", raising=False)
    return tmp_path / "stored"


def test_nothing_has_left_the_interface():
    assert [
        line for line in pinned() - interface() if not (ATTRIBUTE.fullmatch(line) and has_attribute(line))
    ] == []


def test_all_of_the_interface_is_pinned():
    assert interface() - pinned() == set()


def test_a_stored_rubric_gives_its_stored_scores(cli, stored):
    with (stored / "scores.csv").open(encoding="utf-8-sig", newline="") as stream:
        before = list(csv.DictReader(stream))
    now = csv.DictReader(
        cli("score", "turns.csv", "--rubric", "rubric.toml", "--format", "csv").out.splitlines()
    )
    assert [{key: row[key] for key in before[0]} for row in now] == before


def test_stored_scores_open(stored):
    figures = [calibrant.analyze_cohort(name).to_frame() for name in ("scores.csv", "turns-scores.json")]
    assert figures[0].equals(figures[1])
    assert calibrant.analyze_cohort("scores.csv").participants == 24


def test_a_stored_study_opens_whole(cli, stored):
    frozen = json.loads((stored / "study/frozen/1/reference.json").read_text(encoding="utf-8"))
    assert calibrant.read_reference("study", rubric="rubric.toml").digest == frozen["digest"]
    assert len(calibrant.code_history("study").to_frame()) == 48
    assert cli("study", "status", "study").status == 0


def test_a_stored_study_is_still_frozen_and_takes_more_codes(stored):
    assert not calibrant.freeze_study("study", coded_by="model").is_new
    before = calibrant.code_history("study").codes
    first = before[0]
    Path("c.csv").write_text(
        f"unit_id,coder,gratitude\n{first.unit_id},{first.coder},{int(not first.code)}\n"
    )
    assert len(calibrant.import_codes("study", "c.csv").corrections) == 1
    assert calibrant.code_history("study").codes[1:48] == before[1:]


def test_a_stored_download_imports_whole(stored):
    calibrant.import_codes("open-study", "ana-batch-1.json")
    history = calibrant.code_history("open-study").codes
    assert [(row.unit_id, row.code, row.note, row.counts) for row in history] == [
        ("t1", None, "Unsure of this one", False),
        ("t2", None, "", True),
        ("t3", 2, "", True),
    ]


def test_a_stored_release_verifies_and_reproduces(stored):
    assert calibrant.verify_release("gratitude@1.1.0", reference="study").reproduced


@pytest.mark.parametrize("path", sorted((RELEASE / "json").glob("*.json")), ids=lambda path: path.stem)
def test_json_keeps_its_keys(cli, stored, path):
    recorded = json.loads(path.read_text(encoding="utf-8"))
    assert set(recorded["keys"]) - keys(cli(*recorded["command"], "--json").json()) == set()


if __name__ == "__main__":
    earlier = pinned() if INTERFACE.exists() else set()
    INTERFACE.write_text("".join(f"{line}\n" for line in sorted(earlier | interface())), encoding="utf-8")
