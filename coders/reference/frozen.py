"""A frozen reference set: a folder of codes and transcripts, with a manifest that pins their bytes."""

from dataclasses import dataclass
from pathlib import Path

from instrument.files.decoding import open_input
from instrument.files.errors import InputError
from instrument.files.inputs import content_digest, record_input
from instrument.files.json_documents import read_json
from instrument.prose import quoted

MANIFEST = "reference.json"
#: Since format 2, `scale` can give each indicator its own.
FORMAT = 2
_STUDY_FILE = "study.json"


@dataclass(frozen=True)
class FrozenSet:
    folder: Path
    codes: Path
    transcripts: Path | None
    scale: str | dict[str, str] | None
    #: The digest of each file of transcripts.
    text_digests: tuple[str, ...]


def file_digest(path: Path) -> str:
    with open_input(path) as stream:
        return content_digest(stream.read())


def frozen_set(path: Path) -> FrozenSet | None:
    """The frozen set that a path names: its folder, its manifest, or a study, whose newest set is meant."""
    if (path / _STUDY_FILE).is_file():
        for file in path.iterdir():
            record_input(file)
        frozen = [
            other.parent for other in path.glob(f"frozen/*/{MANIFEST}") if other.parent.name.isdecimal()
        ]
        if not frozen:
            raise InputError(
                f"The study {path} has no reference set yet. Freeze it first: "
                f"calibrant study freeze {quoted(path)}"
            )
        path = max(frozen, key=lambda folder: int(folder.name))
    manifest = path if path.name == MANIFEST else path / MANIFEST
    if not manifest.is_file():
        return None
    record = read_json(manifest)
    # A coder's export may have the same name by chance.
    if not isinstance(record, dict) or not {"format", "codes"} <= record.keys():
        return None
    if record["format"] not in range(1, FORMAT + 1):
        raise InputError(
            f"{manifest} has format {record['format']}, which this Calibrant does not read. Upgrade it."
        )
    files, transcripts = record.get("files"), record.get("transcripts")
    if not (isinstance(files, dict) and isinstance(record["codes"], str) and record["codes"] in files):
        raise InputError(f"{manifest} does not list its files. Restore it, or freeze the study again.")
    folder = manifest.parent
    _verify(folder, files)
    return FrozenSet(
        folder,
        _inside(folder, record["codes"]),
        _inside(folder, str(transcripts)) if transcripts else None,
        record.get("scale") or None,
        tuple(
            sorted(
                digest for name, digest in files.items() if transcripts and name.startswith(str(transcripts))
            )
        ),
    )


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f'{folder / MANIFEST} names "{name}", which is outside its folder. Freeze the study again.'
        )
    return folder / name


def _verify(folder: Path, files: dict[str, object]) -> None:
    paths = {_inside(folder, name): digest for name, digest in files.items()}
    problems = [
        f"{path} {'was changed after' if path.is_file() else 'has gone since'} the reference set was frozen. "
        "Restore it, or make the change in the study and freeze it again."
        for path, digest in paths.items()
        if not path.is_file() or file_digest(path) != digest
    ]
    if problems:
        raise InputError(problems)
