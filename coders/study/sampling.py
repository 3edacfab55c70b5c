"""Starting a study: drawing whole conversations with known probabilities, and sealing some groups."""

import heapq
import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from coders.reference.names import words
from coders.study import store
from coders.study.arguments import Folder, Names, as_names, other_names, out_of_range, refuse
from coders.study.draws import evenly_spaced, shuffled
from coders.study.model import Codebook, Design, Drawn, Stratum, Text, grouped, unknown_indicators
from coders.study.records import FORMAT, digest_of, records_text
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
from instrument.units import text_unit_id

ID_HEADERS = ("conversation_id", "unit_id", "transcript", "session", "session_id", "meeting", "file", "id")
#: For each indicator, at most this share of the conversations counts as likely to show it.
LIKELY_SHARE = 0.2
FEWEST_SEALED_GROUPS = 5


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


def sample_study(
    study: Folder,
    transcripts: Any,
    *,
    conversations: int | None = None,
    rubric: RubricSource = "dialogue",
    indicators: Names = (),
    segments: int = 1,
    seal: float = 0.2,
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
        rubric: The rubric whose codebook the coders get.
        indicators: Those to code. By default, all.
        segments: 3 makes each speaker's third of a session a unit.
        seal: The share of the groups that `calibrate` may never fit on.
        strata: A table with a row for each conversation. The draw is stratified by the columns `by`,
            or by all its other columns.
        enrich: Rare indicators. The fifth of the conversations that score highest on each is drawn
            `oversample` times as often as the rest, and the recorded probabilities make up for it.
    """
    path, rubric = Path(study), load_rubric(rubric)
    groups = reading["groups"] = read_groups(reading.get("groups"))
    indicators, by, enrich = as_names(indicators), as_names(by), as_names(enrich)
    refuse(
        _folder_problems(path),
        unknown_indicators([*indicators, *enrich], rubric),
        out_of_range(1, conversations=conversations),
        out_of_range(0, 0.9, seal=seal),
        out_of_range(1, 100, oversample=oversample),
        _option_problems(segments, by, strata, reading),
    )
    log, population = ReadingLog(), []
    for conversation in read_texts(transcripts, log=log, **reading):
        population.append(conversation)
        progress("Reading conversations", len(population), None)
    eligible = {text.id: text for text in Text.all_of(population) if text.units(1)}
    if not 0 < (size := conversations or len(eligible)) <= len(eligible):
        raise InputError(
            f"{size:,} conversations were asked for, but {len(eligible):,} with someone to rate were found. "
            "Ask for fewer, or add transcripts."
        )
    if segments > 1 and any(text.is_text for text in eligible.values()):
        raise InputError(
            "Texts that stand alone have no segments. Leave out --segments, or give transcripts."
        )

    strata, by = (None, ()) if strata is None else _read_strata(strata, by, list(eligible))
    likely = dict(_likely(list(eligible.values()), rubric, enrich, segments, seed)) if enrich else {}
    sample, table = draw_sample(
        {text.id: text.group_id for text in eligible.values()},
        size,
        seed=seed,
        seal=seal,
        strata=strata,
        likely=set().union(*likely.values()),
        oversample=oversample,
    )
    texts, codebook = [eligible[drawn.id] for drawn in sample], Codebook.of(rubric, indicators)
    group_of = groups | {conversation.id: conversation.group_id for conversation in population}
    undrawn = sorted(group_of.keys() - {drawn.id for drawn in sample})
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
        undrawn_groups={name: group_of[name] for name in undrawn if group_of[name] != name},
        known_as=other_names(reading),
    )
    _write(path, design, rubric, codebooks=[codebook], sample=sample, texts=texts)

    sealed = len({drawn.group_id for drawn in sample if drawn.sealed})
    weights = [1 / drawn.probability for drawn in sample]
    return Sample(
        rubric=rubric.signature,
        codebook=codebook.version,
        seed=seed,
        population=len(eligible),
        units=sum(len(text.units(segments)) for text in texts),
        groups=len({drawn.group_id for drawn in sample}),
        sealed_groups=sealed,
        # Kish's: the size of an equal-probability sample that would estimate a mean as closely.
        effective_size=sum(weights) ** 2 / sum(weight**2 for weight in weights),
        strata=table,
        conversations=sample,
        warnings=(*log.warnings, *_warnings(texts, likely, sealed, seal)),
    )


def draw_sample(
    groups: Mapping[str, str],
    size: int,
    *,
    seed: int,
    seal: float = 0.0,
    strata: Mapping[str, str] | None = None,
    likely: Set[str] = frozenset(),
    oversample: float = 1.0,
) -> tuple[tuple[Drawn, ...], tuple[Stratum, ...]]:
    """A simple random sample within each stratum, so that drawn over population is the exact probability.

    `groups` gives every conversation's group. Those in `likely` form strata of their own, which are
    drawn `oversample` times as often.
    """

    def stratum_of(source: str) -> str:
        parts = [strata[source]] if strata else []
        if likely:
            parts.append("likely" if source in likely else "other")
        return "; ".join(parts) or "all"

    members = dict(sorted(grouped(groups, stratum_of).items()))
    if size < len(members):
        raise InputError(
            f"There are {len(members)} strata, and each needs a conversation, but only {size} were asked "
            "for. Draw more conversations, or name fewer columns with --by."
        )
    pull = {name: sum(oversample if one in likely else 1 for one in ids) for name, ids in members.items()}
    sizes = allocate(size, {name: len(ids) for name, ids in members.items()}, pull, seed=seed)
    table = tuple(Stratum(n, len(ids), sizes[n], sizes[n] / len(ids)) for n, ids in members.items())
    chosen = {name: s for s in table for name in shuffled(members[s.name], seed, "sample")[: s.drawn]}
    # Every group has the same chance, so the weights hold on both sides of the seal.
    lined_up = list(dict.fromkeys(groups[name] for name in chosen))
    places = evenly_spaced(sealed_count(len(lined_up), seal), len(lined_up), seed, "seal")
    sealed = {lined_up[at] for at in places}
    sample = (Drawn(n, groups[n], s.name, s.probability, groups[n] in sealed) for n, s in chosen.items())
    return tuple(sorted(sample, key=lambda drawn: drawn.id)), table


def allocate(
    size: int, capacity: Mapping[str, int], pull: Mapping[str, float], *, seed: int
) -> dict[str, int]:
    """Share `size` in proportion to `pull` (Webster's method). Every stratum gets at least one."""
    sizes = dict.fromkeys(capacity, 1)
    ranked = enumerate(shuffled(capacity, seed, "ties"))
    queue = [(1.5 / pull[name], tie, name) for tie, name in ranked if capacity[name] > 1]
    heapq.heapify(queue)
    for _ in range(size - len(sizes)):
        _, tie, name = heapq.heappop(queue)
        sizes[name] += 1
        if sizes[name] < capacity[name]:
            heapq.heappush(queue, ((sizes[name] + 0.5) / pull[name], tie, name))
    return sizes


def sealed_count(groups: int, share: float) -> int:
    """At least one group on each side, when any share is asked for and there are two."""
    return min(max(round(groups * share), 1), groups - 1) if share else 0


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
    """For each indicator, the conversations whose best unit is in the top fifth, less any that score 0."""
    from instrument.scoring import score_conversations

    conversations = (text.conversation(part) for text in texts for part in text.parts)
    scores = score_conversations(conversations, rubric, segments=segments)
    standalone = {text_unit_id(text.id, part.segment): text.id for text in texts for part in text.parts}
    sources = [unit.conversation or standalone[unit.unit_id] for unit in scores.units]
    best = pd.DataFrame(scores.raw, columns=list(scores.indicators)).groupby(pd.Series(sources)).max()
    for name in indicators:
        ranked = best[name][shuffled(best.index, seed, "likely")].sort_values(ascending=False, kind="stable")
        top = ranked.head(math.ceil(len(ranked) * LIKELY_SHARE))
        yield name, set(top.index[top > 0])


def _write(path: Path, design: Design, rubric: Rubric, **records: Sequence[object]) -> None:
    files = {
        store.DESIGN: to_json({"format": FORMAT} | plain(design)),
        store.RUBRIC: rubric_text(rubric),
        ".gitignore": f"{store.LOCK}\n.calibrant-*\n{store.PACKETS}/\n",
        **{store.FILES[field][0]: records_text(own) for field, own in records.items()},
    }
    write_folder(path, files, force=False)


def _warnings(
    texts: Sequence[Text], likely: Mapping[str, Set[str]], sealed: int, share: float
) -> Iterator[str]:
    for name in (name for name, sources in likely.items() if not sources):
        yield f"The instrument finds no {name} anywhere, so the sample is not enriched for it."
    rated = {unit.speaker for text in texts for unit in text.units(1) if unit.speaker}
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


def _folder_problems(path: Path) -> Iterator[str]:
    if (path / store.DESIGN).exists():
        begun = any((path / store.FILES[field][0]).exists() for field in ("items", "history"))
        remedy = "" if begun else ", or delete this one: it holds no assignments or codes yet"
        yield f"{path} is already a study, and a study is never replaced. Name a new folder{remedy}."
    elif path.exists() and not (path.is_dir() and all(p.name.startswith(".") for p in path.iterdir())):
        yield f"{path} exists and is not an empty folder. Name a new one first, then the transcripts."


def _option_problems(segments: int, by: Sequence[str], strata: object, reading: TextOptions) -> Iterator[str]:
    if segments not in (1, 3):
        yield f"--segments is {segments}. Give 1 for whole conversations or 3 for thirds."
    if by and strata is None:
        yield "--by names a column of the strata table. Give the table with --strata."
    if reading.get("pseudonyms"):
        yield "A study takes no pseudonyms: it needs the speakers' names to mask them in the coders' packets."
