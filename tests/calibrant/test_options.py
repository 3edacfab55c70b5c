"""Commands share their reading options, and none takes a second value for a single one."""

import importlib
import inspect

import pandas as pd
import pytest
import typer

import calibrant
from calibrant.api.reference import ReferenceOptions
from calibrant.commands.main import build_app
from calibrant.commands.options import OptionSet
from instrument.texts.options import TextOptions

READING = {"--groups", "--alias", "--leave-out", "--transcript-format", "--skip-bad", "--pseudonyms"}


def commands(command=None, words=()):
    command = command or typer.main.get_command(build_app([]))
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def test_every_command_that_reads_texts_has_the_reading_options():
    taken = {
        name: READING & {flag for p in command.params for flag in p.opts} for name, command in commands()
    }
    everything = ["score", "evidence", "reliability", "calibrate", "validate", "retest", "cohort"]
    assert {name: flags for name, flags in taken.items() if flags} == {
        **dict.fromkeys(
            [*everything, "compare", "bundle", "session", "rubric diff", "rubric verify"], READING
        ),
        **dict.fromkeys(["study sample", "study top-up", "study gold"], READING - {"--pseudonyms"}),
        "parse": READING - {"--groups", "--skip-bad"},
    }


def test_no_command_takes_two_values_for_one(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    single = [
        (name, option.opts[0])
        for name, command in commands()
        for option in command.params
        if option.param_type_name == "option" and not (option.multiple or option.is_flag)
    ]
    assert {("score", "--rubric"), ("calibrate", "--scores"), ("study resolve", "--by")} < set(single)
    for name, flag in single:
        done = cli(*name.split(), flag, "1", f"{flag}=2")
        assert (done.status, done.out, f"{flag} is given 2 times" in done.err) == (2, "", True), (name, flag)


def test_flags_and_repeatable_options_may_recur_and_a_value_is_no_option(cli):
    done = cli("score", "--json", "--json", "--text", "--text", "--alias", "a=b", "--alias", "c=d")
    assert done.status == 0, done.err


@pytest.mark.parametrize("command", ["reliability", "calibrate"])
def test_reading_options_reach_the_transcripts_behind_the_codes(cli, example, tmp_path, command):
    codes = pd.read_csv(example / "coded.csv").query("indicator == 'curiosity'")

    def figures(table, *options):
        table.to_csv(tmp_path / "codes.csv", index=False)
        given = ("--reference", tmp_path / "codes.csv", "--transcripts", example / "transcripts")
        curiosity = cli(command, *given, *options, "--json").json()["indicators"]["curiosity"]
        tool = curiosity.get("tool") or curiosity["adopted"]
        return tool["units"], pytest.approx(tool["statistics"]["spearman"]["estimate"])

    assert figures(codes.replace({"speaker": {"Marta": "Chair"}}), "--alias", "Marta=Chair") == figures(codes)


def test_a_diff_of_rubrics_leaves_a_speaker_out(cli, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: Fair point.\nBen: Why?\nCy: No.\n" * 2, encoding="utf-8")
    compared = ("rubric", "diff", "dialogue@1.0.0", "dialogue", tmp_path / "talk.txt", "--json")
    assert cli(*compared).json()["crosswalk"]["curiosity"]["units"] == 3
    assert cli(*compared, "--leave-out", "Cy").json()["crosswalk"]["curiosity"]["units"] == 2


FUNCTIONS = {
    **{name: name for name in ("calibrate", "reliability", "retest", "validate", "transcribe")},
    "cohort": "analyze_cohort",
    "evidence": "extract_evidence",
    "parse": "parse_transcript",
    "rubric new": "new_rubric",
    "rubric bump": "bump_rubric",
    "rubric diff": "diff_rubrics",
    "rubric publish": "publish_rubric",
    "rubric verify": "verify_release",
    "study plan": "plan_study",
    "study sample": "sample_study",
    "study gold": "add_gold",
    "study assign": "assign_coders",
    "study packets": "write_packets",
    "study import": "import_codes",
    "study qualify": "qualify_coder",
    "study drift": "coder_drift",
    "study adjudicate": "queue_disagreements",
    "study freeze": "freeze_study",
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_options_are_keywords_of_the_commands_function_with_the_same_defaults(name):
    taken = inspect.signature(getattr(calibrant, FUNCTIONS[name])).parameters
    module = importlib.import_module(f"calibrant.commands.{name.split()[0]}")
    command = getattr(
        module, {"import": "import_"}.get(name.split()[-1], name.partition(" ")[2] or "command")
    )
    defaults = {key: parameter.default for key, parameter in taken.items()} | vars(calibrant.PassMarks())
    if name == "study plan":
        taken = {**inspect.signature(calibrant.plan_budget).parameters, **taken}
        defaults = {key: parameter.default for key, parameter in taken.items()}
    reading = {**ReferenceOptions.__annotations__} if "options" in taken else {}
    reading |= TextOptions.__annotations__ if "reading" in taken else {}
    sets = [p.annotation.__metadata__[0] for p in inspect.signature(command).parameters.values()]
    options = {key: spec for each in sets if isinstance(each, OptionSet) for key, spec in each.items()}
    assert options and options.keys() <= {*defaults, *reading}
    stated = {key: spec[3] for key, spec in options.items() if len(spec) > 3}
    assert stated == {key: defaults[key] for key in stated}
