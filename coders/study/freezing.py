"""Freezing the codes as a reference set, which is never changed afterwards."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from coders.reference.frozen import FORMAT, MANIFEST, file_digest
from coders.reference.options import who_coded
from coders.reference.reading import read_codes
from coders.study.adjudication import queue_of
from coders.study.arguments import Folder, Names, as_names, refuse
from coders.study.independence import converging
from coders.study.model import Drawn, code_text
from coders.study.records import digest_of, read_document
from coders.study.store import CODE_FIELDS, FROZEN, Study, changing
from instrument.files.csv_output import csv_text
from instrument.files.errors import InputError
from instrument.files.folders import NOTICE
from instrument.files.output import output_folder
from instrument.names import loose
from instrument.prose import listed
from instrument.results import Result, to_json

CODES, TURNS = "codes.csv", "turns.csv"
_TURN_COLUMNS = ("conversation_id", "group_id", "turn", "speaker", "text", "segment")
_CODE_COLUMNS = (
    "unit_id", "conversation", "turn", "speaker", "segment", "group_id", "coder", "indicator", "code",
    "occasion", "batch", "adjudicated", "note", "inclusion_probability", "sealed", "stratum", "coded_by",
    "codebook_version", "text",
)  # fmt: skip


@dataclass(frozen=True)
class Summary:
    """What the manifest says of a set. `contents` is a digest of the codes and resolutions that went in."""

    number: int
    digest: str
    codebook_version: str
    coded_by: str
    coders: dict[str, str]
    units: int
    groups: int
    sealed_units: int
    ratings: int
    repeats: int
    adjudicated: int
    unresolved: int
    complete: bool
    contents: str


@dataclass(frozen=True)
class Frozen(Summary, Result):
    """`folder` is within the study. `is_new` is false when the latest set already held all this."""

    folder: str
    is_new: bool
    warnings: tuple[str, ...]


def freeze_study(
    study: Folder, *, coded_by: str | None = None, models: Names = (), partial: bool = False
) -> Frozen:
    """Write the codes, texts, probabilities and seal as the study's next reference set, in `frozen/N`.

    Args:
        coded_by: "people" or "model". Needed unless the imported files said so.
        models: Coders or adjudicators who are models, where the others are people.
        partial: Freeze although codes are still awaited.
    """
    with changing(study) as opened:
        if opened.sample_codes["code"].isna().all():
            status = opened.command("status")
            raise InputError(f"The study has no codes to freeze. See what comes first with: {status}")
        if (lack := _lacking(opened)) and not partial:
            raise InputError(f"The coding is not finished: {lack}. Import the rest, or give --partial.")
        coders, earlier = _who_coded(opened, coded_by, as_names(models)), frozen_sets(opened)
        is_new = (contents_digest(opened), coders) not in [(s.contents, s.coders) for s in earlier[-1:]]
        if is_new:
            number = max(_numbers(opened), default=0) + 1
            with output_folder(opened.path / FROZEN / str(number), force=False) as staging:
                summary = _write(staging, opened, number, coders)
        else:
            summary = earlier[-1]
    warnings = tuple(_warnings(opened, summary))
    return Frozen(**vars(summary), folder=f"{FROZEN}/{summary.number}", is_new=is_new, warnings=warnings)


def frozen_sets(study: Study) -> list[Summary]:
    manifests = (study.path / FROZEN / str(number) / MANIFEST for number in _numbers(study))
    return [read_document(manifest, Summary) for manifest in manifests if manifest.is_file()]


def contents_digest(study: Study) -> str:
    """Resolutions of "cannot rate" count twice, so that a set frozen without them shows as outdated."""
    unratable = [resolution for resolution in study.resolved.values() if resolution.code is None]
    return digest_of([*study.sample_codes[CODE_FIELDS].to_dict("records"), *study.resolutions, *unratable])


def stated_kinds(study: Study) -> dict[str, str]:
    """What the files said each coder and adjudicator is. One that says `model` outweighs any that do not."""
    stated = {resolution.by: "unstated" for resolution in study.resolved.values()}
    for coder, said in study.sample_codes.groupby("coder")["coded_by"]:
        stated[str(coder)] = min(said, key=["model", "people", "unstated"].index)
    return dict(sorted(stated.items()))


def _who_coded(study: Study, coded_by: str | None, models: Sequence[str]) -> dict[str, str]:
    stated, default = stated_kinds(study), who_coded(coded_by or "unstated")
    if default is None:
        raise InputError(f"--coded-by {coded_by!r} is not known. Give people or model.")
    named = set(map(loose, models))
    refuse(
        f"--model {name}: nobody of that name coded or adjudicated. There are {listed(list(stated), 12)}."
        for name in sorted(named - set(map(loose, stated)))
    )
    coders = {name: default if kind == "unstated" else kind for name, kind in stated.items()}
    coders |= {name: "model" for name in stated if default == "model" or loose(name) in named}
    if unknown := [name for name, kind in coders.items() if kind == "unstated"]:
        raise InputError(
            f"Reports must say who coded ({listed(unknown)}). Add --coded-by people, or --coded-by model."
        )
    return coders


def _numbers(study: Study) -> list[int]:
    return sorted(int(folder.name) for folder in study.path.glob(f"{FROZEN}/*") if folder.name.isdecimal())


def _write(folder: Path, study: Study, number: int, coders: dict[str, str]) -> Summary:
    """The set is read back as `--reference` will read it, so the digest is the one that reports show."""
    files = {CODES: _codes_csv(study, coders)} | _turns_csv(study)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode("utf-8", "backslashreplace"))
    if notices := sorted(set(study.design.notices).union(*(top_up.notices for top_up in study.top_ups))):
        (folder / NOTICE).write_bytes("\n".join(notices).encode())
    manifest = {
        "format": FORMAT,
        "codes": CODES,
        "transcripts": TURNS if TURNS in files else None,
        "scale": study.codebook.scales or None,
        "files": {name: file_digest(folder / name) for name in files},
    }
    (folder / MANIFEST).write_bytes(to_json(manifest).encode())
    reference = read_codes([folder], study.rubric, text="required")
    if lost := sorted(set(study.sample_codes["unit_id"]) - {u.unit_id for u in reference.units}):
        raise InputError(
            f"These units would not read back as they were coded, so nothing was frozen: {listed(lost)}. "
            "Their codes are safe, and `study history` lists them. Please report this."
        )
    summary = Summary(
        number=number,
        digest=reference.digest,
        codebook_version=reference.codebook_version or study.codebook.version,
        coded_by=reference.coded_by,
        coders=coders,
        units=len(reference.units),
        groups=len(reference.groups),
        sealed_units=int(reference.sealed.sum()),
        ratings=len(reference.ratings),
        repeats=reference.account.repeats,
        adjudicated=len(reference.of_kind("adjudicated", "unratable")),
        unresolved=len(queue_of(study).disagreements),
        complete=not _lacking(study),
        contents=contents_digest(study),
    )
    provenance = {"design": study.design, "strata": study.strata, "codebooks": study.codebooks}
    (folder / MANIFEST).write_bytes(to_json(manifest | vars(summary) | provenance).encode())
    return summary


def _lacking(study: Study) -> str:
    parts = []
    if study.awaited:
        coders = listed(sorted({item.coder for item in study.awaited}))
        parts.append(f"{len(study.awaited):,} units are awaited from {coders}")
    if study.unassigned:
        parts.append(f"{len(study.unassigned):,} {study.noun}s are not assigned")
    return ", and ".join(parts)


def _warnings(study: Study, summary: Summary) -> Iterator[str]:
    if lacking := _lacking(study):
        yield f"The set is partial: {lacking}. Its weights hold only if what is missing is missing by chance."
    reached = {drawn.stratum for drawn in _coded(study)}
    if empty := [stratum.name for stratum in study.strata if stratum.name not in reached]:
        yield f"Nothing was coded in these strata, so estimates say nothing of them: {listed(empty)}."
    if summary.unresolved:
        yield f"{summary.unresolved:,} queued disagreements are not resolved."
    yield from converging(study)
    if models := [name for name, kind in summary.coders.items() if kind == "model"]:
        yield f"Reports will call this set model-labelled, because of {listed(models)}."


def _coded(study: Study) -> set[Drawn]:
    return {study.sampled_units[unit_id] for unit_id in study.sample_codes["unit_id"]}


def _turns_csv(study: Study) -> dict[str, str]:
    """No file where all texts stand alone, since they are beside their codes."""
    coded = {study.passage_of[unit_id].text_id for unit_id in study.sample_codes["unit_id"]}
    turns = [
        dict(zip(_TURN_COLUMNS, (text.id, text.group_id, number, *turn, part.segment), strict=True))
        for text in study.texts
        if text.id in coded and not text.is_text
        for part in text.parts
        for turn, number in zip_longest(part.turns, part.numbers)
    ]
    header = [
        n for n in _TURN_COLUMNS if n not in ("turn", "segment") or any(t[n] is not None for t in turns)
    ]
    return {TURNS: csv_text(header, ([turn[n] for n in header] for turn in turns))} if turns else {}


def _codes_csv(study: Study, coded_by: Mapping[str, str]) -> str:
    """`coded_by` says of each coder and adjudicator whether they are `people` or a `model`."""
    codes = study.sample_codes.rename(columns={"codebook": "codebook_version"}).assign(adjudicated="no")
    rows: list[dict[Any, Any]] = codes.to_dict("records")
    rows += [
        vars(one) | {"coder": one.by, "occasion": 1, "adjudicated": "yes", "note": one.reason}
        for _, one in sorted(study.resolved.items())
    ]
    # Coded over population. Work goes out in random order, so a study cut short is a smaller sample.
    coded = Counter(drawn.stratum for drawn in _coded(study))
    probability = {one.name: coded[one.name] / one.population * one.reach for one in study.strata}
    for row in rows:
        drawn = study.sampled_units[row["unit_id"]]
        row |= _unit_cells(study, row["unit_id"]) | {
            "code": code_text(row["code"]),
            "inclusion_probability": probability[drawn.stratum],
            "sealed": "yes" if drawn.sealed else "no",
            "stratum": drawn.stratum if len(probability) > 1 else None,
            "coded_by": coded_by[row["coder"]],
        }
    header = [name for name in _CODE_COLUMNS if any(row.get(name) not in (None, "") for row in rows)]
    return csv_text(header, ([row.get(name) for name in header] for row in rows))


def _unit_cells(study: Study, unit_id: str) -> dict[str, object]:
    unit, passage = study.units[unit_id], study.passage_of[unit_id]
    if passage.is_text:
        return unit._asdict() | {"unit_id": passage.source, "text": passage.turns[0][1]}
    return unit._asdict() | {"unit_id": None if unit.speaker or passage.is_turn else unit_id}
