"""`calibrant rubric ...`."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import calibrant
from calibrant.commands import options
from calibrant.commands.options import ANY_RUBRIC, FORCE, REPUBLISH, Given, Json, OptionSet, argument, option
from calibrant.commands.terminal import Lines, finish, progress
from calibrant.exhibit import Confusion, Table
from instrument.files.errors import InputError
from instrument.prose import counted, quoted

if TYPE_CHECKING:
    from instrument.comparison import Change, RubricDiff
    from instrument.rubric.summaries import RubricDescription

RUNS_SHOWN = 12
PHRASES_SHOWN = 4
MOVES_SHOWN = 15
Registry = Annotated[
    Path | None,
    option("--registry DIR", "The folder of releases. [default: CALIBRANT_REGISTRY, else releases]"),
]
STATE_HELP = (
    "For the validation card: subjects, raters, background, sample_size, sampling, process, "
    "independence or relevance. Repeatable."
)
NEW = OptionSet(
    base=(str, "--from RUBRIC", "The rubric to start from.", "dialogue"),
    indicators=(list[str], "--indicator NAME", "An indicator of your own, not the copied ones. Repeatable."),
    out=(Path, "--out FILE", "[default: NAME.toml]"),
    **FORCE,
)
IMPORT = OptionSet(
    name=(str, "--name NAME", "For the rubric. [default: after the file]"),
    in_context=(bool, "--in-context", "Do not count words that are negated, quoted or reported."),
    out=(Path, "--out FILE", "[default: NAME.toml]"),
    **FORCE,
)
BUMP = OptionSet(
    part=(Literal["major", "minor", "patch"], "--part", "Which number rises.", "minor"),
    name=(str, "--name NAME", "Also give it this name."),
    out=(Path, "--out FILE", "Write here, not in place."),
    **FORCE,
)
VERIFY = OptionSet(
    reference=(list[Path], "--reference PATH", "The codes, to reproduce the fit."),
    **options.CODED_TEXTS.without("scale", "continuous", "map"),
)
PUBLISH = OptionSet(
    authors=(list[str], "--author NAME", '"Family, Given", or an organisation. Repeatable.'),
    title=(str, "--title TEXT", "For the citation."),
    licence=(str, "--licence --license SPDX", "Such as CC-BY-4.0."),
    statements=(list[str], "--state TOPIC=TEXT", STATE_HELP),
    **REPUBLISH,
    attach=(list[Path], "--attach DIR", "A folder that validate wrote. Repeatable."),
)


def list_(registry: Registry = None, as_json: Json = False) -> None:
    """List the built-in and the published rubrics."""
    listed = calibrant.list_rubrics(registry=registry)
    rows = (
        (r.signature, len(r.indicators), r.markers, r.parent or "", str(r.location or "built in"))
        for r in listed.rubrics
    )
    finish(listed, [Table("Rubric | Indicators | Markers | Parent | Where", rows)], as_json=as_json)


def show(
    rubric: Annotated[str, argument("[RUBRIC]", ANY_RUBRIC)] = "dialogue",
    indicator: Annotated[str | None, option("--indicator NAME", "Show only this one.")] = None,
    all_phrases: Annotated[bool, option("--all", "Show every phrase and word list.")] = False,
    as_json: Json = False,
) -> None:
    """Explain a rubric's indicators: definition, anchors, markers and limits."""
    if indicator is None and not Path(rubric).exists() and _names_an_indicator(rubric):
        rubric, indicator = "dialogue", rubric
    described = calibrant.describe_rubric(rubric, indicator=indicator)
    finish(described, _description(described, all_phrases=all_phrases), as_json=as_json)


def new(
    name: Annotated[str, argument("NAME", "Lower-case letters, digits and hyphens.")],
    settings: Annotated[Given, NEW],
    as_json: Json = False,
) -> None:
    """Start a rubric of your own."""
    made = calibrant.new_rubric(name, **settings)
    checking = f"  calibrant rubric check {quoted(made.location)}"
    finish(made, [f"Wrote the draft {made.location}. Edit it, then:", checking], as_json=as_json)


