"""Comparing scorers against the same codes."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from calibrant.api.reference import ReferenceOptions, ReferenceSource, read_reference, scorable
from calibrant.reports.folder import Folder, check_output, write_output
from calibration.agreement.subgroups import subgroup_labels
from calibration.agreement.verdict import DEFAULT_MARKS, PassMarks
from calibration.compare.result import BAG_OF_WORDS, WORD_COUNT, Compared, ScorerComparison
from calibration.compare.run import Comparer
from calibration.compare.sources import Opened, Source, opened, values_of
from coders.reference.names import squashed
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.prose import Caution, counted, listed
from instrument.results import Progress, no_progress
from instrument.rubric import Rubric, load_rubric

__all__ = ["ScorerComparison", "compare_scorers"]


@recording_inputs()
def compare_scorers(
    reference: ReferenceSource,
    scorers: Mapping[str, Source | list[Source]],
    *,
    by: Sequence[str] = (),
    pass_marks: PassMarks = DEFAULT_MARKS,
    seed: int = 0,
    out: Folder = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> ScorerComparison:
    """Judge several scorers on the same units and folds, beside word count and a trained bag of words.

    Args:
        reference: The codes, with `options` as for `read_reference`.
        scorers: By name: a rubric, a dictionary file, a table of scores, or a function that takes the units'
            texts and returns their scores. A list holds repeats of one scorer, whose mean is judged.
        by: Columns of the codes that name subgroups.
        out: A folder for the reports, `comparison.json` and the tables.
    """
    if (
        not scorers
        or {"", WORD_COUNT, BAG_OF_WORDS} & scorers.keys()
        or [] in [s for s in scorers.values() if isinstance(s, list)]
    ):
        raise InputError("Give each scorer a name of its own and a source, as in --scorer ours=dialogue.")
    check_output(ScorerComparison, out, force=force)
    sources = {name: [*map(opened, own if isinstance(own, list) else [own])] for name, own in scorers.items()}
    every = [source for own in sources.values() for source in own]
    rubric = _naming_every_indicator(every)
    whole = scorable(read_reference(reference, rubric=rubric, text="optional", **options), rubric)
    codes = whole.share(sealed=False)
    runs = {name: [values_of(name, source, codes, rubric) for source in own] for name, own in sources.items()}
    comparer = Comparer(
        codes, runs, subgroup_labels(codes, [by] if isinstance(by, str) else by), pass_marks, seed
    )
    scored = {name for own in runs.values() for name in set.intersection(*(set(run.raw) for run in own))}
    names, found = (
        [name for name in codes.indicators if name in scored and len(codes.of(name))],
        dict[str, Compared](),
    )
    if not names:
        raise InputError("No indicator has both scores and codes outside the sealed share.")
    for name in names:
        progress("Comparing", len(found), len(names))
        found[name] = comparer.compare(name)
    warnings = [*codes.warnings, *(text for source in every for text in source.warnings)]
    for name, own in found.items():
        if lacking := [f"{scorer} lacks {count:,}" for scorer, count in own.lacking.items() if count]:
            warnings.append(
                Caution(
                    "lacking", f"Units of {name} that a scorer lacks are left out for all: {listed(lacking)}."
                )
            )
    if seen := [name for name, own in runs.items() if any(run.seen for run in own)]:
        warnings.append(
            Caution("seen", f"Fitted on some of these texts, so its figures read too high: {listed(seen)}.")
        )
    if whole.sealed.any():
        warnings.append(
            Caution("sealed", f"The sealed share ({counted(int(whole.sealed.sum()), 'unit')}) is left out.")
        )
    if codes.coded_by == "model":
        warnings.append(
            Caution("model", "The codes are model-labelled, and no evidence of how people would code.")
        )
    described = {key: value for key, value in codes.to_dict().items() if key in _DESCRIBED}
    titles = {name: own[0].title + f", {len(own)} repeats" * (len(own) > 1) for name, own in sources.items()}
    result = ScorerComparison(titles, found, described, pass_marks, seed, tuple(dict.fromkeys(warnings)))
    write_output(result, out, force=force)
    return result


_DESCRIBED = ("digest", "coded_by", "codebook_version", "units", "groups", "coders", "weighted", "read_with")


def _naming_every_indicator(sources: Sequence[Opened]) -> Rubric:
    """For reading the codes, on five levels, under the names that any of the rubrics has."""
    rubrics = [source.what for source in sources if isinstance(source.what, Rubric)]
    base = load_rubric("dialogue@1.0.0")
    blank = next(iter(base.indicators.values())).model_copy(update={"markers": (), "pairs": ()})
    names = {squashed(name): name for rubric in (*rubrics[::-1], base) for name in rubric.indicators}
    return base.revised(indicators=dict.fromkeys(names.values(), blank))
