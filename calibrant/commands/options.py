"""Options that several commands share, so that they read alike everywhere."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
Force = Annotated[bool, Option("--force", help="Replace output that already exists.")]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="Seed for every random draw.")]
Rubric = Annotated[
    str, Option("--rubric", metavar="RUBRIC", help="dialogue, stress, name@version, or a rubric file.")
]
OutFolder = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Write the report and its tables to this folder.")
]
Groups = Annotated[
    Path | None,
    Option("--groups", metavar="FILE", help="A table of conversation and group_id, to put several together."),
]
Jobs = Annotated[int, Option("--jobs", min=1, metavar="N", help="Processes to use. Output is the same.")]
Segments = Annotated[
    int, Option("--segments", min=1, max=100, metavar="N", help="3 takes opening, middle and closing thirds.")
]
OutFile = Annotated[
    Path | None, Option("--out", metavar="FILE", help="Write to this file. Its extension gives the format.")
]
Registry = Annotated[
    Path | None,
    Option(
        "--registry",
        metavar="DIR",
        help="The folder of releases. [default: CALIBRANT_REGISTRY, else releases]",
    ),
]
