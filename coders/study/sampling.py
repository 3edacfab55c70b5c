"""Starting a study: which conversations or turns are to be coded, and by which codebook."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from coders.reference.names import words
from coders.reference.options import ScaleSource
from coders.study import store
from coders.study.arguments import Folder, Names, as_names, other_names, out_of_range, refuse
from coders.study.codebook import new_codebook, unknown_indicators
from coders.study.draws import shuffled
from coders.study.model import Design, Drawn, Stratum, Text, Undrawn
from coders.study.probabilities import FEWEST_TEST_GROUPS, across_speakers, draw_sample, stratum_name
from coders.study.records import FORMAT, digest_of, records_text
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.output import write_folder
from instrument.files.tables import TableSource, read_table
from instrument.names import name_lookup
from instrument.prose import listed
from instrument.results import Frame, Progress, Result, frame, no_progress, plain, to_json
from instrument.rubric import Rubric, rubric_text
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts import ReadingLog, read_texts
from instrument.texts.options import TextOptions, read_groups
from instrument.transcripts.speakers import is_facilitator
from instrument.units import UnitKind, text_unit_id, turn_unit_id

ID_HEADERS = ("conversation_id", "unit_id", "transcript", "session", "session_id", "meeting", "file", "id")
#: For each indicator, at most this share of the conversations or turns counts as likely to show it.
LIKELY_SHARE = 0.2
USUAL_TURNS = 1000


@dataclass(frozen=True)
class Sample(Result):
    """In a study of turns, `population`, `effective_size` and `conversations` are of turns."""

    rubric: str
    codebook: str
    seed: int
    unit: UnitKind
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


def sample_study(
    study: Folder,
    transcripts: Any,
    *,
    conversations: int | None = None,
    unit: UnitKind = "speaker",
    turns: int | None = None,
    rubric: RubricSource = "dialogue",
    indicators: Names = (),
    scale: ScaleSource | None = None,
    codebook: Any = None,
    segments: int = 1,
    seal: float | None = None,
    strata: Any = None,
    by: Names = (),
    enrich: Names = (),
    oversample: float = 3.0,
    seed: int = 0,
    progress: Progress = no_progress,
    **reading: Unpack[TextOptions],
) -> Sample:
    """Start a study in a new folder, which keeps its own copy of the conversations that are drawn.

    Args:
        study: The folder to make.
        transcripts: What to draw from: anything that `score` reads, with the same options in `reading`.
        conversations: How many conversations, or texts, to draw. By default, all.
        unit: "turn" draws single turns from those conversations.
        turns: How many. By default 1,000, and never more than there are.
        rubric: The rubric whose codebook the coders get.
        indicators: Those to code. By default, all.
        scale: "yes/no", "nominal" or the rubric's range, for all indicators or by name. By default, turns are
            coded yes or no, and all else on the rubric's levels.
        codebook: A table of `indicator`, `category` and `definition`, for codes of your own.
        segments: 3 makes each speaker's third of a session a unit.
        seal: The share of the groups that `calibrate` may never fit on. By default a fifth, if that
            makes ten groups or more, and otherwise none.
        strata: A table with a row for each conversation. The draw is stratified by the columns `by`,
            or by all its other columns.
        enrich: Rare indicators. The fifth of the conversations or turns that score highest on each is
            drawn `oversample` times as often as the rest, and the recorded probabilities make up for it.
    """
    path, rubric, by, enrich = Path(study), load_rubric(rubric), as_names(by), as_names(enrich)
    of_turns = unit == "turn"
    refuse(
        _folder_problems(path),
        unknown_indicators(enrich, rubric),
        out_of_range(1, conversations=conversations, turns=turns),
        out_of_range(0, 0.9, seal=seal),
        out_of_range(1, 100, oversample=oversample),
        _option_problems(segments, by, strata, unit, turns),
    )
    book = new_codebook(rubric, as_names(indicators), scale, codebook, "yes/no" if of_turns else "levels")
    eligible, group_of, log = read_population(transcripts, unit, reading, progress)
    if not 0 < (size := conversations or len(eligible)) <= len(eligible):
        raise InputError(
            f"{size:,} conversations were asked for, but {len(eligible):,} with someone to rate were found. "
            "Ask for fewer, or add transcripts."
        )
    if (of_turns or segments > 1) and any(text.is_text for text in eligible.values()):
        parts, option = ("turns", "--unit") if of_turns else ("segments", "--segments")
        raise InputError(f"Texts that stand alone have no {parts}. Leave out {option}, or give transcripts.")

    strata, by = (None, ()) if strata is None else _read_strata(strata, by, list(eligible))
    texts, groups = list(eligible.values()), {text.id: text.group_id for text in eligible.values()}
    undrawn, pick, reached = [], None, None
    if of_turns:
        # First the conversations, then turns among them.
        hosts = {one.id: one.probability for one in draw_sample(groups, size, seed=seed, strata=strata)[0]}
        undrawn, texts = [Undrawn(name, None) for name in groups - hosts.keys()], [eligible[n] for n in hosts]
        spoken = {turn: text.id for text in texts for turn in text.units(1)}
        groups = {turn.unit_id: turn.group_id for turn in spoken}
        strata = strata and {turn.unit_id: strata[host] for turn, host in spoken.items()}
        reached = {turn.unit_id: hosts[host] for turn, host in spoken.items()}
        size, pick = min(turns or USUAL_TURNS, len(spoken)), across_speakers(spoken, seed)
    flagged = dict(_likely(texts, rubric, enrich, segments, seed)) if enrich else {}
    likely = set[str]().union(*flagged.values())
    sample, table = draw_sample(
        groups, size, seed=seed, seal=seal, strata=strata, likely=likely, oversample=oversample, pick=pick,
        reached=reached,
    )  # fmt: skip
    drawn = {one.id for one in sample}
    texts = texts_with(drawn, texts)
    undrawn += [Undrawn(name, stratum_name(name, strata, likely)) for name in groups.keys() - drawn]
    others = sorted(group_of.keys() - {text.id for text in texts})
    design = Design(
        seed=seed,
        segments=segments,
        rubric=rubric.signature,
        stratified_by=by,
        enriched_for=enrich,
        strata=table,
        notices=tuple(sorted(set(log.notices))),
        sample_digest=digest_of(sample),
        texts_digest=digest_of(texts),
        undrawn_groups={name: group_of[name] for name in others if group_of[name] != name},
        known_as=other_names(reading),
        unit=unit,
    )
    _write(path, design, rubric, undrawn, codebooks=[book], first_sample=sample, first_texts=texts)
    opened = store.open_study(path)
    return summary_of(opened, [*log.warnings, *_warnings(opened, flagged, seal)])


def texts_with(drawn: Set[str], texts: Iterable[Text]) -> list[Text]:
    """Those that were drawn, or have a turn that was."""
    wanted = (text for text in texts if drawn & {text.id, *(turn_unit_id(text.id, n) for n in text.said)})
    return sorted(wanted, key=lambda text: text.id)


def read_population(
    transcripts: Any, unit: UnitKind, reading: TextOptions, progress: Progress
) -> tuple[dict[str, Text], dict[str, str], ReadingLog]:
    """The texts that have someone to rate, every known conversation's group, and the log of reading them."""
    if reading.get("pseudonyms"):
        raise InputError(
            "A study takes no pseudonyms: it needs the speakers' names to mask them in the coders' packets."
        )
    groups = reading["groups"] = read_groups(reading.get("groups"))
    log, population = ReadingLog(), []
    for conversation in read_texts(transcripts, log=log, unit=unit, **reading):
        population.append(conversation)
        progress("Reading conversations", len(population), None)
    eligible = {text.id: text for text in Text.all_of(population) if text.units(1)}
    return eligible, groups | {conversation.id: conversation.group_id for conversation in population}, log


