"""Whether a fit replaces what the rubric had."""

from typing import Literal

from calibration.agreement.verdict import FEWEST_GROUPS
from reliability.estimate import Estimate

Decision = Literal["refit", "kept"]


def decide(gain: Estimate, qwk: Estimate | None, *, groups: int) -> tuple[Decision, str]:
    """`gain` is the paired out-of-fold gain in QWK. Its point estimate alone would often adopt noise.

    `qwk` is the fit's own. A few stray hits put an old rubric just below 0, where even a constant gains.
    """
    if groups < FEWEST_GROUPS:
        return "kept", (
            f"Adopting a fit takes at least {FEWEST_GROUPS} groups, and there "
            f"{'is only one' if groups == 1 else f'are only {groups}'}."
        )
    if gain.ci is None:
        return "kept", f"The held-out gain in QWK cannot be judged: {gain.reason}."
    low, high = gain.ci
    # Two digits would show a limit of 0.003 as 0.00, and the decision would look arbitrary.
    digits = 2 if min(abs(low), abs(high)) >= 0.005 or low == high else 3
    shown = f"{gain.estimate:+z.{digits}f} [{low:+z.{digits}f}, {high:+z.{digits}f}]"
    if low > 0 and not (qwk and qwk.ci and qwk.ci[0] > 0):
        return "kept", (
            f"The held-out gain in QWK is {shown}, but the fit is not shown to beat chance: its own QWK is "
            f"{qwk}."
        )
    if low > 0:
        return "refit", f"The held-out gain in QWK is {shown}, and its whole interval lies above 0."
    if high < 0:
        return "kept", f"The fit did worse on held-out groups: QWK changed by {shown}."
    return "kept", f"The held-out gain in QWK is {shown}, and its interval does not lie above 0."