def import_(
    path: Annotated[Path, argument("FILE", "A .dic, .dicx or .yml file, or a table of words.")],
    settings: Annotated[Given, IMPORT],
    as_json: Json = False,
) -> None:
    """Make a rubric of a dictionary, such as LIWC's."""
    made = calibrant.import_dictionary(path, **settings)
    lines = [f"Wrote {made.location}, with {counted(len(made.indicators), 'indicator')}."]
    if made.left_out:
        lines += ["These entries cannot be honoured, and are left out:", *(f"  {e}" for e in made.left_out)]
    finish(made, lines, as_json=as_json)


def check(rubric: Annotated[str, argument("RUBRIC", ANY_RUBRIC)], as_json: Json = False) -> None:
    """Check a rubric's format, version and minimal pairs."""
    checked = calibrant.check_rubric(rubric)
    outcome = (
        f"{checked.rubric} is sound: {counted(checked.markers, 'marker')}, "
        f"{counted(checked.phrases, 'phrase')}, {counted(checked.pairs_in_order, 'minimal pair')} in order."
    )
    finish(checked, [outcome], as_json=as_json)


def bump(
    path: Annotated[Path, argument("FILE", "The rubric file that you edited.")],
    settings: Annotated[Given, BUMP],
    as_json: Json = False,
) -> None:
    """Give an edited rubric its next version."""
    made = calibrant.bump_rubric(path, **settings)
    finish(made, [f"{made.location} is now {made.signature}."], as_json=as_json)


def diff(
    old: Annotated[str, argument("OLD", ANY_RUBRIC)],
    new: Annotated[str, argument("NEW", "Likewise.")],
    texts: Annotated[list[Path] | None, argument("[TEXTS]...", "Show who in these changes level.")] = None,
    *,
    reading: options.Reading,
    as_json: Json = False,
) -> None:
    """Name what changed between two rubrics, and who changes level."""
    compared = calibrant.diff_rubrics(old, new, texts=texts or None, **reading)
    finish(compared, _differences(compared), as_json=as_json)


def publish(
    source: Annotated[Path, argument("SOURCE", "A folder that calibrate wrote, or a rubric file.")],
    settings: Annotated[Given, PUBLISH],
    registry: Registry = None,
    as_json: Json = False,
) -> None:
    """Write a release that others can cite and reproduce."""
    stated = settings.get("statements", ())
    if malformed := [item for item in stated if "=" not in item]:
        raise InputError(
            f'--state {item}: write it as TOPIC=TEXT, such as raters="Two fellows".' for item in malformed
        )
    settings["statements"] = dict(item.split("=", 1) for item in stated)
    release = calibrant.publish_rubric(source, registry=registry, **{"authors": (), **settings})
    lines = [
        f"{release.rubric} is published in {release.folder}: {', '.join(release.files)}.",
        f"Read {release.folder / 'README.md'}, its validation card, before you share it.",
    ]
    finish(release, lines, as_json=as_json)


def verify(
    release: Annotated[str, argument("RELEASE", "A release's folder, or name@version.")],
    settings: Annotated[Given, VERIFY],
    registry: Registry = None,
    as_json: Json = False,
) -> None:
    """Check a release's digests and, given the data, reproduce its fit."""
    with progress() as report:
        verified = calibrant.verify_release(release, registry=registry, progress=report, **settings)
    outcome = "The fit and its figures were reproduced."
    if verified.changed:
        outcome = "The scores and estimates were reproduced, apart from what the newer version changes."
    lines = [
        f"{verified.rubric}: all {len(verified.files)} files match their digests.",
        outcome if verified.reproduced else "Give --reference to reproduce the fit.",
    ]
    finish(verified, lines, as_json=as_json)


HELP = "Inspect, edit, compare and publish rubrics."
SUBCOMMANDS = (list_, show, new, import_, check, bump, diff, publish, verify)


def _names_an_indicator(word: str) -> bool:
    """One of the default rubric's, even if misspelt, so that the error lists them."""
    return "@" not in word and bool(get_close_matches(word, calibrant.load_rubric().indicators, cutoff=0.85))


