"""Any result as a page, with its figures and tables."""

from importlib import import_module

from calibrant.reports.page import Report
from instrument.results import Result

__all__ = ["Report", "report"]

# By class name, so that one report does not load the libraries of all the others.
_BUILDERS = {
    "Calibration": "calibration",
    "Cohort": "cohort",
    "Drift": "drift",
    "ExtractedEvidence": "evidence",
    "Qualification": "qualification",
    "Reliability": "reliability",
    "Retest": "retest",
    "Validation": "validate",
}


def report(result: Result) -> Report:
    """The HTML report of a result. Its `figures` and `tables` show in Jupyter and can be saved one by one."""
    kind = type(result).__name__
    if kind not in _BUILDERS:
        raise TypeError(f"There is no report for a {kind}. There is one for: {', '.join(_BUILDERS)}.")
    built: Report = import_module(f"calibrant.reports.{_BUILDERS[kind]}").build(result)
    return built
