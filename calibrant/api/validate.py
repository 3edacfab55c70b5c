"""Scores against self-report."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Unpack

from calibrant.reports.folder import check_output, write_output
from calibration.self_report.answers import read_answers
from calibration.self_report.measures import check_ranges, read_key, scales_of
from calibration.self_report.plan import check_settings, plan_of
from calibration.self_report.result import Settings, Validation
from calibration.self_report.run import measure_names, validation_of
from coders.reference.log import Log
from coders.reference.options import MissingCodes
from instrument.conversation import Conversation
from instrument.files.inputs import recording_inputs
from instrument.files.tables import TableSource
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.scoring import score_conversations
from instrument.texts import ReadingLog, TextSource, read_texts
from instrument.texts.options import Pairs, TextOptions

__all__ = ["Validation", "validate"]


@recording_inputs()
def validate(
    texts: "TextSource",
    *,
    self_report: "TableSource | Sequence[str | Path]",
    key: "TableSource | None" = None,
    rubric: RubricSource = "dialogue",
    convergent: Pairs | None = None,
    discriminant: Pairs | None = None,
    baseline: Pairs | None = None,
    reliability: Pairs | None = None,
    min_answered: float = 0.75,
    min_convergent: float = 0.3,
    max_discriminant: float = 0.2,
    missing: MissingCodes | None = None,
    label: Pairs | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Validation:
    """Correlate a rubric's scores with what the same people said of themselves. No cut point moves.

    Args:
        texts: Transcripts or texts, as `score` takes them.
        self_report: Questionnaires in long or wide form: a file, several, or a DataFrame.
        key: A table of `scale`, `item`, `reverse`, `min` and `max`, to build scales from items.
        rubric: A built-in name, `name@version`, a rubric file or a loaded rubric.
        convergent: Pairs that should go together, as "curiosity=interest", or inversely: "contempt=-warmth".
        discriminant: Pairs that should not, as "curiosity=tiredness".
        baseline: The earlier measure for a later one, as {"trust_after": "trust_before"}.
            Names that differ only in `pre` and `post` are paired without it.
        reliability: Known reliabilities of measures or indicators, as {"interest": 0.85}.
        min_answered: The share of a scale's items that a respondent must have answered.
        min_convergent: The correlation that a convergent pair should reach.
        max_discriminant: The correlation that a discriminant pair must be shown to stay within.
        missing: Codes that mean no answer, such as [99].
        label: The number that an answer in words stands for, as {"Agree": 4}.
        seed: Seeds the folds of the calibration curves.
        out: A folder for `report.html`, `validation.json` and the tables, and in `public/` the first two
            without names.
        force: Replace those files if they exist.
        progress: Called with the task, the steps done and the steps in all.
        **options: How to read the texts, as for `score`. `column` also says what a column of the
            self-report holds, as {"speaker": "Name"}.

    Raises:
        InputError: A file cannot be read, a participant is duplicated, or nobody can be joined.
    """
    settings = Settings(min_answered, min_convergent, max_discriminant, seed)
    check_settings(settings)
    loaded, log = load_rubric(rubric), Log()
    check_output(Validation, out, force=force)
    answers = read_answers(
        self_report, loaded, log, column=options.get("column"), missing=missing, label=label
    )
    scales = {} if key is None else scales_of(read_key(key), answers.by_measure, answers.times)
    check_ranges(answers, scales, log)
    log.stop_on_problems()
    plan = plan_of(
        loaded.indicators,
        measure_names(answers, scales),
        convergent=convergent,
        discriminant=discriminant,
        baseline=baseline,
        reliability=reliability,
    )
    reading = ReadingLog(matched_columns=answers.columns)
    conversations = read_texts(texts, log=reading, **options)
    scores = score_conversations(_counted(conversations, progress), loaded)
    log.warnings += [*reading.warnings, *scores.warnings]
    result = validation_of(
        scores,
        loaded,
        answers,
        scales=scales,
        plan=plan,
        settings=settings,
        notices=reading.notices,
        log=log,
        progress=progress,
    )
    write_output(result, out, force=force)
    return result


def _counted(conversations: Iterable[Conversation], progress: Progress) -> Iterator[Conversation]:
    for done, conversation in enumerate(conversations):
        progress("Scoring", done, None)
        yield conversation
