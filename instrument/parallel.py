"""Scoring a stream of conversations batch by batch, in this process or through joblib."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.rubric.model import Rubric
from instrument.scores import Scores
from instrument.scoring import batches, score_batch

BATCHES_IN_FLIGHT_PER_JOB = 4


def score_batches(
    conversations: Iterable[Conversation], rubric: Rubric, *, segments: int, evidence: bool, jobs: int
) -> Iterator[Scores]:
    """Batches are the same for any number of jobs, and so is the output."""
    if segments < 1 or jobs < 1:
        raise InputError(f"segments is {segments} and jobs is {jobs}. Give 1 or more for each.")
    work, waiting = (
        partial(score_batch, rubric=rubric, segments=segments, evidence=evidence),
        batches(conversations),
    )
    if jobs == 1:
        yield from map(work, waiting)
        return
    from joblib import Parallel, delayed

    with Parallel(n_jobs=jobs) as parallel:
        # Joblib would read ahead without limit, and in another thread.
        while window := list(islice(waiting, jobs * BATCHES_IN_FLIGHT_PER_JOB)):
            yield from parallel(map(delayed(work), window))