def _description(described: "RubricDescription", *, all_phrases: bool) -> Lines:
    yield f"{described.rubric}\n{described.description}\n{described.credit}".strip()
    for name, indicator in described.indicators.items():
        yield f"\n{name}{' (lower is better)' if indicator['lower_is_better'] else ''}\n{'=' * len(name)}"
        yield f"{indicator['definition']}\n\nLevels (cuts {indicator['cuts_origin']})"
        starts = ["", *(f", from {cut:g}" for cut in indicator["cuts"])]
        levels = zip(described.levels, starts, indicator["anchors"], strict=True)
        yield from (
            f"  {level} {title}{start}: {anchor}" for level, (title, start, anchor) in enumerate(levels)
        )
        if indicator["turn_cuts"]:
            yield f"  Cuts for a single turn: {', '.join(f'{cut:g}' for cut in indicator['turn_cuts'])}"
        yield "\nMarkers"
        for rule in (*indicator["markers"], *indicator["signals"]):
            yield from _rule(rule, all_phrases=all_phrases)
        if indicator["scorecard"]:
            yield from _scorecard(indicator["scorecard"], all_phrases=all_phrases)
        pairs = [f"{_passage(pair['higher'])} > {_passage(pair['lower'])}" for pair in indicator["pairs"]]
        yield from _bullets("Must score higher > lower", pairs)
        yield from _bullets("Limits", indicator["limits"])
    if all_phrases:
        yield from _bullets(
            "Lists", [f"{{{name}}}: {'; '.join(words)}" for name, words in described.lists.items()]
        )
    yield from _bullets("Caveats", list(described.caveats))


def _rule(rule: dict[str, Any], *, all_phrases: bool) -> Lines:
    origin = rule.get("origin", "from turn structure")
    yield f"  {rule['weight']:+g} {rule['name']} ({origin}): {rule['note']}"
    wording = {key: rule.get(key, []) for key in ("phrases", "words", "not_words", "then", "unless")}
    wording["patterns"] = [pattern["regex"] for pattern in rule.get("patterns", [])]
    for key, phrases in wording.items():
        shown = phrases if all_phrases else phrases[:PHRASES_SHOWN]
        more = f"; and {len(phrases) - len(shown)} more (--all)" if len(shown) < len(phrases) else ""
        if shown:
            yield f"       {key}: {'; '.join(shown)}{more}"


def _scorecard(card: dict[str, Any], *, all_phrases: bool) -> Lines:
    clear = f"; a clear instance has {card['clear']:g}" if card["clear"] else ""
    yield f"\nScorecard ({card['origin']}): a turn starts from {card['base']:g} points{clear}"
    yield from (f"  {points:+g} {name} (a measure)" for name, points in card["measures"].items())
    runs = [f"{row} {points:+g}" for row, points in sorted(card["runs"].items(), key=lambda row: -row[1])]
    if (hidden := len(runs) - 2 * RUNS_SHOWN) > 0 and not all_phrases:
        runs[RUNS_SHOWN:-RUNS_SHOWN] = [f"{hidden:,} more (--all)"]
    if runs:
        yield f"  runs: {'; '.join(runs)}"


def _differences(compared: "RubricDiff") -> Lines:
    yield f"{compared.old} -> {compared.new}"
    yield "They give the same scores." if compared.same_scores else "Their scores are not interchangeable."
    for title, scoring in (("Can change scores", True), ("Cannot change scores", False)):
        yield from _bullets(title, [_change(c) for c in compared.changes if c.can_change_scores == scoring])
    for name, crosswalk in (compared.crosswalk or {}).items():
        moved = sorted(crosswalk.moved, key=lambda move: -abs(move.new_level - move.old_level))
        caption = f"{name}: {len(moved):,} of {counted(crosswalk.units, 'unit')} change level"
        header = ["Old level", *(f"New {level}" for level in range(len(crosswalk.counts[0])))]
        rows = ((level, *counts) for level, counts in enumerate(crosswalk.counts))
        yield Confusion(header, rows, caption) if moved else f"\n{caption}"
        for m in moved[:MOVES_SHOWN]:
            yield f"  {m.unit_id}: {m.old_level} -> {m.new_level} (raw {m.old_raw:.2f} -> {m.new_raw:.2f})"
        if len(moved) > MOVES_SHOWN:
            yield f"  and {len(moved) - MOVES_SHOWN:,} more; --json lists all"


def _bullets(title: str, items: list[str]) -> Lines:
    return ["", title, *(f"  - {item}" for item in items)] if items else []


def _passage(passage: str | list[str]) -> str:
    return " then ".join(f"“{turn}”" for turn in ([passage] if isinstance(passage, str) else passage))


def _change(change: "Change") -> str:
    old, new = (json.dumps(value, ensure_ascii=False) for value in (change.old, change.new))
    what = {"added": f"added {new}", "removed": f"removed {old}", "changed": f"{old} -> {new}"}
    return f"{change.place}: {what[change.change]}"
