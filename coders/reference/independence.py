"""Which codes are a coder's own. A mean or a resolution is made from the others', and would flatter them.

Numbers decide. A name only lowers what they have to show, since Max may be a maximum or a person.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coders.reference.log import Log
from coders.reference.names import CODER_WORDS, names_a_resolution, names_bookkeeping, squashed, words
from coders.reference.options import Settings
from coders.reference.rows import each
from instrument.names import loose
from instrument.prose import Caution, listed, quoted

Floats = NDArray[np.float64]
#: Among more, nobody keeps a column by hand, and only a name raises a doubt.
MOST_COMPARED = 12
#: A formula that holds on this many disputed units is no coincidence.
ENOUGH_TO_SHOW_A_FORMULA = 10
#: An equal would have been outvoted before each of the others was this often, 63 times in 64.
ENOUGH_TO_SHOW_A_RESOLUTION = 6
#: `coder3` beside `coder1` is given as an equal, so chance has to be out of the question.
ENOUGH_IN_A_SERIES = 15
#: How closely a column with a statistic's name must follow the others to be a person's.
LEAST_CORRELATION = 0.3
_NO_PERSON = re.compile(
    r"(?:gold|key|truth|tool|auto|llm|gpt|chatgpt|liwc|calibrant)(?![^\W\d_])", re.IGNORECASE
)


def independent_codes(codes: pd.DataFrame, settings: Settings, log: Log) -> pd.DataFrame:
    """Without what was worked out from other codes, and with resolutions marked as `adjudicated`."""
    names = list(dict.fromkeys(codes["coder"]))
    declared = {
        loose(one) for role, header in settings.columns if role == "coders" for one in header.split(",")
    }
    log.problems += [
        f'--adjudicated or --independent names "{name}", but the coders are {listed(names, 12)}.'
        for name in sorted((settings.adjudicated | settings.independent) - set(map(loose, names)))
    ]
    resolved = {
        name
        for name in names
        if loose(name) in settings.adjudicated
        or (names_a_resolution(name) and loose(name) not in settings.independent)
    }
    # Alone, a consensus is the only code that there is.
    is_own = ~(codes["coder"].isin(resolved) | codes["adjudicated"])
    is_resolved = codes["coder"].isin(resolved) & is_own.groupby(codes["indicator"]).transform("any")
    certain = {
        name
        for name in names
        if loose(name) in settings.independent
        or (loose(name) in declared and not names_bookkeeping(name) and name not in resolved)
    }
    kinds = dict(_kinds(codes[is_own & ~codes["declared_repeat"]], certain, log))
    is_resolved |= codes["coder"].isin([name for name, kind in kinds.items() if kind == "resolved"])
    if is_resolved.any():
        shown = listed(sorted(set(codes["coder"][is_resolved])))
        log.notes.append(f"The codes of {shown} were read as adjudicated, not as a coder's own.")
    is_summary = codes["coder"].isin([name for name, kind in kinds.items() if kind == "summary"])
    if is_summary.any():
        is_summary &= (is_own & ~is_summary).groupby([codes["indicator"], codes["unit"]]).transform("any")
        log.notes += [
            f'"{name}" was not counted as a coder. If it is one, give --independent {quoted(name)}.'
            for name in sorted(set(codes["coder"][is_summary]))
        ]
    codes = log.without(
        codes.assign(adjudicated=codes["adjudicated"] | is_resolved),
        is_summary,
        "it summarises other coders' codes",
    )
    if len(names) > 1 and (
        unlikely := sorted(n for n in names if _NO_PERSON.match(n) and n not in {*certain, *kinds, *resolved})
    ):
        log.warnings.append(
            Caution(
                "unlikely_coder",
                "Counted as an independent coder: {names}. If that is an answer key or a program, remove "
                "its codes, or the coders' agreement will be wrong.",
                names=unlikely,
            )
        )
    return codes


def with_second_files(codes: pd.DataFrame, settings: Settings, log: Log) -> pd.DataFrame:
    """Beside `ana`, a file or header `ana recheck` is hers too. A code that differs will be a duplicate."""
    guessed = {name: words(name) for name in sorted(set(codes["coder"][codes["coder_guessed"]]), key=len)}
    firsts = {
        name: own
        for name, own in guessed.items()
        if own - CODER_WORDS and not names_bookkeeping(name) and not names_a_resolution(name)
    }
    same = {
        name: first
        for name, own in guessed.items()
        for first, theirs in reversed(firsts.items())
        if theirs < own
        and loose(name) not in settings.independent
        and not names_bookkeeping(name)
        and first not in set(codes["written"])
    }
    log.notes += [f'"{name}" was read as the coder "{first}".' for name, first in same.items()]
    return codes.assign(coder=each(lambda name: same.get(name, name), codes["coder"])) if same else codes


def _kinds(codes: pd.DataFrame, certain: set[str], log: Log) -> Iterator[tuple[str, str]]:
    """Each column that is a `summary` of others, or `resolved` from them."""
    codes = codes.drop_duplicates(["indicator", "unit", "coder"])
    names = sorted(dict.fromkeys(codes["coder"]), key=names_bookkeeping)
    suspects = [name for name in names if len(names) <= MOST_COMPARED or names_bookkeeping(name)][
        : 3 * MOST_COMPARED
    ]
    if len(names) < 2 or not suspects:
        return
    # The members of a crowd share a few columns.
    crowd = ~codes["coder"].isin(suspects)
    seat = crowd.groupby([codes["indicator"], codes["unit"]]).cumsum()
    seated = codes.assign(column=codes["coder"].astype(object).mask(crowd, seat))[
        ~crowd | (seat <= MOST_COMPARED)
    ]
    table = seated.pivot(index=["indicator", "unit"], columns="column", values="code")
    people = [column for column in table if column not in suspects]
    for name in suspects:
        if (
            name not in certain
            and people
            and _is_summary(name, table[name].to_numpy(), table[people].to_numpy())
        ):
            yield name, "summary"
        else:
            people.append(name)
    outvoted = _outvoted(table[people])
    unmarked = {squashed(name) for name in set(codes["written"])} if len(people) > 1 else set()
    for name in (name for name in suspects if name in people and name not in certain):
        shared = table[people].notna()[table[name].notna()]
        peers = [peer for peer in people if peer != name and 4 * shared[peer].sum() >= len(shared)]
        least = outvoted[peers][table[name].notna()].sum().min() if len(peers) > 1 else 0
        enough = ENOUGH_TO_SHOW_A_RESOLUTION
        if any(_unnumbered(peer) == _unnumbered(name) for peer in peers):
            # An equal who is called in only where the others differ cannot be outvoted.
            chances = (_unanimous(table[people].drop(columns=name)) & table[name].notna()).sum()
            least, enough = min(least, chances), ENOUGH_IN_A_SERIES
        sides_with_others = not outvoted[name].any() and least >= enough
        if sides_with_others and (squashed(name) in unmarked or any(map(names_a_resolution, words(name)))):
            yield name, "resolved"
        elif sides_with_others or squashed(name) in unmarked:
            why = (
                "never differs from the other coders where they agree"
                if sides_with_others
                else "names no coder, though its neighbours do"
            )
            log.problems.append(
                f'{codes["place"][codes["coder"] == name].iloc[0]}: "{name}" {why}. If these codes were '
                f"settled from the others', give --adjudicated {quoted(name)}. If they are a coder's own, "
                f"give --independent {quoted(name)}."
            )


def _unnumbered(name: object) -> str:
    return re.sub(r"\d+|(?<![^\W_])[^\W_]$", "", str(name))


def _is_summary(name: str, own: Floats, others: Floats) -> bool:
    both = ~np.isnan(own) & ~np.isnan(others).all(axis=1)
    own, others, named = own[both], others[both], names_bookkeeping(name)
    is_short = len(squashed(name)) <= 3  # as initials are
    if not len(own):
        return named and not is_short
    with warnings.catch_warnings():
        # A single code has no spread, and a constant no correlation.
        warnings.simplefilter("ignore", RuntimeWarning)
        several = (~np.isnan(others)).sum(axis=1) > 1
        disputed = np.count_nonzero(np.nanmax(others, axis=1) > np.nanmin(others, axis=1))
        tolerance = 0.051 if (own % 1).any() else 0.0
        formulas = (
            _formulas(others[several], picking=named)
            if several.any() and (named or disputed >= ENOUGH_TO_SHOW_A_FORMULA)
            else ()
        )
        if any(np.allclose(own[several], result, rtol=0, atol=tolerance) for result in formulas):
            return True
        mean = np.nanmean(others, axis=1)
        # A week or a site stays the same from row to row, and so may correlate by chance.
        varies = 3 * np.count_nonzero(np.diff(own)) > np.count_nonzero(np.diff(mean))
        follows = varies and np.corrcoef(own, mean)[0, 1] >= LEAST_CORRELATION
    strays = np.count_nonzero((own < np.nanmin(others, axis=1)) | (own > np.nanmax(others, axis=1)))
    is_personal = (is_short or (follows and strays > 2)) and (
        not (own % 1).any() or bool(np.nanmax(others % 1))
    )
    return named and not is_personal


def _formulas(codes: Floats, *, picking: bool) -> Iterator[Floats]:
    """What a spreadsheet makes of each row. A person may match one that picks a code by chance."""
    spread = np.nanmax(codes, axis=1) - np.nanmin(codes, axis=1)
    yield from (
        np.nanmean(codes, axis=1),
        np.nansum(codes, axis=1),
        (~np.isnan(codes)).sum(axis=1),
        spread,
        spread > 0,
        spread == 0,
    )
    yield from (how(codes, axis=1, ddof=ddof) for how in (np.nanstd, np.nanvar) for ddof in (0, 1))
    yield from (how(codes, axis=1) for how in (np.nanmin, np.nanmedian, np.nanmax) if picking)
    for first, second in combinations(codes.T, 2):
        yield from (first - second, second - first, np.abs(first - second), first == second, first != second)


def _unanimous(table: pd.DataFrame) -> "pd.Series[bool]":
    return (table.count(axis=1) > 1) & (table.min(axis=1) == table.max(axis=1))


def _outvoted(table: pd.DataFrame) -> pd.DataFrame:
    """Where a coder differs from two or more others, who all agree."""
    others = {name: table.drop(columns=name) for name in table}
    return pd.DataFrame(
        {
            name: _unanimous(rest) & (table[name] - rest.min(axis=1)).abs().gt(0)
            for name, rest in others.items()
        }
    )
