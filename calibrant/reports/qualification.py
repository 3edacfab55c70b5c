"""A trainee's result, with feedback on each miss."""

from collections import defaultdict

from calibrant.reports.page import Report, render
from coders.study.qualification import Qualification


def build(result: Qualification) -> Report:
    misses = defaultdict(list)
    for miss in result.misses:
        misses[miss.item].append(miss)
    passages = [
        (number, page, missed)
        for number, page in enumerate(result.pages, 1)
        if (missed := [(speaker, misses[item]) for item, speaker in page.units if item in misses])
    ]
    html = render("qualification.html", result=result, passages=passages, codebook=result.wording)
    return Report(html, tables={"indicators": result.to_frame()})
