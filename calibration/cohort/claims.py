"""The sentence that a programme can print, and the moments quoted after it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from calibration.cohort.estimates import MOST_VALUES_PAIRED, Comparison, Distribution, Measured, Thirds
from calibration.cohort.result import Cohort, IndicatorSummary, Moment
from instrument.conversation import Conversation
from instrument.evidence import extract
from instrument.prose import counted
from instrument.rubric.model import Rubric
from instrument.units import THIRDS
from reliability.estimate import Estimate

SELF_SELECTION = (
    "Participants chose to take part, so this describes how they spoke and does not show that the "
    "programme caused a change."
)
#: Shorter sentences ("Fair point.") say little when quoted alone.
QUOTABLE_WORDS = 8
#: Some units have only a sentence that is quoted already.
CANDIDATES_PER_MOMENT = 3


def worded(cohort: Cohort) -> Cohort:
    """With its sentences, which rest on nothing but its other fields."""
    indicators = {}
    for name, summary in cohort.indicators.items():
        claim = _Claim(cohort, name, summary)
        overall = f"{claim.thirds(summary.thirds) if summary.thirds else claim.overall()} {SELF_SELECTION}"
        asked = (
            f"{claim.comparison(summary.comparisons[0].by)} {SELF_SELECTION}" if summary.comparisons else ""
        )
        indicators[name] = replace(summary, sentence=asked or overall, overall_sentence=overall)
    return replace(cohort, headline=next(iter(indicators.values())).sentence, indicators=indicators)


class _Claim:
    """Each sentence gives corrected figures where it can, and says which kind it gives."""

    def __init__(self, cohort: Cohort, indicator: str, summary: IndicatorSummary) -> None:
        self.cohort, self.summary, self.of_turns = cohort, summary, cohort.unit == "turn"
        self.noun = "speaker" if self.of_turns else cohort.unit
        self.wording = f"wording that signals {indicator.replace('_', ' ')}"
        self.behaviour = indicator.replace("_", " ")
        self.is_yes_no = cohort.correction is not None and indicator in cohort.correction.yes_no
        model = cohort.correction and cohort.correction.coded_by == "model"
        self.sample = "a model-labelled sample" if model else "a coded sample"

    def overall(self) -> str:
        overall = self.summary.overall
        share = overall.appeared
        figure = (
            f"{_share(share.best)}{' of their turns on average' * self.of_turns} ({_interval(share.best)})"
        )
        return (
            f"Across {counted(overall.units, self.noun)} in {self._groups(overall.groups)}, "
            f"{self._appeared(share)} in {figure}, with {overall.mean_words:,.0f} words each on average."
            f"{self._source([share], _share(share.tool), 'this indicator was')}"
        )

    def thirds(self, thirds: Thirds) -> str:
        opening, closing, change = thirds.opening, thirds.closing, thirds.change
        after, before = (
            t.appeared.best if change.is_corrected else t.appeared.tool for t in (closing, opening)
        )
        alone = f"{_share(closing.appeared.tool)} and {_share(opening.appeared.tool)}"
        again = f" ({thirds.pairs:,} times in all)" if thirds.pairs > thirds.participants else ""
        of = "of their turns in" if self.of_turns else "of"
        source = self._source([change, closing.appeared, opening.appeared], alone, "such thirds were")
        return (
            f"Across {self._groups(thirds.groups, thirds.conversations)} and "
            f"{counted(thirds.participants, 'participant')} who spoke in both the opening and the closing "
            f"third{again}, {self._appeared(change)} in {_share(after)} {of} closing thirds against "
            f"{_share(before)} {of} opening thirds ({_change(change.best)}).{source} They spoke "
            f"{closing.words / thirds.pairs:,.0f} words each in the closing third and "
            f"{opening.words / thirds.pairs:,.0f} in the opening third, on average; more talk alone makes a "
            "behaviour appear."
        )

    def comparison(self, by: str) -> str:
        """Of two sides, their difference. Of more, those differences that Holm's correction leaves."""
        sides, outcome = self.summary.subgroups[by], self.summary.outcome
        compared = [c for c in self.summary.comparisons if c.by == by]
        corrected = all(c.measured(outcome).is_corrected for c in compared)
        is_share = self.of_turns or (corrected and outcome == "appeared")

        def mean(side: Distribution) -> Estimate:
            both = side.measured(outcome)
            return both.best if corrected else both.tool if is_share else side.mean_raw

        def figure(name: str) -> str:
            shown = _share(mean(sides[name])) if is_share else f"{mean(sides[name]).estimate:z.2f}"
            return f"{shown} for {name} ({counted(sides[name].units, self.noun)})"

        def difference(c: Comparison) -> str:
            gap = (
                c.measured(outcome).best
                if corrected
                else c.appeared_difference.tool
                if is_share
                else c.raw_difference
            )
            g, p = (c.corrected_effect_size, c.corrected_p_holm) if corrected else (c.effect_size, c.p_holm)
            parts = [
                _change(gap)
                if is_share
                else f"a difference of {gap.estimate:+z.2f}, {_interval(gap, '{:+z.2f}', 1)}"
            ]
            parts += [f"Hedges' g = {g.estimate:z.2f}"] if g and g.estimate is not None else []
            return "; ".join(parts + ([] if p is None else ["p < 0.001" if p < 0.001 else f"p = {p:.3f}"]))

        ranked = sorted(sides, key=lambda name: mean(sides[name]).estimate or 0)
        if len(sides) == 2:
            (only,) = compared
            figures = f"{figure(only.first)} against {figure(only.second)}: {difference(only)}"
        else:
            few = len(sides) <= MOST_VALUES_PAIRED
            figures = (
                ", ".join(map(figure, ranked))
                if few
                else f"between {figure(ranked[0])} and {figure(ranked[-1])}"
            )
            p_values = [c.corrected_p_holm if corrected else c.p_holm for c in compared]
            clear = [c for c, p in zip(compared, p_values, strict=True) if p is not None and p < 0.05]
            figures += f". After Holm's correction, p is below 0.05 for {len(clear)} of "
            figures += f"{len(compared):,} differences"
            figures += "".join(
                f"; {c.first} minus {c.second} ({difference(c)})" for c in clear[:MOST_VALUES_PAIRED]
            )
        subject = self.behaviour if corrected else self.wording
        what = (
            f"the mean share of a speaker's turns with {subject}"
            if self.of_turns
            else f"the share with {subject}"
            if is_share
            else f"the mean {'level' if corrected else 'raw score'} of {subject}"
        )
        source = (
            f"corrected against {self.sample}"
            if corrected
            else "the tool's alone, and not corrected by coders"
        )
        groups = self._groups(self.cohort.groups, self.cohort.conversations)
        return f"Across {groups}, by {by}, {what} was {figures}. These figures are {source}."

    def _groups(self, groups: int, conversations: int = 0) -> str:
        inside = f" ({conversations:,} conversations)" if conversations > groups else ""
        return counted(groups, self.cohort.group_name) + inside

    def _appeared(self, share: Measured) -> str:
        """Levels are cut on rates, so wording can be present and yet fall short of the first."""
        if share.is_corrected and self.is_yes_no:
            return f"{self.behaviour} appeared"
        level = self.cohort.levels[self.cohort.at_least]
        named = f"level {level}" if level.isdecimal() else f"the level {level}"
        return f"{self.behaviour if share.is_corrected else self.wording} appeared, at {named} or above,"

    def _source(self, shares: Sequence[Measured], alone: str, uncoded: str) -> str:
        """The first of the `shares` decides. The last ones must lie between 0 and 1."""
        if not shares[0].is_corrected:
            return f" These shares are not corrected, since {uncoded} not coded." * bool(
                self.cohort.correction
            )
        inside = all(0 <= (share.best.estimate or 0) <= 1 for share in shares[-2:])
        stray = "" if inside else " Too little was coded to keep the correction within 0% to 100%."
        return f" Corrected against {self.sample}; the tool alone gives {alone}.{stray}"


