"""A coding study. Its steps are functions of the layers below, but for the two that write a report."""

from pathlib import Path

import calibrant
from calibration.agreement.budget import plan_budget
from calibration.agreement.planning import plan_study
from coders.study import drift, qualification, store
from coders.study.adjudication import queue_disagreements, resolve_disagreements
from coders.study.arguments import Folder
from coders.study.assigning import assign_coders, revise_codebook
from coders.study.freezing import freeze_study
from coders.study.gold import add_gold
from coders.study.importing import code_history, import_codes
from coders.study.packets.writing import write_packets
from coders.study.sampling import sample_study
from coders.study.status import study_status
from coders.study.top_up import top_up_study
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import check_file

__all__ = [
    "add_gold",
    "assign_coders",
    "code_history",
    "coder_drift",
    "freeze_study",
    "import_codes",
    "plan_budget",
    "plan_study",
    "qualify_coder",
    "queue_disagreements",
    "resolve_disagreements",
    "revise_codebook",
    "sample_study",
    "study_status",
    "top_up_study",
    "write_packets",
]  # fmt: skip


@recording_inputs()
def qualify_coder(
    study: Folder,
    coder: str,
    *,
    exact: float = 0.6,
    adjacent: float = 0.9,
    most_large_misses: int | None = None,
    kappa: float = 0.6,
    out: Folder | None = None,
    force: bool = False,
) -> qualification.Qualification:
    """Score a trainee's latest training packet against the gold, and record the result.

    Args:
        exact: The share of codes that must equal the gold, on each indicator.
        adjacent: The share that must lie within one level of it.
        most_large_misses: How many may lie further off, on each indicator.
        kappa: For yes/no codes and categories, the least Cohen's kappa with the gold.
        out: Write the trainee's feedback to this HTML file.
    """
    _check_page(out, force)
    with store.changing(study) as opened:
        bars = qualification.Bars(exact, adjacent, most_large_misses, kappa)
        result = qualification.qualify(opened, coder, bars)
    if out is not None:
        calibrant.report(result).save(out, force=force)
    return result


@recording_inputs()
def coder_drift(study: Folder, *, out: Folder | None = None, force: bool = False) -> drift.Drift:
    """How far each coder lies from the hidden gold, the others and their own first codes, by batch.

    Args:
        out: Write the charts to this HTML file.
    """
    _check_page(out, force)
    result = drift.drift(store.open_study(study))
    if out is not None:
        calibrant.report(result).save(out, force=force)
    return result


def _check_page(out: Folder | None, force: bool) -> None:
    if out is not None:
        if Path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{out}: this report is one page, not a folder. End its name in .html.")
        check_file(Path(out), force=force)
