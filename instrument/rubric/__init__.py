"""The rubric: one TOML file that holds all that can change a score."""

from instrument.rubric.catalog import built_in_names, built_in_versions, load_rubric, read_rubric, rubric_text
from instrument.rubric.model import Indicator, MinimalPair, Rubric
from instrument.rubric.wording import Marker

__all__ = [
    "Indicator",
    "Marker",
    "MinimalPair",
    "Rubric",
    "built_in_names",
    "built_in_versions",
    "load_rubric",
    "read_rubric",
    "rubric_text",
]