def _share(share: Estimate) -> str:
    shown = f"{share.estimate:z.0%}"
    # "0%" would say never, and "100%" always.
    return (
        {"0%": "under 1%", "100%": "over 99%"}.get(shown, shown) if 0 < (share.estimate or 0) < 1 else shown
    )


def _change(change: Estimate) -> str:
    return f"a difference of {change.scaled(100).estimate:+z.0f} points, {_interval(change, '{:+z.0f}')}"


def _interval(figure: Estimate, form: str = "{:z.0f}%", factor: int = 100) -> str:
    limits = figure.scaled(factor).ci
    return f"95% interval {' to '.join(map(form.format, limits))}" if limits else str(figure.reason)


def moments(
    indicator: str,
    shown: pd.DataFrame,
    conversations: Sequence[Conversation],
    rubric: Rubric | None,
    count: int,
) -> tuple[Moment, ...]:
    """The strongest turn of each of the highest-scoring units in `shown`, from different conversations."""
    if not (rubric and conversations):
        return ()
    best = shown.sort_values("raw", ascending=False, kind="stable").drop_duplicates("session")
    candidates = best[["unit_id", "session", "segment"]].head(CANDIDATES_PER_MOMENT * count).fillna("")
    quoted: dict[str, Moment] = {}
    for unit_id, session, segment in candidates.itertuples(index=False):
        parts = [conversation for conversation in conversations if conversation.id == session]
        found = extract(parts, rubric, indicators=[indicator], segments=len(THIRDS) if segment else 1)
        hits = next((turn.hits for turn in found.clear_turns if turn.unit_id == unit_id), ())
        if fresh := [h for h in hits if h.text and h.weight > 0 and h.sentence not in quoted]:
            h = max(fresh, key=lambda h: (len(h.sentence.split()) >= QUOTABLE_WORDS, h.weight))
            quoted[h.sentence] = Moment(
                h.conversation, h.speaker, h.turn, h.time, h.marker, h.text, h.sentence
            )
        if len(quoted) == count:
            break
    return tuple(quoted.values())
