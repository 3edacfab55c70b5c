"""Reading coders' ratings."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias, Unpack

from coders.reference.addresses import without_addresses
from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions
from coders.reference.reading import TextNeed, read_codes
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.rubric import Rubric
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts.log import LOGGER

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReferenceOptions", "ReferenceSet", "ReferenceSource", "read_reference"]

ReferenceSource: TypeAlias = (
    "ReferenceSet | str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame"
)


def read_reference(
    reference: ReferenceSource,
    *,
    rubric: RubricSource = "dialogue",
    text: TextNeed = "optional",
    **options: Unpack[ReferenceOptions],
) -> ReferenceSet:
    """Read coders' ratings, in any layout, into a checked reference set.

    Every function that takes a `reference` reads it with this one, and takes the same options.

    Args:
        reference: A coded file, a folder or list of them, a frozen set or its study, or a DataFrame.
            A `ReferenceSet` is returned as it is.
        rubric: The rubric whose indicators, levels and level names the codes refer to.
        text: "required" refuses codes that cannot be scored against: those without text, and
            those of indicators that the rubric lacks.
        transcripts: What was coded, unless the file has a `text` column.
        groups: A table that puts several conversations in one group.
        aliases: This, `leave_out`, `pseudonyms`, `transcript_format` and `skip_bad` say how to read the
            transcripts, as for `score`.
        scale: The codes' range, as "1..7" or (1, 7), of which the first maps to the lowest level; or
            "nominal"; or one for each indicator, as {"warmth": "1..7", "act": "nominal"}.
        continuous: Allow fractions among the codes.
        map: The rubric's indicator for one of the file's, as {"openness": "receptiveness"}. With
            {"act:Probing": "curiosity"}, one category of a nominal code becomes yes and the others no.
        missing: Codes that mean missing, such as [99], or ["curiosity=9"] for one indicator.
        column: What a column holds, as {"coder": "Initials"} or {"curiosity": "Q1_1"}.
        label: The code that a word stands for, as {"Often": 3}.
        repeats: A file of second ratings by the same coders.
        loops: For a Qualtrics loop, a table of each iteration and its unit.
        coders_in_rows: Each row is a coder, and each column a unit.
        anonymous_coders: Nobody knows who gave which rating.
        adjudicated: The "coders" whose codes were settled from the others'.
        independent: Those whose codes are their own, whatever their names or numbers suggest.
        coded_by: "people" or "model", which reports then repeat.

    Raises:
        InputError: With every problem found, each naming its file and cell.
    """
    if not isinstance(reference, ReferenceSet):
        codes = without_addresses(read_codes(reference, load_rubric(rubric), text=text, **options))
        for note in codes.notes:
            LOGGER.info(note)
        return codes
    if given := [name for name, value in options.items() if value is not None and not _is_unset(value)]:
        raise InputError(
            f"The reference set has been read already. Give {', '.join(given)} to read_reference."
        )
    loaded = load_rubric(rubric)
    if any(s.levels != len(loaded.levels) for s in reference.scales.values() if not (s.nominal or s.yes_no)):
        raise InputError(
            f"The reference set was read for other levels than {loaded.name} has. Read it with that rubric."
        )
    if text == "required" and reference.conversations is None:
        raise InputError("The reference set has no text to score. Read it with transcripts=.")
    if text == "required" and (
        unknown := [name for name in reference.indicators if name not in loaded.indicators]
    ):
        raise InputError(
            f"The rubric {loaded.name} has no indicator {unknown[0]!r}. Read the reference set with map=."
        )
    return reference


def _is_unset(value: object) -> bool:
    return isinstance(value, bool | dict | list | tuple) and not value


def scorable(codes: ReferenceSet, rubric: Rubric) -> ReferenceSet:
    """Without the indicators whose codes are categories, since a score can stand for only one of those."""
    advice = {
        theirs: f"The codes of {theirs} are categories ({listed(scale.labels, 12)}), and a score can stand "
        f'for only one. Say which, as in --map "{theirs}:{scale.labels[0]}={next(iter(rubric.indicators))}".'
        for theirs, scale in codes.scales.items()
        if scale.nominal
    }
    if len(advice) == len(codes.scales):
        raise InputError(advice.values())
    return replace(
        codes,
        codes=codes.codes[~codes.codes["indicator"].isin(list(advice))],
        scales={name: scale for name, scale in codes.scales.items() if name not in advice},
        warnings=(*codes.warnings, *(f"{name} is left out. {text}" for name, text in advice.items())),
    )
