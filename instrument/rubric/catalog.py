"""Finding a rubric and the one that it extends, and refusing one that is not what it claims to be."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from instrument.files.errors import InputError
from instrument.files.json_documents import read_json
from instrument.prose import quoted
from instrument.rubric.derivation import Tables, completed, differences
from instrument.rubric.model import Rubric
from instrument.rubric.toml_file import DERIVED_FORMAT, complete_text, derived_text, read_tables, rubric_from

BUILT_IN = Path(__file__).resolve().parent.parent / "rubrics"
REGISTRY_VARIABLE = "CALIBRANT_REGISTRY"
DEFAULT_REGISTRY = "releases"
RUBRIC_FILE = "rubric.toml"
RELEASE_FILE = "release.json"
_CITATION = re.compile(r"(?P<name>[a-z0-9][a-z0-9._-]*)@(?P<version>\d+\.\d+\.\d+)(\+(?P<digest>[0-9a-f]+))?")

RubricSource = Rubric | str | os.PathLike[str]


def load_rubric(
    source: RubricSource = "dialogue", *, registry: str | os.PathLike[str] | None = None
) -> Rubric:
    """Load `dialogue` or `stress` (the newest built-in version), `name@version`, or a file.

    `name@version` is looked up among the built-in rubrics, then in the `registry` folder: by default
    the one that CALIBRANT_REGISTRY names, else `releases`. A folder stands for its `rubric.toml`.
    """
    if isinstance(source, Rubric):
        return source
    if isinstance(source, str) and source in built_in_names():
        return _built_in(source, built_in_versions(source)[-1])
    folder = registry_folder(registry)
    if isinstance(source, str) and (cited := _CITATION.fullmatch(source)):
        rubric = _released(cited["name"], cited["version"], folder)
        if not rubric.signature.startswith(source):
            raise InputError(
                f"{source} was asked for, but that version is {rubric.signature}. Check its source."
            )
        return rubric
    path = rubric_file(source)
    if not path.exists():
        raise InputError(f"No rubric {str(path)!r}. Give a rubric file, or {_choices(folder)}.")
    return _checked(path)


def rubric_file(source: str | os.PathLike[str]) -> Path:
    """A folder stands for its `rubric.toml`."""
    return Path(source) / RUBRIC_FILE if Path(source).is_dir() else Path(source)


def read_rubric(path: Path) -> tuple[Rubric, str | None]:
    """The rubric in a file, and the signature that the file records, which may be stale."""
    tables = _complete_tables(path)
    recorded = tables.pop("signature", None)
    return rubric_from(tables, source=str(path)), None if recorded is None else str(recorded)


def rubric_text(rubric: Rubric, *, signed: bool = True) -> str:
    """The rubric as TOML: derived from its nearest built-in ancestor, or complete if it has none.

    Any other ancestor is a file that may move or change. If the text is signed, an edit without a new
    version is caught; if not, it is a draft.
    """
    if ancestor := built_in_ancestor(rubric):
        inherited = _heritage(_as_tables(ancestor), ancestor.signature)
        stated = differences(inherited, _as_tables(rubric))
        if _gives_back(rubric, inherited, stated):
            return derived_text(rubric, {"extends": ancestor.signature} | stated, signed=signed)
    return complete_text(rubric, signed=signed)


def built_in_ancestor(rubric: Rubric) -> Rubric | None:
    """The nearest, which may be the rubric itself."""
    for signature in (rubric.signature, *reversed(rubric.lineage)):
        if (cited := _CITATION.fullmatch(signature)) and _built_in_tables(signature):
            return _built_in(cited["name"], cited["version"])
    return None


def built_in_releases() -> list[tuple[str, str]]:
    """The name and version of each built-in rubric, oldest first within a name."""
    stems = (path.stem.rpartition("-") for path in BUILT_IN.glob("*.toml"))
    return _in_order((name, version) for name, _, version in stems)


def built_in_names() -> list[str]:
    return sorted({name for name, _ in built_in_releases()})


def built_in_versions(name: str) -> list[str]:
    """Oldest first."""
    return [version for named, version in built_in_releases() if named == name]


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def registry_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """Releases lie in it as `NAME/VERSION/`."""
    return Path(given or os.environ.get(REGISTRY_VARIABLE) or DEFAULT_REGISTRY)


def published(registry: Path) -> list[tuple[str, str]]:
    """The name and version of each release in a registry, oldest first within a name."""
    folders = ((path.parent.parent.name, path.parent.name) for path in registry.glob(f"*/*/{RUBRIC_FILE}"))
    return _in_order((name, version) for name, version in folders if _CITATION.fullmatch(f"{name}@{version}"))


def _in_order(releases: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(releases, key=lambda release: (release[0], version_key(release[1])))


def published_signature(rubric: Rubric) -> str | None:
    """That of the release with this rubric's name and version, if it is built in or in the registry."""
    if rubric.version in built_in_versions(rubric.name):
        return _built_in(rubric.name, rubric.version).signature
    return _manifest_signature(registry_folder() / rubric.name / rubric.version)


