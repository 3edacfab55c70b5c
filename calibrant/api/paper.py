"""Writing a paper's methods and results."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from calibrant.paper import agreement, evidence
from calibrant.paper.document import Json, PaperFigure, PaperTable, Part, blocks_of
from calibrant.paper.latex import bibtex_text, figure_file, latex_text
from calibrant.paper.word import word_bytes
from calibrant.reports.drawing import figure_bytes
from calibrant.reports.page import Report
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.json_documents import read_json
from instrument.files.output import write_folder
from instrument.results import Result

PathLike = str | os.PathLike[str]
_WRITERS: dict[str, Callable[[Json], Part]] = {
    "reliability.json": agreement.reliability,
    "fit.json": agreement.calibration,
    "comparison.json": agreement.comparison,
    "validation.json": evidence.self_report,
    "retest.json": evidence.retest,
    "cohort.json": evidence.cohort,
}
EXAMPLE = (
    "These are figures of Calibrant's example study, which is model-written and no evidence of validity."
)


@dataclass(frozen=True)
class Paper(Result):
    folder: Path
    files: tuple[str, ...]
    tables: int
    figures: int
    warnings: tuple[str, ...]


@recording_inputs()
def write_paper(runs: PathLike | Sequence[PathLike], *, out: PathLike, force: bool = False) -> Paper:
    """Write methods, results, tables, figures and references, as `paper.docx` and `paper.tex`.

    `runs` are folders that `reliability`, `calibrate`, `compare`, `validate`, `retest` or `cohort` wrote.
    """
    folders = [runs] if isinstance(runs, str | os.PathLike) else runs
    if not folders:
        raise InputError("Give at least one folder of results.")
    parts = [part for folder in dict.fromkeys(map(Path, folders)) for part in _parts(folder)]
    blocks, works = blocks_of(parts)
    charts = {str(b.number): b.content.chart for b in blocks if isinstance(b.content, PaperFigure)}
    drawn = {int(number): figure for number, figure in Report("", charts=charts).figures.items()}
    files: dict[str, str | bytes] = {
        "paper.docx": word_bytes(
            blocks, works, {n: figure_bytes(figure, "png") for n, figure in drawn.items()}
        ),
        "paper.tex": latex_text(blocks),
        "references.bib": bibtex_text(works),
        **{figure_file(number): figure_bytes(figure, "pdf") for number, figure in drawn.items()},
    }
    write_folder(Path(out), files, force=force)
    is_open = any("[Say " in text for part in parts for text in part.methods)
    warnings = ("The codes do not say who coded. Fill that in where the methods say so.",) * is_open
    tables = sum(isinstance(block.content, PaperTable) for block in blocks)
    return Paper(Path(out), tuple(files), tables, len(drawn), warnings)


def _parts(folder: Path) -> Iterator[Part]:
    if not (present := [name for name in _WRITERS if (folder / name).is_file()]):
        raise InputError(
            f"{folder} holds no result. Give a folder that --out wrote, with one of: {', '.join(_WRITERS)}."
        )
    for name in present:
        run = read_json(folder / name)
        try:
            part = _WRITERS[name](run)
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                f"{folder / name} is not as this Calibrant writes it. Run its command again."
            ) from None
        part.methods += [EXAMPLE] * any("the example study" in text for text in run.get("warnings", ()))
        yield part
