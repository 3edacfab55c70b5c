"""From coded turns to speakers: how often each shows the behaviour, by the coders and by the tool."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from calibration.agreement.coded import CodedIndicator
from instrument.results import UNEXPORTED
from reliability.arrays import Integers
from reliability.association import qwk
from reliability.averages import mean
from reliability.estimate import Estimate
from reliability.ranks import spearman
from reliability.resampling import Design, Interval

#: A rate from fewer coded turns says too little of a person.
FEWEST_TURNS = 5


@dataclass(frozen=True, eq=False)
class SpeakerAgreement:
    """Of the `speakers` with enough coded turns. A turn shows the behaviour at yes, or at level 1 or more.

    `concordance` is Lin's, which asks for equal values, and `difference` is the tool's rate less the coders'.
    Counts agree whenever speakers differ in how much they talk, so `turns_spearman` is what the number of
    turns achieves alone. `table` has a row for every speaker, with turns weighted back where they were
    sampled.
    """

    speakers: int
    groups: int
    too_few_turns: int
    rate_concordance: Estimate
    rate_spearman: Estimate
    rate_difference: Estimate
    count_spearman: Estimate
    turns_spearman: Estimate
    table: pd.DataFrame = field(metadata=UNEXPORTED)


def by_speaker(level: Integers, coded: CodedIndicator, interval: Interval) -> SpeakerAgreement:
    """A turn counts for the coders by the share of them who saw the behaviour in it."""
    codes = coded.levels
    shown = codes.with_values((codes.value >= 0.5).astype(float)).means
    turns = pd.DataFrame(coded.units)[["group_id", "conversation", "speaker"]].assign(
        coded_turns=1,
        turns=codes.weights,
        coders_count=codes.weights * shown,
        tool_count=codes.weights * (level > 0),
    )
    table = turns.fillna("").groupby(["conversation", "speaker", "group_id"], as_index=False).sum()
    table = table.assign(
        coders_rate=table.coders_count / table.turns, tool_rate=table.tool_count / table.turns
    )
    enough = table[table.coded_turns >= FEWEST_TURNS].round(10)
    design: Design = {"groups": enough.group_id.to_numpy(str), "interval": interval}
    return SpeakerAgreement(
        speakers=len(enough),
        groups=len(np.unique(enough.group_id)),
        too_few_turns=len(table) - len(enough),
        rate_concordance=qwk(enough.tool_rate, enough.coders_rate, **design),
        rate_spearman=spearman(enough.tool_rate, enough.coders_rate, **design),
        rate_difference=mean(enough.tool_rate - enough.coders_rate, **design),
        count_spearman=spearman(enough.tool_count, enough.coders_count, **design),
        turns_spearman=spearman(enough.turns, enough.coders_count, **design),
        table=table,
    )
