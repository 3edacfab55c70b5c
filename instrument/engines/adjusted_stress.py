"""A scorecard on top of the stress engine, which stays within that engine's bounds and above its floor."""

from dataclasses import replace

import numpy as np

from instrument.engines.measures import Floats
from instrument.engines.scorecard import Sheet
from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import StressRules
from instrument.scanner.hits import Scan
from instrument.scores import levels_of
from instrument.tally import Tally, scanned_markers


def adjusted(scan: Scan, rubric: Rubric, tally: Tally, *, explain: bool) -> Tally:
    """`tally` is the stress engine's own."""
    assert rubric.stress is not None
    [(name, card)], sheet, own = rubric.scorecards.items(), Sheet(scan, rubric), tally.raw[:, 0]
    points = sheet.turns.rolled_up(sheet.points(name), card)
    raw = bounded(card.engine_share * own + points, floors(scan, rubric, own), rubric.stress)
    tally = replace(tally, raw=raw[:, None])
    if not explain or tally.details is None:
        return tally
    levels = levels_of(raw, rubric.indicators[name].cuts_for(scan.layout.units))
    details = [
        {name: {**found[name], "label": rubric.levels[level], "before_scorecard": int(before)}}
        for found, level, before in zip(tally.details, levels, own, strict=True)
    ]
    return replace(tally, details=details, other_evidence=[*tally.other_evidence, *sheet.evidence()])


def bounded(points: Floats, least: Floats, rules: StressRules) -> Floats:
    return np.clip(np.floor(points.round(9) + 0.5), least, rules.bounds.total)


def floors(scan: Scan, rubric: Rubric, own: Floats) -> Floats:
    """The least that each unit may score: grave wording that reached the floor stays there."""
    rules = rubric.stress
    if rules is None or rules.floor is None:
        return np.zeros(len(own))
    grave = {category for frame in rules.semantic_frames if frame.guards_floor for category in frame.points}
    is_grave = np.array(
        [
            m is not None and (m.category in grave or rules.is_safety(m))
            for m in scanned_markers(scan, rubric)
        ],
        dtype=bool,
    )
    hits = scan.hits.take(is_grave[scan.hits.marker] & (scan.hits.skipped == 0))
    guarded = np.isin(np.arange(len(own)), scan.unit_at(hits.start)) & (own >= rules.floor.value)
    return np.where(guarded, float(rules.floor.value), 0.0)