def summary_of(study: Study, warnings: Iterable[str]) -> Sample:
    weights = [1 / drawn.probability for drawn in study.sample]
    return Sample(
        rubric=study.design.rubric,
        codebook=study.codebook.version,
        seed=study.design.seed,
        unit=study.design.unit,
        population=sum(stratum.population for stratum in study.strata),
        units=len(study.sampled_units),
        groups=len({drawn.group_id for drawn in study.sample}),
        sealed_groups=len({drawn.group_id for drawn in study.sample if drawn.sealed}),
        # Kish's: the size of an equal-probability sample that would estimate a mean as closely.
        effective_size=sum(weights) ** 2 / sum(weight**2 for weight in weights),
        strata=study.strata,
        conversations=study.sample,
        warnings=tuple(warnings),
    )


def _read_strata(
    source: TableSource, by: Sequence[str], ids: Sequence[str]
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Each conversation's stratum, and the columns that make it: `by`, or all but the id."""
    table = read_table(source, columns={"conversation": ID_HEADERS}, required=["conversation"])
    others = [name for at, name in enumerate(table.header) if name and at != table.columns["conversation"]]
    positions = {name: at for name in by or others if (at := table.position(name)) is not None}
    absent = [name for name in by if name not in positions]
    if absent or not positions:
        wanted = f"no column {absent[0]!r}" if absent else "no column to stratify by"
        raise InputError(f"{table.name} has {wanted}. Its columns are {', '.join(table.header)}.")
    known, problems = name_lookup(ids), []
    strata: dict[str, str] = {}
    for row in table:
        name = known.only(row["conversation"])
        stratum = ", ".join(_plain(row[at]) for at in positions.values())
        if name and strata.setdefault(name, stratum) != stratum:
            problems.append(
                f"{row.place()}: {name!r} is {stratum!r} here and {strata[name]!r} above. Conversations are "
                "drawn whole, so give each one value, or pick other columns with --by."
            )
    problems += [f"{table.name} has no row for {name!r}. Add one." for name in ids if name not in strata]
    refuse(problems)
    return strata, tuple(table.header[at] for at in positions.values())


def _plain(value: str) -> str:
    """Letter case, spacing and a full stop vary in typed tables, and must not split a stratum."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".") or "(blank)"


def _likely(
    texts: Sequence[Text], rubric: Rubric, indicators: Sequence[str], segments: int, seed: int
) -> Iterator[tuple[str, set[str]]]:
    """For each indicator, the top fifth of the turns or conversations, less any that score 0."""
    from instrument.scoring import score_conversations

    conversations = (text.conversation(part) for text in texts for part in text.parts)
    scores = score_conversations(conversations, rubric, segments=segments)
    standalone = {text_unit_id(text.id, part.segment): text.id for text in texts for part in text.parts}
    sources = [
        unit.conversation or standalone[unit.unit_id] if unit.turn is None else unit.unit_id
        for unit in scores.units
    ]
    best = pd.DataFrame(scores.raw, columns=list(scores.indicators)).groupby(pd.Series(sources)).max()
    for name in indicators:
        ranked = best[name][shuffled(best.index, seed, "likely")].sort_values(ascending=False, kind="stable")
        top = ranked.head(math.ceil(len(ranked) * LIKELY_SHARE))
        yield name, set(top.index[top > 0])


def _write(
    path: Path, design: Design, rubric: Rubric, undrawn: Sequence[Undrawn], **records: Sequence[object]
) -> None:
    files = {
        store.DESIGN: to_json({"format": FORMAT} | plain(design)),
        store.RUBRIC: rubric_text(rubric),
        ".gitignore": f"{store.LOCK}\n.calibrant-*\n{store.PACKETS}/\n",
        **{store.FILES[field][0]: records_text(own) for field, own in records.items()},
        **({store.UNDRAWN: records_text(sorted(undrawn, key=lambda one: one.id))} if undrawn else {}),
    }
    write_folder(path, files, force=False)


def _warnings(study: Study, likely: Mapping[str, Set[str]], share: float | None) -> Iterator[str]:
    for name in (name for name, sources in likely.items() if not sources):
        yield f"The instrument finds no {name} anywhere, so the sample is not enriched for it."
    if any(likely.values()) and len({stratum.probability for stratum in study.strata}) == 1:
        yield (
            f"Every {study.noun} had the same chance, so the sample is not enriched. Draw fewer to enrich it."
        )
    rated = {unit.speaker for unit in study.units.values() if unit.speaker}
    if leaders := sorted(name for name in rated if is_facilitator(name) or "chair" in words(name)):
        yield (
            f"Coders will be asked to rate {listed(leaders)}. If that is not meant, delete the study's "
            f'folder and draw again with --leave-out "{leaders[0]}".'
        )
    if share and (sealed := len({one.group_id for one in study.sample if one.sealed})) < FEWEST_TEST_GROUPS:
        yield (
            f"The seal holds {sealed} of the groups. A test on under {FEWEST_TEST_GROUPS} says little: "
            "draw more, or leave out --seal and rely on cross-validation."
        )


def _folder_problems(path: Path) -> Iterator[str]:
    if (path / store.DESIGN).exists():
        begun = any((path / store.FILES[field][0]).exists() for field in ("items", "history"))
        remedy = "" if begun else ", or delete this one: it holds no assignments or codes yet"
        yield f"{path} is already a study, and a study is never replaced. Name a new folder{remedy}."
    elif path.exists() and not (path.is_dir() and all(p.name.startswith(".") for p in path.iterdir())):
        yield f"{path} exists and is not an empty folder. Name a new one first, then the transcripts."


def _option_problems(
    segments: int, by: Sequence[str], strata: object, unit: str, turns: int | None
) -> Iterator[str]:
    if segments not in (1, 3):
        yield f"--segments is {segments}. Give 1 for whole conversations or 3 for thirds."
    if by and strata is None:
        yield "--by names a column of the strata table. Give the table with --strata."
    if unit == "turn" and segments > 1:
        yield "A turn has no segments. Leave out --segments or --unit."
    if unit != "turn" and turns is not None:
        yield "--turns is for a study of turns. Add --unit turn."
