"""Fitting after a researcher has reviewed the proposals."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from calibration.fit.scanned import ScannedUnits, wording_points
from calibration.fit.scorecard import ScorecardLearner, with_scorecard
from calibration.fit.settings import Accepted
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import RUN
from reliability.arrays import Floats


def reviewed_fits(
    learner_from: Callable[[Rubric], ScorecardLearner],
    scanned: ScannedUnits,
    accepted: Accepted,
    codes: Floats,
    weights: Sequence[Floats],
    *,
    seed: int,
) -> Iterator[Rubric]:
    """What was proposed, what was accepted, and then a fit for each fold. The first weights are of all units.

    A review cannot be repeated in a fold, and keeping only the accepted runs would bring in a list that was
    chosen on all the data. So a fold makes its own proposals, loses those that the researcher turned down,
    and keeps of those never shown the share that the researcher kept.
    """
    parent, name, learner = scanned.parent, scanned.indicator, learner_from(scanned.parent)
    yield (proposed := learner.fit(codes, weights[0]))

    shown = wording_points(parent, name).keys() ^ wording_points(proposed, name).keys()
    wanted = {RUN + run.row for run in accepted.phrases} | accepted.retirements
    start = with_scorecard(parent, name)
    card, markers = start.scorecards[name], start.indicators[name].markers
    by_hand = {run.row: 0.0 for run in sorted(accepted.phrases) if RUN + run.row not in shown}
    start = start.with_indicator(
        name,
        markers=[marker for marker in markers if marker.name not in wanted - shown],
        scorecard=card.model_copy(update={"runs": by_hand | card.runs}),
    )
    fitted = learner_from(start).fit(codes, weights[0], wanted.__contains__)
    kept = [marker for marker in fitted.indicators[name].markers if marker.name not in wanted]
    yield scanned.first_in_order([fitted.with_indicator(name, markers=kept), fitted])

    share = len(wanted & shown) / len(shown) if shown else 1.0

    def allows(change: str) -> bool:
        return change in wanted or (change not in shown and Random(f"{seed} {change}").random() < share)

    for weight in weights[1:]:
        yield learner.fit(codes, weight, allows)
