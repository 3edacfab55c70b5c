"""The test-retest report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from calibrant.reports.figures import Figure
from calibrant.reports.page import Report, render
from calibrant.reports.retest_figures import agreement_figure, causes_figure, movement_figure
from calibrant.reports.sharing import numbered, shareable_warnings
from calibration.retest.agreement import FEWEST_GROUPS, VERDICTS
from calibration.retest.flags import FLAGS
from calibration.retest.results import Retest, estimate_columns

TONES = {
    "survives": "good",
    "raw only": "good",
    "groups only": "caution",
    "fails": "bad",
    "uncertain": "neutral",
}


def build(result: Retest) -> Report:
    figures = {
        "agreement": agreement_figure(result),
        "movement": movement_figure(result),
        "causes": causes_figure(result),
    }
    rows = {"recordings": _recordings, "movement": _movement, "markers": _markers, "pairs": _pairs}
    tables = {name: pd.DataFrame(list(of(result))) for name, of in rows.items()}
    tables = {"agreement": result.to_frame(), **tables}
    return Report(_page(result, figures), figures, tables, _page(result, figures, shareable=True))


def _page(result: Retest, figures: dict[str, Figure], *, shareable: bool = False) -> str:
    names = {found.recording for backend in result.backends.values() for found in backend.recordings}
    return render(
        "retest.html",
        shareable=shareable,
        warnings=shareable_warnings(result.warnings) if shareable else result.warnings,
        recording_names=numbered("Recording", names) if shareable else {name: name for name in names},
        result=result,
        backends=result.backends,
        pairs={
            key: p
            for p in result.pairs
            for key in ((p.indicator, p.first, p.second), (p.indicator, p.second, p.first))
        },
        figures=figures,
        flags=FLAGS,
        verdicts=VERDICTS,
        fewest_groups=FEWEST_GROUPS,
        tones=TONES,
    )


def _recordings(result: Retest) -> Iterator[dict[str, Any]]:
    for name, backend in result.backends.items():
        for recording in backend.recordings:
            yield {"backend": name} | vars(recording)


def _movement(result: Retest) -> Iterator[dict[str, Any]]:
    for name, backend in result.backends.items():
        for indicator, found in backend.indicators.items():
            for cause, moved in found.movement.items():
                yield {"backend": name, "indicator": indicator, "cause": cause} | estimate_columns(
                    moved, "bias", "size"
                )


def _markers(result: Retest) -> Iterator[dict[str, Any]]:
    for name, backend in result.backends.items():
        for change, markers in (("lost", backend.markers_lost), ("gained", backend.markers_gained)):
            for marker in markers:
                counts = {key: value for key, value in vars(marker).items() if key != "examples"}
                for example in marker.examples:
                    wordings = {
                        "baseline_wording": str(example.baseline),
                        "backend_wording": str(example.backend),
                    }
                    place = {"recording": example.recording, "cause": example.cause}
                    yield {"backend": name, "change": change} | counts | place | wordings


def _pairs(result: Retest) -> Iterator[dict[str, Any]]:
    for pair in result.pairs:
        names = {"first": pair.first, "second": pair.second, "indicator": pair.indicator, "units": pair.units}
        yield names | estimate_columns(pair, "icc", "flip_rate")
