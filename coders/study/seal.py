"""The log of every look at the sealed share. A test set that is looked at often is no longer one."""

from dataclasses import dataclass
from pathlib import Path

from coders.study import store
from coders.study.arguments import Folder
from coders.study.records import read_records, write_records

LOG = "sealed-uses.jsonl"


@dataclass(frozen=True)
class SealedUse:
    """`reference` is the reference set's digest; `rubric` and `candidate` are signatures."""

    number: int
    reference: str
    rubric: str
    candidate: str


def sealed_uses(path: Folder) -> tuple[SealedUse, ...]:
    """`path` is a study, a frozen set, or a coded file."""
    return read_records(_log_and_lock(Path(path))[0], SealedUse)


def log_sealed_use(path: Folder, *, reference: str, rubric: str, candidate: str) -> tuple[SealedUse, ...]:
    """Record one more use, and return them all."""
    log, lock = _log_and_lock(Path(path))
    with store.locked(lock):
        earlier = read_records(log, SealedUse)
        uses = (*earlier, SealedUse(len(earlier) + 1, reference, rubric, candidate))
        write_records(log, uses)
    return uses


def _log_and_lock(path: Path) -> tuple[Path, Path]:
    """Sets frozen from one study share its log, so that freezing again does not reset the count."""
    path = path.resolve()
    folder = path if path.is_dir() else path.parent
    study = folder.parent.parent if folder.parent.name == store.FROZEN else folder
    if (study / store.DESIGN).is_file():
        return study / LOG, study / store.LOCK
    if (folder / "reference.json").is_file() or path.is_dir():
        return folder / LOG, folder / store.LOCK
    return folder / f".{path.name}.{LOG}", folder / f".{path.name}{store.LOCK}"
