"""The MCP server: thin calls of the public API, kept inside some folders and cut to a readable length."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

import calibrant
from instrument.files.errors import InputError
from instrument.results import to_json
from instrument.rubric.catalog import built_in_names
from instrument.rubric.model import Rubric
from instrument.rubric.verdicts import verdicts_of

Document = dict[str, Any]
MOST_CHARACTERS = 40_000
#: Lists are cut to the first of these lengths that fits. None is so short as to cut an interval or the cuts.
LIST_LENGTHS = (200, 60, 20, 8, 5)
INSTRUCTIONS = (
    "Scores conversations with transparent rubrics, and measures how far to trust them. Scores describe "
    "wording on one occasion, not people. Repeat each result's verdicts, caveats and warnings with its "
    "figures."
)


class Tools:
    """Each public method is a tool. Relative paths start from the first folder."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [folder.resolve() for folder in folders]
        if missing := [str(folder) for folder in folders if not folder.is_dir()]:
            raise InputError(f"{name} is no folder." for name in missing)

    def parse_transcript(self, path: str) -> Document:
        """Read a transcript, and give its speakers and turns."""
        return _document(calibrant.parse_transcript(self._path(path)))

    def score_conversation(
        self, path: str, rubric: str = "dialogue", unit: Literal["speaker", "turn"] = "speaker"
    ) -> Document:
        """Score each speaker or turn of a transcript, or of a folder of them."""
        loaded = self._rubric(rubric)
        scores = calibrant.score(self._path(path), rubric=loaded, unit=unit)
        if _is_short(found := _document(scores, loaded)):
            return found
        found = _document(replace(scores, evidence=None, details=None), loaded)
        return found | {"left_out": "The evidence. Call extract_evidence for it."}

    def extract_evidence(self, path: str, indicator: str | None = None, rubric: str = "dialogue") -> Document:
        """The turns that show each behaviour, strongest first, with the words that earned their points."""
        loaded, names = self._rubric(rubric), [indicator] if indicator else []
        found = _document(
            calibrant.extract_evidence(self._path(path), rubric=loaded, indicators=names), loaded
        )
        turns = found["clear_turns"]
        by_indicator = {
            name: [_brief(t) for t in turns if t["indicator"] == name] for name in found["indicators"]
        }
        return _without(found, "hits", "skipped", "silent_turns") | {"clear_turns": by_indicator}

    def compare_conversations(self, first: str, second: str, rubric: str = "dialogue") -> Document:
        """Set two transcripts side by side: shares of talk, who answered whom, and the behaviours."""
        loaded = self._rubric(rubric)
        found = _document(
            calibrant.compare_conversations(self._path(first), self._path(second), rubric=loaded), loaded
        )
        for person in (person for one in found["conversations"] for person in one["participants"]):
            person["moments"] = list(map(_brief, person["moments"]))
        return found

    def analyze_cohort(
        self,
        path: str,
        indicator: str | None = None,
        sessions: str | None = None,
        by: str | None = None,
        reference: str | None = None,
        rubric: str = "dialogue",
    ) -> Document:
        """Describe a folder of transcripts. `by` is a column of the table `sessions`. `reference` is a coded
        sample, which corrects the figures for the tool's error."""
        loaded = self._rubric(rubric)
        cohort = calibrant.analyze_cohort(
            self._path(path),
            rubric=loaded,
            indicators=indicator or (),
            sessions=self._optional(sessions),
            by=by or (),
            reference=self._optional(reference),
        )
        found = _document(cohort, loaded)
        if _is_short(found):
            return found
        brief = {name: _without(own, "subgroups", "thirds") for name, own in found["indicators"].items()}
        left_out = "The figures of each subgroup and third. Ask for one indicator, or run calibrant cohort."
        return found | {"indicators": brief, "left_out": left_out}

    def explain_indicator(self, indicator: str, rubric: str = "dialogue") -> Document:
        """An indicator's definition, anchors, cuts, markers and limits."""
        loaded = self._rubric(rubric)
        return _document(calibrant.describe_rubric(loaded, indicator=indicator), loaded)

    def transcribe(
        self, path: str, backend: Literal["whisper", "wav2vec2", "pocketsphinx"], out: str
    ) -> Document:
        """Transcribe recordings on this computer into the new folder `out`. It needs the extra asr."""
        return _document(calibrant.transcribe(self._path(path), backends=backend, out=self._new(out)))

    def measure_reliability(
        self,
        reference: str,
        transcripts: str | None = None,
        scale: str | None = None,
        rubric: str = "dialogue",
    ) -> Document:
        """Agreement between coders and, given the text, between them and the tool, with a verdict."""
        loaded = self._rubric(rubric)
        result = calibrant.reliability(
            self._path(reference), rubric=loaded, transcripts=self._optional(transcripts), scale=scale
        )
        found = _document(result, loaded)
        for name, own in result.indicators.items():
            kept = _only(
                found["indicators"][name],
                "double_coded_units",
                "double_coded_groups",
                "outcome",
                "may_report",
                "next_steps",
            )
            tool = own.tool and {"verdict": own.tool.verdict, "qwk": own.tool.statistics["qwk"]}
            found["indicators"][name] = kept | json.loads(to_json({"alpha": own.alpha, "tool": tool}))
        return found

    def calibrate(
        self,
        reference: str,
        transcripts: str | None = None,
        fit: Literal["cuts", "weights", "phrases"] = "cuts",
        scale: str | None = None,
        out: str | None = None,
        rubric: str = "dialogue",
    ) -> Document:
        """Fit a rubric to coders' ratings, and judge it on held-out groups. `out` is a new folder."""
        result = calibrant.calibrate(
            self._path(reference),
            rubric=self._rubric(rubric),
            fit=fit,
            transcripts=self._optional(transcripts),
            scale=scale,
            out=self._new(out) if out else None,
        )
        found = _document(result, result.rubric)
        for name, own in found["indicators"].items():
            qwk = {when: own["held_out"][when]["qwk"] for when in ("before", "after", "gain")}
            kept = _only(own, "units", "groups", "decision", "reason", "verdict", "may_report", "next_steps")
            found["indicators"][name] = kept | {"held_out_qwk": qwk}
        return found

    def _path(self, given: str) -> Path:
        """A link counts where it leads, inside a folder too."""
        path = (self._folders[0] / given).resolve()
        for each in (path, *path.rglob("*")) if self._is_inside(path) else (path,):
            if not self._is_inside(each.resolve()):
                allowed = ", ".join(map(str, self._folders))
                raise InputError(f"{given} leads outside the folders that this server was given: {allowed}.")
        return path

    def _is_inside(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._folders))

    def _optional(self, given: str | None) -> Path | None:
        return self._path(given) if given else None

    def _new(self, given: str) -> Path:
        if (path := self._path(given)).exists():
            raise InputError(f"{given} exists, and the server replaces nothing. Name a new folder.")
        return path

    def _rubric(self, given: str) -> Rubric:
        is_built_in = given.partition("@")[0] in built_in_names() and Path(given).name == given
        return calibrant.load_rubric(given if is_built_in and not Path(given).exists() else self._path(given))


