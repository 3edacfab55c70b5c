"""Starting a study: draw the sample, and write the folder in one step."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coders.reference.names import words
from coders.study import store
from coders.study.codebook import Codebook, unknown_indicators
from coders.study.model import Design, Drawn, Stratum, Text
from coders.study.passages import passages_of
from coders.study.records import append_records, digest_of, document_text, records_text
from coders.study.sampling import draw_sample, effective_size, highest_scores, likely_among, read_strata
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.output import write_folder
from instrument.files.tables import TableSource
from instrument.prose import listed
from instrument.results import Frame, Result, frame
from instrument.rubric import Rubric, rubric_text
from instrument.texts import ReadingLog
from instrument.transcripts.speakers import is_facilitator

FEWEST_SEALED_GROUPS = 5
_GITIGNORE = f"{store.LOCK}\n.calibrant-*\n{store.PACKETS}/\n"


@dataclass(frozen=True)
class SampleOptions:
    conversations: int | None
    seed: int
    seal: float
    segments: int
    indicators: Sequence[str]
    strata: "TableSource | None"
    by: Sequence[str]
    enrich: Sequence[str]
    oversample: float
    groups: Mapping[str, str]
    known_as: dict[str, str]


@dataclass(frozen=True)
class Sample(Result):
    rubric: str
    codebook: str
    seed: int
    population: int
    units: int
    groups: int
    sealed_groups: int
    effective_size: float
    strata: tuple[Stratum, ...]
    conversations: tuple[Drawn, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.conversations)


def check_new_study(path: Path, rubric: Rubric, options: SampleOptions) -> None:
    """Everything that can be checked before the transcripts are read."""
    if problems := list(_problems(path, rubric, options)):
        raise InputError(problems)


def start_study(
    path: Path,
    population: Sequence[Conversation],
    rubric: Rubric,
    options: SampleOptions,
    log: ReadingLog,
) -> Sample:
    eligible = {name: text for name, text in Text.all_of(population).items() if text.has_units}
    size = len(eligible) if options.conversations is None else options.conversations
    if not 0 < size <= len(eligible):
        raise InputError(
            f"{size:,} conversations were asked for, but {len(eligible):,} with someone to rate were found. "
            "Ask for fewer, or add transcripts."
        )
    if options.segments > 1 and any(conversation.is_text for conversation in eligible.values()):
        raise InputError(
            "Texts that stand alone have no segments. Leave out --segments, or give transcripts."
        )
    strata, by = (
        (None, ()) if options.strata is None else read_strata(options.strata, options.by, list(eligible))
    )
    likely, unenriched = _likely(list(eligible.values()), rubric, options)
    sample, table = draw_sample(
        {conversation.id: conversation.group_id for conversation in eligible.values()},
        size,
        seed=options.seed,
        seal=options.seal,
        strata=strata,
        likely=likely,
        oversample=options.oversample,
    )
    texts = [eligible[drawn.id] for drawn in sample]
    codebook = Codebook.of(rubric, options.indicators)
    design = Design(
        seed=options.seed,
        segments=options.segments,
        rubric=rubric.signature,
        stratified_by=by,
        enriched_for=tuple(options.enrich),
        strata=table,
        notices=tuple(sorted(set(log.notices))),
        sample_digest=digest_of(sample),
        texts_digest=digest_of(texts),
        undrawn_groups=_undrawn_groups(population, options.groups, sample),
        known_as=options.known_as,
    )
    files = {
        store.DESIGN: document_text(design),
        store.RUBRIC: rubric_text(rubric),
        store.CODEBOOKS: records_text([codebook]),
        store.SAMPLE: records_text(sample),
        store.TEXTS: records_text(texts),
        ".gitignore": _GITIGNORE,
    }
    write_folder(path, files, force=False)
    sealed = len({drawn.group_id for drawn in sample if drawn.sealed})
    return Sample(
        rubric=rubric.signature,
        codebook=codebook.version,
        seed=options.seed,
        population=len(eligible),
        units=sum(len(part.units) for text in texts for part in passages_of(text, options.segments)),
        groups=len({drawn.group_id for drawn in sample}),
        sealed_groups=sealed,
        effective_size=effective_size(sample),
        strata=table,
        conversations=sample,
        warnings=(*log.warnings, *unenriched, *_warnings(texts, sealed, options.seal)),
    )


def _undrawn_groups(
    population: Iterable[Conversation], listed_groups: Mapping[str, str], sample: Iterable[Drawn]
) -> dict[str, str]:
    groups = {**listed_groups, **{conversation.id: conversation.group_id for conversation in population}}
    undrawn = groups.keys() - {drawn.id for drawn in sample}
    return {name: groups[name] for name in sorted(undrawn) if groups[name] != name}


@dataclass(frozen=True)
class CodebookChange(Result):
    codebook: str
    previous: str
    reworded: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def revise_codebook(study: store.Study, rubric: Rubric) -> CodebookChange:
    """Later assignments use the new wording. Earlier ones keep theirs."""
    old = study.codebook
    new = Codebook.of(rubric, old.indicators)
    if new.levels != old.levels:
        raise InputError(
            f"The study's levels are {', '.join(old.levels)}, but this rubric's are {', '.join(new.levels)}. "
            "Only definitions and anchors can change within a study; for another scale, start a new one."
        )
    reworded = tuple(name for name in old.indicators if new.entry(name) != old.entry(name))
    if not reworded:
        return CodebookChange(old.version, old.version, ())
    append_records(study.path / store.CODEBOOKS, study.codebooks, [new])
    pending = "Batches that are already assigned keep the earlier wording."
    return CodebookChange(new.version, old.version, reworded, (pending,) if study.awaited else ())


def _likely(population: Sequence[Text], rubric: Rubric, options: SampleOptions) -> tuple[set[str], list[str]]:
    likely: set[str] = set()
    warnings = []
    if options.enrich:
        for name, scores in highest_scores(population, rubric, options.enrich, options.segments).items():
            if not (promising := likely_among(scores, options.seed)):
                warnings.append(
                    f"The instrument finds no {name} anywhere, so the sample is not enriched for it."
                )
            likely |= promising
    return likely, warnings


def _warnings(texts: Iterable[Text], sealed: int, share: float) -> Iterator[str]:
    parts = (part for text in texts for part in text.parts)
    rated = {name for part in parts for name, _ in part.turns if name and name not in part.left_out}
    if leaders := sorted(name for name in rated if is_facilitator(name) or "chair" in words(name)):
        yield (
            f"Coders will be asked to rate {listed(leaders)}. If that is not meant, delete the study's "
            f'folder and draw again with --leave-out "{leaders[0]}".'
        )
    if share and sealed < FEWEST_SEALED_GROUPS:
        yield (
            f"The seal holds {sealed} of the groups. A test on under {FEWEST_SEALED_GROUPS} says little: "
            "draw more, or use --seal 0 and rely on cross-validation."
        )


def _problems(path: Path, rubric: Rubric, options: SampleOptions) -> Iterator[str]:
    if (path / store.DESIGN).exists():
        begun = any((path / name).exists() for name in (store.ASSIGNMENTS, store.CODES))
        remedy = "" if begun else ", or delete this one: it holds no assignments or codes yet"
        yield f"{path} is already a study, and a study is never replaced. Name a new folder{remedy}."
    elif path.exists() and not (path.is_dir() and all(p.name.startswith(".") for p in path.iterdir())):
        yield f"{path} exists and is not an empty folder. Name a new one first, then the transcripts."
    yield from unknown_indicators([*options.indicators, *options.enrich], tuple(rubric.indicators))
    if options.conversations is not None and options.conversations < 1:
        yield f"--conversations is {options.conversations}. Ask for at least 1."
    if not 0 <= options.seal <= 0.9:
        yield f"--seal is {options.seal:g}. Give a share from 0 to 0.9, such as 0.25."
    if options.segments not in (1, 3):
        yield f"--segments is {options.segments}. Give 1 for whole conversations or 3 for thirds."
    if not 1 <= options.oversample <= 100:
        yield f"--oversample is {options.oversample:g}. Give a factor from 1 to 100."
    if options.by and options.strata is None:
        yield "--by names a column of the strata table. Give the table with --strata."