def _manifest_signature(folder: Path) -> str | None:
    manifest = read_json(folder / RELEASE_FILE) if (folder / RELEASE_FILE).is_file() else None
    return manifest.get("rubric") if isinstance(manifest, dict) else None


@cache
def _built_in(name: str, version: str) -> Rubric:
    return read_rubric(BUILT_IN / f"{name}-{version}.toml")[0]


@cache
def _built_in_tables(signature: str) -> Tables | None:
    """A built-in file records its signature, so what extends it need not wait for its digest."""
    cited = _CITATION.fullmatch(signature)
    if not cited or cited["version"] not in built_in_versions(cited["name"]):
        return None
    tables = _complete_tables(BUILT_IN / f"{cited['name']}-{cited['version']}.toml")
    return tables if tables["signature"] == signature else None


def _complete_tables(path: Path) -> Tables:
    stated = read_tables(path)
    if stated.get("format") != DERIVED_FORMAT and "extends" not in stated:
        return stated
    signature = str(stated.pop("extends", ""))
    if stated.pop("format", None) != DERIVED_FORMAT or not signature:
        raise InputError(f"{path}: a derived rubric needs both `format = {DERIVED_FORMAT}` and `extends`.")
    if not (tables := _built_in_tables(signature)):
        known = (_built_in(name, version).signature for name, version in built_in_releases())
        raise InputError(
            f"{path} extends {signature!r}, which is not the signature of a built-in rubric. Upgrade "
            f"Calibrant if a newer one wrote the file, or give one of {', '.join(known)}."
        )
    try:
        return completed(_heritage(tables, signature), stated)
    except InputError as error:
        raise InputError(f"{path}: {problem}." for problem in error.problems) from None


def _heritage(tables: Tables, signature: str) -> Tables:
    """What a rubric hands down: all but its identity, and itself as the parent."""
    kept = {key: value for key, value in tables.items() if key not in ("name", "version", "signature")}
    return kept | {"parent": signature}


def _as_tables(rubric: Rubric) -> Tables:
    return rubric.model_dump(mode="json", exclude_defaults=True)


def _gives_back(rubric: Rubric, inherited: Tables, stated: Tables) -> bool:
    """It does not if inherited indicators were reordered, or a list holds "..." as an entry of its own."""
    try:
        again = Rubric.model_validate(completed(inherited, stated))
    except ValueError:
        return False
    return again == rubric and list(again.indicators) == list(rubric.indicators)


def _released(name: str, version: str, registry: Path) -> Rubric:
    if version in built_in_versions(name):
        return _built_in(name, version)
    path = registry / name / version / RUBRIC_FILE
    if not path.is_file():
        raise InputError(
            f"No rubric {name}@{version}: it is not built in, and {path} does not exist. "
            f"Set {REGISTRY_VARIABLE} to the folder that it was published in, or use {_choices(registry)}."
        )
    rubric = _checked(path)
    if (rubric.name, rubric.version) != (name, version):
        raise InputError(f"{path} holds {rubric.signature}, not {name}@{version}. Restore the release.")
    return rubric


def _checked(path: Path) -> Rubric:
    rubric, recorded = read_rubric(path)
    released = _manifest_signature(path.parent) if path.name == RUBRIC_FILE else None
    if released not in (None, rubric.signature):
        raise InputError(
            f"{path} was published as {released}, but is now {rubric.signature}. A release never changes: "
            "restore it, and make your edits in a copy."
        )
    reserved = rubric.name in built_in_names()
    is_built_in = rubric.version in built_in_versions(rubric.name)
    if reserved and not (is_built_in and rubric.digest == _built_in(rubric.name, rubric.version).digest):
        raise InputError(
            f"{path} is named {rubric.name}@{rubric.version} but differs from the built-in rubric, and the "
            f"name {rubric.name!r} is reserved. Give it a name and version of its own: "
            f"calibrant rubric bump {quoted(path)} --name {rubric.name}-local"
        )
    if recorded and recorded.startswith(f"{rubric.name}@{rubric.version}+") and recorded != rubric.signature:
        raise InputError(
            f"{path} was edited without a new version: it was {recorded}, and its digest is now "
            f"{rubric.digest}. Give it a new version: calibrant rubric bump {quoted(path)}"
        )
    return rubric


def _choices(registry: Path) -> str:
    versions = (f"{name}@{version}" for name, version in (*built_in_releases(), *published(registry)))
    return f"one of {', '.join([*built_in_names(), *versions])}"
