"""Options that several commands share, so that they read alike everywhere.

A set of options is one parameter of a command, such as `reading: Reading`. The command gets a dict of those
that have a value, under the keywords that the public functions take.
"""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Option

from instrument.files.errors import InputError

if TYPE_CHECKING:
    from coders.reference.options import ReferenceOptions
    from instrument.texts.options import TextOptions


def option(usage: str, text: str, **limits: Any) -> Any:
    """`usage` is as the help shows it: `--seed N`."""
    *flags, metavar = usage.split() if " " in usage else (usage, None)
    return Option(*flags, metavar=metavar, help=text, **limits)


def argument(usage: str, text: str) -> Any:
    return Argument(metavar=usage, help=text)


Json = Annotated[bool, option("--json", "Print the result as one JSON document.")]
Force = Annotated[bool, option("--force", "Replace output that already exists.")]
Seed = Annotated[int, option("--seed N", "Seed for every random draw.", min=0)]
ANY_RUBRIC = "dialogue, stress, name@version, or a rubric file."
Rubric = Annotated[str, option("--rubric RUBRIC", ANY_RUBRIC)]
OutFile = Annotated[Path | None, option("--out FILE", "Write to this file. Its extension gives the format.")]
Segments = Annotated[
    int, option("--segments N", "3 takes opening, middle and closing thirds.", min=1, max=100)
]
#: As in `instrument.units`, which would bring NumPy into `--help`.
UnitKind = Literal["speaker", "turn"]
Unit = Annotated[UnitKind, option("--unit UNIT", "speaker, or turn for a unit for each turn.")]
Texts = Annotated[list[Path], argument("TEXTS...", "Transcripts, tables of texts, or folders.")]
Reference = Annotated[
    list[Path], option("--reference PATH", "Coded file, folder of them, or frozen set. Repeatable.")
]
Repeated = list[str] | None


class OptionSet(dict[str, tuple[Any, ...]]):
    """For each keyword, the option's type, usage and help, and its default if the help should show one."""

    def only(self, *keywords: str) -> "OptionSet":
        return OptionSet({keyword: self[keyword] for keyword in keywords})

    def without(self, *keywords: str) -> "OptionSet":
        return self.only(*(keyword for keyword in self if keyword not in keywords))


RUBRIC = OptionSet(rubric=(str, "--rubric RUBRIC", ANY_RUBRIC, "dialogue"))
FORCE = OptionSet(force=(bool, "--force", "Replace output that already exists."))
REPUBLISH = OptionSet(
    republish_words=(bool, "--republish-words", "An imported dictionary's licence allows this.")
)
SEAL = (float, "--seal SHARE", "Groups to seal as a test set. Default: a fifth, if that makes ten.")
FOLDER = OptionSet(out=(Path, "--out DIR", "Write the report and its tables to this folder."), **FORCE)
READING = OptionSet(
    groups=(Path, "--groups FILE", "A table of conversation and group_id, to put several together."),
    aliases=(list[str], "--alias OLD=NEW", "Rename a speaker, or join two names of one person. Repeatable."),
    leave_out=(list[str], "--leave-out NAME", "A speaker not to score, such as the facilitator. Repeatable."),
    pseudonyms=(bool, "--pseudonyms", "Call speakers P1, P2, ... Names inside the speech are not changed."),
    transcript_format=(str, "--transcript-format FORMAT", "Read files in this format, not one detected."),
    column=(list[str], "--column ROLE=HEADER", "What a column holds, such as speaker=Who. Repeatable."),
    skip_bad=(bool, "--skip-bad", "Leave out files that cannot be read, and list them."),
)
CODES = OptionSet(
    scale=(list[str], "--scale [NAME=]LO..HI", "The codes' range, or nominal. 1..-3 reverses. Repeatable."),
    continuous=(bool, "--continuous", "Allow fractions among the codes."),
    map=(list[str], "--map THEIRS=OURS", "Our name for an indicator, or for THEIRS:CATEGORY. Repeatable."),
    missing=(list[str], "--missing CODE", "Means missing; NAME=CODE for one variable only. Repeatable."),
    label=(list[str], "--label WORDS=CODE", "The code that a word stands for, as Often=3. Repeatable."),
    repeats=(Path, "--repeats PATH", "Second ratings by the same coders."),
    loops=(Path, "--loops FILE", "For a Qualtrics loop: a table of each iteration and its unit."),
    coders_in_rows=(bool, "--coders-in-rows", "Each row is a coder, and each column a unit."),
    anonymous_coders=(bool, "--anonymous-coders", "Nobody knows who gave which rating."),
    adjudicated=(list[str], "--adjudicated CODER", "These codes were settled from the others'. Repeatable."),
    independent=(list[str], "--independent CODER", "These codes are a coder's own. Repeatable."),
    coded_by=(str, "--coded-by WHO", "Who gave the codes: people or model."),
)
CODED_TEXTS = OptionSet(
    transcripts=(list[Path], "--transcripts PATH", "The transcripts or texts that were coded. Repeatable."),
    **CODES,
    **READING,
)
MARKS = OptionSet(
    min_alpha=(float, "--min-alpha X", "Pass mark for the coders' alpha.", 0.667),
    min_qwk=(float, "--min-qwk X", "Pass mark for the tool's QWK.", 0.7),
    max_degradation=(float, "--max-degradation X", "How far its QWK may fall below a second coder's.", 0.1),
    max_smd=(float, "--max-smd X", "Its largest standardised mean difference.", 0.15),
    max_subgroup_gap=(float, "--max-subgroup-gap X", "Its largest standardised gap for a subgroup.", 0.1),
    epsilon=(float, "--epsilon X", "Alt-test margin: 0.2 for experts, 0.1 for a crowd.", 0.15),
)
Reading = Annotated["TextOptions", READING]
CodedTexts = Annotated["ReferenceOptions", CODED_TEXTS]
#: What a command gets for a set that has no type of its own.
Given = dict[str, Any]


def with_sets_spelt_out(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with a parameter for each option."""
    sets: dict[str, OptionSet] = {}
    parameters = []
    for name, parameter in signature(command).parameters.items():
        members = getattr(parameter.annotation, "__metadata__", [None])[0]
        if not isinstance(members, OptionSet):
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
            continue
        sets[name] = members
        for keyword, (kind, usage, text, *stated) in members.items():
            default = stated[0] if stated else None
            annotation = cast(Any, Annotated)[kind if stated else kind | None, option(usage, text)]
            parameters.append(
                Parameter(keyword, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            )

    def run(**values: Any) -> None:
        if values.get("aliases"):
            values["aliases"] = _aliases(values["aliases"])
        for name, members in sets.items():
            values[name] = {key: value for key in members if (value := values.pop(key)) not in (None, [])}
        command(**values)

    run.__doc__, vars(run)["__signature__"] = command.__doc__, Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _aliases(given: list[str]) -> dict[str, str]:
    aliases: dict[str, str] = {}
    problems = []
    for alias in given:
        old, _, new = (part.strip() for part in alias.rpartition("="))
        if not old or not new:
            problems.append(f'--alias "{alias}" needs two names. Write it as --alias "OLD=NEW".')
        elif aliases.setdefault(old, new) != new:
            problems.append(f'--alias makes "{old}" both "{aliases[old]}" and "{new}". Give one.')
    if problems:
        raise InputError(problems)
    return aliases