def build_server(folders: Sequence[Path]) -> MCPServer:
    server, tools = (
        MCPServer("calibrant", log_level="WARNING", instructions=INSTRUCTIONS, version=version("calibrant")),
        Tools(folders),
    )
    for name in vars(Tools):
        if not name.startswith("_"):
            server.tool()(_served(getattr(tools, name)))
    return server


def _served(tool: Callable[..., Document]) -> Callable[..., Document]:
    @wraps(tool)
    def call(**arguments: Any) -> Document:
        try:
            return _shortened(tool(**arguments))
        except (InputError, OSError, ValueError) as error:
            raise ToolError(str(error)) from None

    return call


def _document(result: Any, rubric: Rubric | None = None) -> Document:
    found: Document = json.loads(to_json(result))
    if rubric is None:
        return found
    verdicts = [one.model_dump(exclude={"digest"}) for one in verdicts_of(rubric)]
    about = {"signature": rubric.signature, "verdicts": verdicts or "not validated against coders"}
    return {"rubric": rubric.signature, "caveats": list(rubric.caveats)} | found | {"validation": about}


def _brief(turn: Document) -> Document:
    heaviest = [_only(hit, "marker", "text", "weight") for hit in turn["hits"][:3]]
    return turn | {"text": turn["text"][:600], "after": turn["after"][-200:], "hits": heaviest}


def _only(document: Document, *keys: str) -> Document:
    return {key: document[key] for key in keys if key in document}


def _without(document: Document, *keys: str) -> Document:
    return {key: value for key, value in document.items() if key not in keys}


def _is_short(document: Document) -> bool:
    return len(json.dumps(document)) <= MOST_CHARACTERS


def _shortened(document: Document) -> Document:
    """`shortened` gives the full length of each list that was cut. What qualifies a result is never cut."""

    def cut(value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {
                key: own if key in ("warnings", "caveats") else cut(own, key) for key, own in value.items()
            }
        if not isinstance(value, list):
            return value
        if len(value) > length:
            lengths[place] = max(len(value), lengths.get(place, 0))
        return [cut(own, place) for own in value[:length]]

    short = document
    for length in LIST_LENGTHS:
        if _is_short(short):
            break
        lengths: dict[str, int] = {}
        short = cut(document, "")
        short |= {"shortened": {"each_list_to": length, "from": lengths}} if lengths else {}
    return short
