"""From a verdict to a decision: what may be reported, and what would help most."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calibration.agreement.between import CoderAgreement
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.coders import coder_profiles
from calibration.agreement.confusions import confused_codes
from calibration.agreement.tool import ToolAgreement
from calibration.agreement.top_up import advised_top_up, groups_to_meet
from calibration.agreement.verdict import MARGIN, PassMarks
from coders.reference.model import ReferenceSet
from instrument.prose import Caution, Note, counted
from instrument.rubric.verdicts import PASSED
from instrument.units import are_turns, unit_noun
from reliability.estimate import Estimate
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE

#: With fewer coded units than this, a fit of words learns little.
ENOUGH_TO_LEARN = 200


def with_interval(value: Estimate) -> str:
    """`0.71 (95% CI 0.62 to 0.78)`."""
    if value.estimate is None:
        return "not available"
    return f"{value.estimate:z.2f}" + (
        f" (95% CI {value.ci[0]:z.2f} to {value.ci[1]:z.2f})" if value.ci else ""
    )


@dataclass(frozen=True)
class Advice:
    """`stronger_fit` is the option that would learn more from these codes, if there is one."""

    coded: CodedIndicator
    between: CoderAgreement
    tool: ToolAgreement
    reference: ReferenceSet
    marks: PassMarks
    seen: bool
    held_out: bool = False
    stronger_fit: str | None = None

    def may_report(self) -> str:
        """A sentence for a paper, which claims no more than the verdict."""
        tool, name, measure = self.tool, self.coded.name.replace("_", " "), self.coded.measure
        sample = f"{counted(tool.units, unit_noun(self.coded.units))} in {counted(tool.groups, 'group')}"
        if tool.verdict == "coders too unreliable to judge":
            twice = counted(self.between.double_coded_units, unit_noun(self.coded.units))
            sample = f"{twice} in {counted(self.between.double_coded_groups, 'group')}"
            return (
                f"On {name}, coders agreed at α = {with_interval(self.between.alpha)} on {sample}: too "
                "little for their codes or the automatic scores to be validated."
            )
        coder, model = tool.statistics["coder_qwk"].estimate, self.coded.coded_by == "model"
        found = (
            f"Automatic scores for {name} agreed with {'model-labelled codes' if model else 'single coders'} "
            f"at {measure} = {with_interval(tool.statistics['qwk'])} on {sample}"
            + ", held out from the fit" * self.held_out
            + ", on which the rubric had been fitted" * self.seen
            + ("" if coder is None else f", where a second coder reached {coder:z.2f}")
        )
        return (
            found
            + {
                "met": ", and met every pass mark.",
                "provisionally met": "; every estimate met its pass mark, and the sample rules out a "
                f"clearly poor tool ({measure} below {self.marks.min_qwk - MARGIN:.2f}) but not a small "
                "shortfall.",
                "not met": "; they missed the pass marks, and cannot stand in for coders.",
                "inconclusive": "; that does not show that they can stand in for coders, so they are "
                "exploratory.",
            }[tool.verdict]
        )

    def next_steps(self) -> tuple[Note, ...]:
        """What would help most comes first. Never empty."""
        verdict = self.tool.verdict
        if verdict == "coders too unreliable to judge":
            return (*self._retraining(),)
        if verdict in PASSED:
            return (_USE, *self._more_coding())
        alpha, *own = self.tool.criteria
        coders_short = alpha.value.ci and alpha.limits.lead(alpha.value) < 0
        tool_short = any(c.value.estimate is not None and c.limits.lead(c.value) < 0 for c in own)
        # Better codes cannot close a gap to the second coder, who would gain as much.
        trails = any(c.name == "degradation" and c.outcome == "not met" for c in own)
        return (
            *self._obstacles(),
            *(self._fitting() if trails else ()),
            *(self._retraining() if coders_short else ()),
            *(self._more_coding() if verdict == "inconclusive" else ()),
            *(self._fitting() if tool_short and not trails else ()),
            *self._without_validation(),
        )

    def _obstacles(self) -> Iterator[Note]:
        """What bars a pass, whatever the figures."""
        if self.coded.coded_by == "model":
            yield Caution(
                "people",
                "Have two people code a sample, since a model's codes validate nothing: `calibrant study "
                "plan`.",
            )
        if self.seen:
            yield Caution("other_texts", "Judge this rubric on other texts: it was fitted on some of these.")
        if not self.between.double_coded_units:
            yield Caution(
                "second_coder",
                f"Have a second coder rate at least {min(self.tool.units, 60):,} of the same units, from as "
                "many groups as you can. Without one, nothing can pass.",
            )
        if self.tool.groups < FEWEST_GROUPS:
            yield Caution(
                "more_groups",
                f"Code at least {counted(FEWEST_GROUPS - self.tool.groups, 'more group')}: a pass takes "
                f"{FEWEST_GROUPS}, and seldom comes with fewer than 20.",
            )

    def _retraining(self) -> Iterator[Note]:
        repeats = self.reference.of(self.coded.name, "repeat")
        profiles = coder_profiles(self.coded, repeats, marks=self.marks, interval=JACKKNIFE)
        alpha = f"Alpha is {self.between.alpha.estimate:z.2f}, and must reach {self.marks.min_alpha:g}."
        worst = max((p for p in profiles if p.flags), key=lambda p: p.alpha_without or 0.0, default=None)
        if worst:
            yield Caution(
                "retrain",
                f"Retrain the coder {{names}}, who {', and '.join(worst.flags)}, and have them code again. "
                f"{alpha}",
                names=[worst.coder],
            )
        if self.coded.scale.yes_no:
            mending = "Sharpen the codebook's line between yes and no"
        elif pair := next(iter(confused_codes(self.coded)), None):
            mending = (
                f"Mend the anchors for codes {pair.low} and {pair.high}, which make {pair.share:.0%} of the "
                "coders' disagreements"
            )
        else:
            mending = "Sharpen the codebook"
        yield Caution(
            "anchors",
            f"{mending}, and code again: `calibrant reliability --out DIR` lists the units that divide the "
            "coders." + f" {alpha}" * (not worst),
        )

    def _more_coding(self) -> Iterator[Note]:
        criteria, groups, provisional = self.tool.criteria, self.tool.groups, self.tool.verdict in PASSED
        if self.tool.verdict == "met" or groups < FEWEST_GROUPS or not all(c.value.ci for c in criteria):
            return
        if self.seen or self.coded.coded_by == "model":
            return
        if not (advised := advised_top_up(criteria, groups, provisional=provisional)):
            return
        (more, chance), spoken = advised, self.coded.units[0].conversation is not None
        alike = spoken and len({unit.conversation for unit in self.coded.units}) == groups
        units = counted(round(self.tool.units * more / groups), unit_noun(self.coded.units))
        firm, left = groups_to_meet(criteria, groups), self.reference.uncoded_conversations
        aim = '"met"' if provisional else '"provisionally met" or better'
        text = (
            f"Code about {counted(more, 'more conversation' if alike else 'more group')} ({units}), once, "
            f"for a chance of about {_chance(chance)} of {aim}: "
            f"`calibrant study {'top-up' if self.reference.frozen_path else 'sample'}`."
        )
        if firm and firm <= 10 * groups and not provisional:
            text += f' A firm "met" would take about {firm:,} in all.'
        if alike and left < more and self.reference.conversations:
            text += f" The transcripts hold {f'only {left:,}' if left else 'none'} that nobody coded."
            if not are_turns(self.coded.units):
                turns = sum(len(conversation.texts) for conversation in self.reference.conversations)
                text += f" If there are no others, code some of these {turns:,} turns: add `--unit turn`."
        yield Caution("code_more", text, groups=more, chance=chance)

    def _fitting(self) -> Iterator[Note]:
        if not self.stronger_fit:
            return
        units = self.tool.units
        yield Caution(
            "stronger_fit",
            "Try a stronger fit, which learns words from your "
            f"{counted(units, unit_noun(self.coded.units))}, where cuts cannot change how they rank: "
            f"`calibrate {self.stronger_fit}`."
            + f" From under {ENOUGH_TO_LEARN} it may learn little; coding turns gives more."
            * (units < ENOUGH_TO_LEARN),
        )

    def _without_validation(self) -> Iterator[Note]:
        """Two ways to a defensible figure that need no pass."""
        r, alpha = self.tool.statistics["pearson"].estimate or 0.0, self.between.alpha.estimate
        narrower = 1 - math.sqrt(max(0.0, 1 - max(r, 0.0) ** 2))
        coders = float(np.median(self.coded.codes.counts))
        correction = Caution(
            "correct",
            "Compare groups only with the coded sample's correction, which is valid even for a weak tool: "
            f"`calibrant cohort --reference CODES`. At r = {r:z.2f}, the tool narrows the coded sample's "
            f"intervals by up to {narrower:.0%}.",
        )
        text = "Use the coders' own codes for the units that they coded."
        if alpha is not None and alpha > 0 and coders > 1:
            text += (
                f" The mean of {coders:g} has a reliability of about "
                f"{coders * alpha / (1 + (coders - 1) * alpha):.2f}."
            )
        own = Caution("own_codes", text)
        uncoded = self.reference.uncoded_conversations or self.reference.text_without_codes
        yield from (correction, own) if uncoded or are_turns(self.coded.units) else (own, correction)


_USE = Caution(
    "use",
    "Use the scores for texts like these, and cite the rubric's signature. To check them against self-report "
    "and across transcripts: `calibrant validate`, `calibrant retest`.",
)


def _chance(share: float) -> str:
    """No finer than it is known."""
    return f"{min(max(round(share * 20), 1), 19) * 5}%"
