"""What goes into a release, gathered with every name and quotation left behind."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from instrument.checking import check
from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.files.json_documents import read_json
from instrument.results import to_json
from instrument.rubric.catalog import built_in_names, load_rubric
from instrument.rubric.editing import placeholders
from instrument.rubric.model import Rubric

FIT_FILE, REPORT_FILE, SHAREABLE_REPORT_FILE = "fit.json", "report.html", "report-shareable.html"
# Lists of what is safe, so that a key added later stays private until someone has thought about it.
_PUBLIC_FIT = (
    "format",
    "methods",
    "rubric",
    "started_from",
    "settings",
    "pass_marks",
    "indicators",
    "not_coded",
    "sealed",
    "overlap",
)
_PUBLIC_REFERENCE = (
    *("digest", "coded_by", "codebook_version", "indicators", "mapped_from", "continuous", "scale"),
    *("units", "groups", "coders", "sealed_units", "weighted", "read_with"),
)
_SELF_REPORT_FOLDER, _SELF_REPORT_FILE = "public", "validation.json"


def gather(source: Path, attachments: Sequence[Path]) -> tuple[Rubric, dict[str, Any] | None, dict[str, str]]:
    """The rubric, its fit's public figures, and the files of evidence.

    `source` is a folder that `calibrate` wrote, or a rubric file.
    """
    rubric = load_rubric(source)
    if rubric.name in built_in_names():
        raise InputError(
            f"{source} holds {rubric.signature}, which is built in and already published. Cite that "
            f"signature, and share {SHAREABLE_REPORT_FILE} as your evidence."
        )
    if places := list(placeholders(rubric)):
        raise InputError(
            f"{source}: {place} still has the draft's placeholder. Write your own in the rubric's file."
            for place in places
        )
    check(rubric)
    folder = source if source.is_dir() else source.parent
    files = {}
    if fit := public_fit(folder, rubric):
        files = {FIT_FILE: to_json(fit), REPORT_FILE: read_text(folder / SHAREABLE_REPORT_FILE).text}
    elif source.is_dir() and (folder / FIT_FILE).exists():
        raise InputError(
            f"{folder / FIT_FILE} does not evaluate {rubric.signature}. Calibrate that rubric, or name its "
            "file to publish it as not validated."
        )
    for number, path in enumerate(attachments, start=1):
        files |= {f"self-report-{number}/{name}": text for name, text in _self_report(path, rubric).items()}
    return rubric, fit, files


def public_fit(folder: Path, rubric: Rubric) -> dict[str, Any] | None:
    if not (folder / FIT_FILE).is_file():
        return None
    fit = read_json(folder / FIT_FILE)
    try:
        if fit["rubric"]["signature"] != rubric.signature or fit["scores"]:
            return None
        reference = {key: fit["reference"][key] for key in _PUBLIC_REFERENCE if key in fit["reference"]}
        reference["account"] = {k: v for k, v in fit["reference"]["account"].items() if isinstance(v, int)}
        for indicator in fit["indicators"].values():
            indicator.pop("next_steps", None)  # they name coders
        return {key: fit[key] for key in _PUBLIC_FIT if key in fit} | {"reference": reference}
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{folder / FIT_FILE} is not as calibrate wrote it. Run calibrate again.") from None


def _self_report(path: Path, rubric: Rubric) -> dict[str, str]:
    folder = path / _SELF_REPORT_FOLDER if (path / _SELF_REPORT_FOLDER).is_dir() else path
    figures = read_json(folder / _SELF_REPORT_FILE) if (folder / _SELF_REPORT_FILE).is_file() else None
    if not isinstance(figures, dict) or not figures.get("names_removed"):
        raise InputError(f"--attach {path}: give a folder that `calibrant validate --out` wrote.")
    if figures.get("rubric") != rubric.signature:
        raise InputError(
            f"--attach {path} was made with {figures.get('rubric')}, not {rubric.signature}. "
            "Run `calibrant validate` again with this rubric."
        )
    return {_SELF_REPORT_FILE: to_json(figures), REPORT_FILE: read_text(folder / REPORT_FILE).text}
