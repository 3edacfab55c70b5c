"""From hits to the stress number."""

import numpy as np

from instrument.rubric.model import Rubric
from instrument.scanner.hits import Hits, Scan
from instrument.stress.details import Explainer
from instrument.stress.markers import MarkerTable
from instrument.stress.sums import add_up
from instrument.tally import Tally


def combine(scan: Scan, rubric: Rubric, *, explain: bool = False) -> Tally:
    """The rubric may differ from the scanned one in weights, and may lack some of its markers.

    All the turns of a unit score as one text. Confidence is a label in the details, so its number is NaN.
    """
    assert rubric.stress is not None
    table = MarkerTable.of(scan, rubric, rubric.stress)
    hits = _without_lone_modifiers(scan, table)
    sums = add_up(scan, hits, table, rubric.stress)
    raw = sums.raw.astype(float)[:, None]
    confidence = np.full_like(raw, np.nan)
    if not explain:
        return Tally(raw, confidence, table.rules, hits)
    explainer = Explainer(scan, rubric, table, sums)
    return Tally(raw, confidence, table.rules, hits, explainer.details(hits), explainer.emphasis_evidence())


def _without_lone_modifiers(scan: Scan, table: MarkerTable) -> Hits:
    """The hits of the rubric's markers. A modifier with nothing to modify is no evidence at all."""
    hits = scan.hits.take((table.is_scored | table.is_safety)[scan.hits.marker])
    unit, modifies = scan.unit_at(hits.start), table.is_modifier[hits.marker]
    strained = unit[(hits.skipped == 0) & table.is_positive[hits.marker] & ~modifies]
    return hits.take(~modifies | np.isin(unit, strained))
