"""Rubrics and their differences in the terminal."""

import json
from typing import TYPE_CHECKING, Any

from calibrant.commands.terminal import print_table, say
from instrument.prose import counted

if TYPE_CHECKING:
    from instrument.comparison import Crosswalk, RubricDiff
    from instrument.rubric.diff import Change
    from instrument.rubric.summaries import RubricDescription

PHRASES_SHOWN = 4
MOVES_SHOWN = 15


def print_description(described: "RubricDescription", *, all_phrases: bool) -> None:
    say(f"{described.rubric}\n{described.description}\n{described.credit}".strip())
    for name, indicator in described.indicators.items():
        say(f"\n{name}{' (lower is better)' if indicator['lower_is_better'] else ''}\n{'=' * len(name)}")
        say(f"{indicator['definition']}\n\nLevels (cuts {indicator['cuts_origin']})")
        starts = ["", *(f", from {cut:g}" for cut in indicator["cuts"])]
        for level, (label, start, anchor) in enumerate(
            zip(described.levels, starts, indicator["anchors"], strict=True)
        ):
            say(f"  {level} {label}{start}: {anchor}")
        say("\nMarkers")
        for rule in (*indicator["markers"], *indicator["signals"]):
            _print_rule(rule, all_phrases=all_phrases)
        _print_list(
            "Must score higher > lower",
            [f"{_passage(p['higher'])} > {_passage(p['lower'])}" for p in indicator["pairs"]],
        )
        _print_list("Limits", indicator["limits"])
    if all_phrases:
        _print_list(
            "Lists", [f"{{{name}}}: {'; '.join(entries)}" for name, entries in described.lists.items()]
        )
    _print_list("Caveats", list(described.caveats))


def print_diff(diff: "RubricDiff") -> None:
    say(f"{diff.old} -> {diff.new}")
    say("They give the same scores." if diff.same_scores else "Their scores are not interchangeable.")
    for title, scoring in (("Can change scores", True), ("Cannot change scores", False)):
        _print_list(
            title, [_change(change) for change in diff.changes if change.can_change_scores == scoring]
        )
    for name, crosswalk in (diff.crosswalk or {}).items():
        _print_crosswalk(name, crosswalk)


def _print_rule(rule: dict[str, Any], *, all_phrases: bool) -> None:
    say(f"  {rule['weight']:+g} {rule['name']} ({rule.get('origin', 'from turn structure')}): {rule['note']}")
    wording = {key: rule.get(key, []) for key in ("phrases", "then", "unless")}
    wording["patterns"] = [pattern["regex"] for pattern in rule.get("patterns", [])]
    for key, phrases in wording.items():
        shown = phrases if all_phrases else phrases[:PHRASES_SHOWN]
        more = f"; and {len(phrases) - len(shown)} more (--all)" if len(shown) < len(phrases) else ""
        if shown:
            say(f"       {key}: {'; '.join(shown)}{more}")


def _print_list(title: str, items: list[str]) -> None:
    if items:
        say("\n".join(["", title, *(f"  - {item}" for item in items)]))


def _passage(passage: str | list[str]) -> str:
    return " then ".join(f"“{turn}”" for turn in ([passage] if isinstance(passage, str) else passage))


def _change(change: "Change") -> str:
    old, new = (json.dumps(value, ensure_ascii=False) for value in (change.old, change.new))
    what = {"added": f"added {new}", "removed": f"removed {old}", "changed": f"{old} -> {new}"}
    return f"{change.place}: {what[change.change]}"


def _print_crosswalk(name: str, crosswalk: "Crosswalk") -> None:
    say(f"\n{name}: {len(crosswalk.moved):,} of {counted(crosswalk.units, 'unit')} change level")
    if not crosswalk.moved:
        return
    header = ["Old level", *(f"New {level}" for level in range(len(crosswalk.counts[0])))]
    print_table(header, ([level, *counts] for level, counts in enumerate(crosswalk.counts)))
    for move in sorted(crosswalk.moved, key=lambda m: -abs(m.new_level - m.old_level))[:MOVES_SHOWN]:
        say(
            f"  {move.unit_id}: {move.old_level} -> {move.new_level} (raw {move.old_raw:.2f} -> "
            f"{move.new_raw:.2f})"
        )
    if len(crosswalk.moved) > MOVES_SHOWN:
        say(f"  and {len(crosswalk.moved) - MOVES_SHOWN:,} more; --json lists all")
