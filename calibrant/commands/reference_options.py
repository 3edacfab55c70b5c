"""The options of every command that takes `--reference`."""

from pathlib import Path
from typing import Annotated

from typer import Option

Reference = Annotated[
    list[Path],
    Option("--reference", metavar="PATH", help="Coded file, folder of them, or frozen set. Repeatable."),
]
Transcripts = Annotated[
    list[Path] | None,
    Option("--transcripts", metavar="PATH", help="The transcripts or texts that were coded. Repeatable."),
]
Scale = Annotated[
    str | None,
    Option("--scale", metavar="LO..HI", help="The codes' range, if not the rubric's. 1..-3 reverses."),
]
Continuous = Annotated[bool, Option("--continuous", help="Allow fractions among the codes.")]
Map = Annotated[
    list[str] | None,
    Option("--map", metavar="THEIRS=OURS", help="The rubric's indicator for one in the file. Repeatable."),
]
Missing = Annotated[
    list[str] | None,
    Option(
        "--missing", metavar="CODE", help="A code that means missing; NAME=CODE for one variable. Repeatable."
    ),
]
Column = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="ROLE=HEADER", help="What a column holds, such as coder=Initials. Repeatable."
    ),
]
Labels = Annotated[
    list[str] | None,
    Option("--label", metavar="WORDS=CODE", help="The code that a word stands for, as Often=3. Repeatable."),
]
Repeats = Annotated[
    Path | None, Option("--repeats", metavar="PATH", help="Second ratings by the same coders.")
]
Loops = Annotated[
    Path | None,
    Option("--loops", metavar="FILE", help="For a Qualtrics loop: a table of each iteration and its unit."),
]
CodedBy = Annotated[
    str | None, Option("--coded-by", metavar="WHO", help="Who gave the codes: people or model.")
]
