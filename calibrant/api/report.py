"""Any result as a page, with its figures and tables."""

from calibrant.reports.folder import report_of
from calibrant.reports.page import Report
from instrument.results import Result

__all__ = ["Report", "report"]


def report(result: Result) -> Report:
    """The HTML report of a result. Its `figures` and `tables` show in Jupyter and can be saved one by one."""
    return report_of(result)
