"""A release's validation card, in Markdown, item by item after the GRRAS checklist."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from calibrant import formatting
from calibrant.reports.page import render
from calibration.fit.evaluation import adoption_rule
from instrument.files.errors import InputError
from instrument.rubric.model import Rubric
from reliability.estimate import Estimate

#: What GRRAS asks that only the researcher knows.
TOPICS = {
    "subjects": "whose talk or texts the rubric is meant for, and who was in the sample",
    "raters": "who the coders were, and their training",
    "background": "what was known about the rubric's agreement before",
    "sample_size": "why this many conversations and coders",
    "sampling": "how the sample was drawn",
    "process": "how coding was done, and what coders could not see",
    "independence": "whether coders worked independently",
    "relevance": "what these results mean for using the scores",
}


def validation_card(
    rubric: Rubric, fit: Mapping[str, Any] | None, statements: Mapping[str, str], *, has_self_report: bool
) -> str:
    if unknown := sorted(statements.keys() - TOPICS.keys()):
        raise InputError(
            f"--state {topic}: no such topic. Choose from: {', '.join(TOPICS)}." for topic in unknown
        )
    stated = {
        topic: statements.get(topic, "").strip() or Markup(f"*Not stated: {question}.*")
        for topic, question in TOPICS.items()
    }
    adoption = fit and adoption_rule(fit["settings"]["fit"])
    return render(
        "validation_card.md",
        rubric,
        fit=fit,
        stated=stated,
        adoption=adoption,
        has_self_report=has_self_report,
    )


def shown(stored: Mapping[str, Any]) -> str:
    return formatting.estimate(Estimate(stored["estimate"], stored["ci"]))
