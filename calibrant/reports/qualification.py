"""A trainee's result, with feedback on each miss."""

from collections import defaultdict

from calibrant.exhibit import Table, named, share, verdict
from calibrant.reports.page import Report, render
from coders.study.qualification import Qualification

OUTCOMES = {True: "passed", False: "not passed", None: "not tested"}


def build(result: Qualification) -> Report:
    misses = defaultdict(list)
    for miss in result.misses:
        misses[miss.item].append(miss)
    passages = [
        (number, page, missed)
        for number, page in enumerate(result.pages, 1)
        if (missed := [(speaker, misses[item]) for item, speaker in page.units if item in misses])
    ]
    page_html = render("qualification.html", result, passages=passages)
    return Report(page_html, sheets={"indicators": result.to_frame()})


def marks(result: Qualification) -> Table:
    rows = []
    for name, r in result.indicators.items():
        figures = (r.kappa,) if r.kappa else ("", share(r.adjacent), r.large_misses, r.bias)
        rows.append((named(name), verdict(OUTCOMES[r.passed]), r.units, share(r.exact), *figures))
    return Table("Indicator | Result | Units | Exact | Kappa | Within one | Large misses | Bias", rows)
