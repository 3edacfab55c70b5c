"""Finding a rubric by name, version or path, and refusing one that is not what it claims to be."""

import os
import re
from functools import cache
from pathlib import Path

from instrument.files.errors import InputError
from instrument.files.json_documents import read_json
from instrument.files.names import quoted
from instrument.rubric.model import Rubric
from instrument.rubric.toml_file import read_rubric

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
    path = Path(source) / RUBRIC_FILE if Path(source).is_dir() else Path(source)
    if not path.exists():
        raise InputError(f"No rubric {str(path)!r}. Give a rubric file, or {_choices(folder)}.")
    return _checked(path)


def built_in_names() -> list[str]:
    return sorted({path.stem.rpartition("-")[0] for path in BUILT_IN.glob("*.toml")})


def built_in_versions(name: str) -> list[str]:
    """Oldest first."""
    stems = (path.stem.rpartition("-") for path in BUILT_IN.glob("*.toml"))
    return sorted((version for found, _, version in stems if found == name), key=version_key)


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def registry_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """Releases lie in it as `NAME/VERSION/`."""
    return Path(given or os.environ.get(REGISTRY_VARIABLE) or DEFAULT_REGISTRY)


def published(registry: Path) -> list[tuple[str, str]]:
    """The name and version of each release in a registry, oldest first within a name."""
    found = ((path.parent.parent.name, path.parent.name) for path in registry.glob(f"*/*/{RUBRIC_FILE}"))
    releases = [(name, version) for name, version in found if _CITATION.fullmatch(f"{name}@{version}")]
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
    built_in = [(name, version) for name in built_in_names() for version in built_in_versions(name)]
    versions = (f"{name}@{version}" for name, version in (*built_in, *published(registry)))
    return f"one of {', '.join([*built_in_names(), *versions])}"
