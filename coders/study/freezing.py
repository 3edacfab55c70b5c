"""Freezing the codes as a reference set, which is never changed afterwards."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coders.reference.frozen import FORMAT, MANIFEST, file_digest
from coders.reference.options import who_coded
from coders.reference.reading import read_codes
from coders.study import store
from coders.study.adjudication import queue
from coders.study.independence import converging
from coders.study.model import Code, Resolution, code_text
from coders.study.records import digest_of, read_document
from coders.study.store import Study
from instrument.files.csv_output import csv_text
from instrument.files.errors import InputError
from instrument.files.folders import NOTICE
from instrument.files.output import output_folder
from instrument.prose import listed
from instrument.results import Result, to_json

CODES, TURNS = "codes.csv", "turns.csv"
_CODE_COLUMNS = (
    "unit_id", "conversation", "speaker", "segment", "group_id", "coder", "indicator", "code", "occasion",
    "batch", "adjudicated", "note", "inclusion_probability", "sealed", "stratum", "coded_by",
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


def freeze(study: Study, *, coded_by: str | None, models: Sequence[str], partial: bool) -> Frozen:
    if not any(code.code is not None for code in study.sample_codes):
        raise InputError(
            f"The study has no codes to freeze. See what comes first with: {study.command('status')}"
        )
    if (lacking := _lacking(study)) and not partial:
        raise InputError(f"The coding is not finished: {lacking}. Import the rest, or freeze with --partial.")
    coders = _who_coded(study, coded_by, models)
    earlier = frozen_sets(study)
    is_new = not earlier or (earlier[-1].contents, earlier[-1].coders) != (contents_digest(study), coders)
    if is_new:
        number = max(_numbers(study), default=0) + 1
        with output_folder(study.path / store.FROZEN / str(number), force=False) as staging:
            summary = _write(study, staging, number, coders)
    else:
        summary = earlier[-1]
    folder = f"{store.FROZEN}/{summary.number}"
    return Frozen(**vars(summary), folder=folder, is_new=is_new, warnings=tuple(_warnings(study, summary)))


def frozen_sets(study: Study) -> list[Summary]:
    manifests = (study.path / store.FROZEN / str(number) / MANIFEST for number in _numbers(study))
    return [read_document(manifest, Summary) for manifest in manifests if manifest.is_file()]


def contents_digest(study: Study) -> str:
    """Resolutions of "cannot rate" count twice, so that a set frozen without them shows as outdated."""
    unratable = [resolution for resolution in study.resolved.values() if resolution.code is None]
    return digest_of([*study.sample_codes, *study.resolutions, *unratable])


def unstated_coders(study: Study) -> list[str]:
    """Those whose files did not say whether they are people or a model."""
    return sorted(name for name, kind in _stated(study).items() if kind == "unstated")


def _numbers(study: Study) -> list[int]:
    return sorted(
        int(folder.name) for folder in study.path.glob(f"{store.FROZEN}/*") if folder.name.isdecimal()
    )


def _write(study: Study, folder: Path, number: int, coders: dict[str, str]) -> Summary:
    """The set is read back as `--reference` will read it, so the digest is the one that reports show."""
    files = _reference_files(study, coders)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode("utf-8", "backslashreplace"))
    if study.design.notices:
        (folder / NOTICE).write_bytes("\n".join(study.design.notices).encode())
    manifest = {
        "format": FORMAT,
        "codes": CODES,
        "transcripts": TURNS if TURNS in files else None,
        "scale": None,
        "files": {name: file_digest(folder / name) for name in files},
    }
    (folder / MANIFEST).write_bytes(to_json(manifest).encode())
    reference = read_codes([folder], study.rubric, text="required")
    if lost := sorted({code.unit_id for code in study.sample_codes} - {u.unit_id for u in reference.units}):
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
        unresolved=len(queue(study).disagreements),
        complete=not _lacking(study),
        contents=contents_digest(study),
    )
    provenance = {"design": study.design, "codebooks": study.codebooks}
    (folder / MANIFEST).write_bytes(to_json(manifest | dataclasses.asdict(summary) | provenance).encode())
    return summary


def _lacking(study: Study) -> str:
    parts = []
    if study.awaited:
        coders = listed(sorted({item.coder for item in study.awaited}))
        parts.append(f"{len(study.awaited):,} units are awaited from {coders}")
    if study.unassigned:
        parts.append(f"{len(study.unassigned):,} conversations are not assigned")
    return ", and ".join(parts)


def _stated(study: Study) -> dict[str, str]:
    """One file that says `model` outweighs any that do not."""
    weight = {"unstated": 0, "people": 1, "model": 2}
    stated: dict[str, str] = {resolution.by: "unstated" for resolution in study.resolved.values()}
    for code in study.sample_codes:
        stated[code.coder] = max(stated.get(code.coder, "unstated"), code.coded_by, key=weight.__getitem__)
    return dict(sorted(stated.items()))


def _who_coded(study: Study, coded_by: str | None, models: Sequence[str]) -> dict[str, str]:
    stated, default = _stated(study), who_coded(coded_by or "unstated")
    named = {name.casefold() for name in models}
    problems = [
        f"--model {name}: nobody of that name coded or adjudicated. There are {listed(list(stated), 12)}."
        for name in sorted(named - set(map(str.casefold, stated)))
    ]
    coders = {
        name: "model"
        if name.casefold() in named or default == "model"
        else kind
        if kind != "unstated"
        else str(default)
        for name, kind in stated.items()
    }
    if default is None:
        problems.append(f"--coded-by {coded_by!r} is not known. Give people or model.")
    elif unknown := [name for name, kind in coders.items() if kind == "unstated"]:
        problems.append(
            f"Reports must say who coded ({listed(unknown)}). Add --coded-by people, or --coded-by model."
        )
    if problems:
        raise InputError(problems)
    return coders


def _warnings(study: Study, summary: Summary) -> Iterator[str]:
    if lacking := _lacking(study):
        yield f"The set is partial: {lacking}. Its weights hold only if what is missing is missing by chance."
    reached = {study.drawn[source].stratum for source in _coded_sources(study)}
    if empty := [stratum.name for stratum in study.design.strata if stratum.name not in reached]:
        yield f"Nothing was coded in these strata, so estimates say nothing of them: {listed(empty)}."
    if summary.unresolved:
        yield f"{summary.unresolved:,} queued disagreements are not resolved."
    yield from converging(study)
    if models := [name for name, kind in summary.coders.items() if kind == "model"]:
        yield f"Reports will call this set model-labelled, because of {listed(models)}."


def _coded_sources(study: Study) -> set[str]:
    return {study.sampled_units[code.unit_id].id for code in study.sample_codes}


def _reference_files(study: Study, coded_by: Mapping[str, str]) -> dict[str, str]:
    """`coded_by` says of each coder and adjudicator whether they are `people` or a `model`."""
    rows = list(_code_rows(study, coded_by))
    header = [name for name in _CODE_COLUMNS if any(row.get(name) not in (None, "") for row in rows)]
    files = {CODES: csv_text(header, ([row.get(name) for name in header] for row in rows))}
    coded = _coded_sources(study)
    parts = [
        (text, part) for text in study.texts if text.id in coded and not text.is_text for part in text.parts
    ]
    if parts:
        width = 5 if any(part.segment for _, part in parts) else 4
        turns = (
            (text.id, text.group_id, *turn, part.segment)[:width]
            for text, part in parts
            for turn in part.turns
        )
        files[TURNS] = csv_text(("conversation_id", "group_id", "speaker", "text", "segment")[:width], turns)
    return files


def _code_rows(study: Study, coded_by: Mapping[str, str]) -> Iterator[dict[str, object]]:
    # Coded over population. Work goes out in random order, so a study cut short is a smaller sample.
    coded = Counter(study.drawn[source].stratum for source in _coded_sources(study))
    probability = {stratum.name: coded[stratum.name] / stratum.population for stratum in study.design.strata}
    resolutions = [resolution for _, resolution in sorted(study.resolved.items())]
    records: list[Code | Resolution] = [*study.sample_codes, *resolutions]
    for record in records:
        own: dict[str, object]
        if isinstance(record, Resolution):
            own = {"coder": record.by, "occasion": 1, "adjudicated": "yes", "note": record.reason}
        else:
            item = study.item_of(record.slot)
            own = {
                "coder": record.coder,
                "occasion": record.occasion,
                "adjudicated": "no",
                "note": record.note,
                "batch": record.batch,
                "codebook_version": item.codebook if item else study.codebook.version,
            }
        drawn = study.sampled_units[record.unit_id]
        yield (
            own
            | _unit_cells(study, record.unit_id)
            | {
                "indicator": record.indicator,
                "code": code_text(record.code),
                "inclusion_probability": probability[drawn.stratum],
                "sealed": "yes" if drawn.sealed else "no",
                "stratum": drawn.stratum if len(study.design.strata) > 1 else None,
                "coded_by": coded_by[str(own["coder"])],
            }
        )


def _unit_cells(study: Study, unit_id: str) -> dict[str, object]:
    unit, passage = study.units[unit_id], study.passage_of[unit_id]
    cells: dict[str, object] = {"segment": unit.segment, "group_id": unit.group_id}
    if passage.is_text:
        return cells | {"unit_id": passage.source, "text": passage.turns[0][1]}
    named = {"conversation": unit.conversation, "speaker": unit.speaker}
    return cells | named | ({} if unit.speaker else {"unit_id": unit_id})
