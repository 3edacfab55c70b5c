"""The pass marks, for every command that gives a verdict. None stands for the default."""

from typing import Annotated, Any

from typer import Option


def _mark(flag: str, text: str) -> Any:
    return Option(flag, metavar="X", help=text)


MinAlpha = Annotated[float | None, _mark("--min-alpha", "Pass mark for the coders' alpha. [default: 0.667]")]
MinQwk = Annotated[float | None, _mark("--min-qwk", "Pass mark for the tool's QWK. [default: 0.7]")]
MaxDegradation = Annotated[
    float | None,
    _mark("--max-degradation", "How far its QWK may fall below a second coder's. [default: 0.1]"),
]
MaxSmd = Annotated[
    float | None, _mark("--max-smd", "Its largest standardised mean difference. [default: 0.15]")
]
MaxSubgroupGap = Annotated[
    float | None, _mark("--max-subgroup-gap", "Its largest standardised gap for a subgroup. [default: 0.1]")
]
Epsilon = Annotated[
    float | None, _mark("--epsilon", "Alt-test margin: 0.2 for experts, 0.1 for a crowd. [default: 0.15]")
]


def given_marks(**marks: float | None) -> dict[str, float]:
    """The keywords for `PassMarks`."""
    return {name: value for name, value in marks.items() if value is not None}
