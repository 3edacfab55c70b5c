"""What a study does with codes: import, qualify, watch, adjudicate and freeze."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from calibrant.api.study import Folder, Names, as_names
from coders.reference.options import ReferenceOptions, Settings
from coders.study import adjudication, drift, freezing, importing, qualification, resolving, store
from coders.study.matching import SOLE_CODER
from coders.study.returned import read_returned
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import check_file, open_output
from instrument.results import Progress, no_progress
from instrument.texts.options import pairs_of


def import_codes(
    study: Folder,
    files: Any,
    *,
    coder: Names | Mapping[str, str] = (),
    force: bool = False,
    latest: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> importing.Import:
    """Record the codes in returned packets, or in any other layout that `read_reference` reads.

    Importing a file again changes nothing. A changed code is recorded as a correction, and the earlier one
    stays on record. Among a page's downloads the newest answer wins, and one that was cleared is withdrawn.
    A blank in any other file erases nothing. If any file has a problem, nothing is imported.

    Args:
        files: A file, a folder or list of them, or a DataFrame.
        coder: Whose codes a file holds, or {"name in the file": "name in the study"}.
        force: Go back to the codes of a file that has been corrected since.
        latest: Where the files cannot show it, take them as the coder's last word: in a conflict with the
            record, in a return to earlier codes, and in a workbook's blanks.
        options: Those of `read_reference`, such as `column`, `missing`, `scale` and `coded_by`.
    """
    with store.changing(Path(study)) as opened:
        read = read_returned(opened, files, options, progress)
        coded_by = Settings.of(opened.rubric, options, needs_text=False).coded_by or "unstated"
        return importing.import_codes(
            opened, read, renames=_renames(coder), coded_by=coded_by, force=force, latest=latest
        )


def code_history(study: Folder) -> importing.History:
    """Every code that was ever imported, corrected ones too, with its file and whether it counts."""
    return importing.history_of(store.open_study(Path(study)))


@recording_inputs()
def qualify_coder(
    study: Folder,
    coder: str,
    *,
    exact: float = 0.6,
    adjacent: float = 0.9,
    most_large_misses: int | None = None,
    out: Folder | None = None,
    force: bool = False,
) -> qualification.Qualification:
    """Score a trainee's latest training packet against the gold, and record the result.

    Args:
        exact: The share of codes that must equal the gold, on each indicator.
        adjacent: The share that must lie within one level of it.
        most_large_misses: How many may lie further off, on each indicator.
        out: Write the trainee's feedback to this HTML file.
    """
    _check_page(out)
    with store.changing(Path(study)) as opened:
        result = qualification.qualify(opened, coder, qualification.Bars(exact, adjacent, most_large_misses))
        if out is None:
            qualification.record_attempt(opened, result.record)
            return result
        from calibrant.reports.qualification import build

        with open_output(Path(out), force=force) as page:
            page.write(build(result).html)
            page.flush()
            qualification.record_attempt(opened, result.record)
        return result


@recording_inputs()
def coder_drift(study: Folder, *, out: Folder | None = None, force: bool = False) -> drift.Drift:
    """How far each coder lies from the hidden gold, the others and their own first codes, by batch.

    Args:
        out: Write the charts to this HTML file.
    """
    _check_page(out)
    result = drift.drift(store.open_study(Path(study)))
    if out is not None:
        from calibrant.reports.drift import build

        check_file(Path(out), force=force)
        build(result).save(out, force=force)
    return result


@recording_inputs()
def queue_disagreements(
    study: Folder,
    *,
    gap: int | None = None,
    out: Folder | None = None,
    names: bool = False,
    force: bool = False,
) -> adjudication.Queue:
    """Write the unresolved disagreements to a workbook, for the adjudicator to fill in.

    Args:
        gap: Queue codes at least this many levels apart: by default 2, or 1 on a scale of under four
            levels. A code against "cannot rate" is always queued.
        out: The .xlsx file. By default, a new one in the study's folder `packets`.
        names: Show speakers' names, and not "Speaker A".
    """
    from coders.study.packets.queue import write_queue

    opened = store.open_study(Path(study))
    return write_queue(
        opened, adjudication.queue(opened, gap), None if out is None else Path(out), names=names, force=force
    )


def resolve_disagreements(study: Folder, queue: Any, *, by: str, force: bool = False) -> resolving.Resolved:
    """Record each resolution and its reason. The coders' own codes stay as they are.

    Args:
        queue: The filled-in workbook, or any table of `unit_id`, `indicator`, `resolution` and `reason`.
        by: Who adjudicated.
        force: Go back to the resolutions of a file that has been changed since.
    """
    with store.changing(Path(study)) as opened:
        return resolving.resolve(opened, queue, by=by, force=force)


def freeze_study(
    study: Folder, *, coded_by: str | None = None, models: Names = (), partial: bool = False
) -> freezing.Frozen:
    """Write the codes, texts, probabilities and seal as the study's next reference set, in `frozen/N`.

    Args:
        coded_by: "people" or "model". Needed unless the imported files said so.
        models: Coders or adjudicators who are models, where the others are people.
        partial: Freeze although codes are still awaited.
    """
    with store.changing(Path(study)) as opened:
        return freezing.freeze(opened, coded_by=coded_by, models=as_names(models), partial=partial)


def _check_page(out: Folder | None) -> None:
    if out is not None and Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: this report is one page, not a folder. End its name in .html.")


def _renames(coder: Names | Mapping[str, str]) -> dict[str, str]:
    if isinstance(coder, Mapping):
        return dict(coder)
    given = [coder] if isinstance(coder, str) else coder
    sole = [name for name in given if "=" not in name]
    if len(sole) > 1:
        raise InputError("--coder NAME says whose one file is. For several, write each as THEIRS=OURS.")
    pairs = pairs_of([name for name in given if "=" in name], "--coder", "AB=ana")
    return dict(pairs) | dict.fromkeys([SOLE_CODER] * len(sole), "".join(sole))
