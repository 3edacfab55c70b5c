"""Speakers and speech in the cues of WebVTT, SRT and SBV files, which in the wild follow no standard."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.transcripts.front_matter import LEFT_OUT
from instrument.transcripts.labels import ends_sentence, is_label, is_name
from instrument.transcripts.layouts import COLON, LAYOUTS, best_reading
from instrument.transcripts.markup import CLOCK, decode_entities, filled_lines, seconds, strip_styling
from instrument.transcripts.prose import warn_of_doubts
from instrument.transcripts.transcript import Segments

# The times are read leniently, so that a slip in one does not turn the line into speech.
TIMING = re.compile(
    r"^[ \t]*+(\d{1,4}:[^\s-]{1,20}?)(?:[ \t]*+-->[ \t]*+|(?<=\.\d{3}),(?=\d+:\d\d:))"
    r"(\S*+)(?:[ \t]++\S+:\S++)*+[ \t]*+$",
    re.MULTILINE,
)
_CUT_TIMING = re.compile(r"\d\d:[\d:.,]*(?: -{0,2}>? ?[\d:]*)?")
_GENERATED_ID = re.compile(r"\d+|[\da-f]{8}-[\da-f-]{27}\S*")
_COMMENT = re.compile(r"(?<=\n\n)(?:NOTE(?=\s)|STYLE\n|REGION\n)[^\n]*(?:\n[^\n]+)*")
_UNPADDED = re.compile(r"\d:\d:|\d:\d+:\d(?!\d)")

#: YouTube's echo of a line lasts 10 ms.
ECHO_SECONDS = 0.05
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,100})?(?:\s([^<>]{0,200}))?>")
_HIGHLIGHT = re.compile(r"<(?:[ubi]|font|span|c\.[\w.#-]+)\b[^<>]{0,100}>")
_WHISPERX_LABEL = re.compile(r"\[([^\[\]]{1,100})\]:")
_LAYOUTS = [layout for layout in LAYOUTS if layout is COLON or layout.name == "bracketed"]
_NOSCRIBE_LABEL = re.compile(r"S\d\d(?::|$)")
_NOSCRIBE_TIME = re.compile(r"\d\d:\d\d:\d\d")
_TIME_MARK = re.compile(rf"\[{CLOCK}\]")


class Cue(NamedTuple):
    start: float | None
    end: float | None
    #: Rows as they are shown, blank ones included.
    rows: list[str]


#: The cues that show anything, each with its filled rows.
Shown = list[tuple[Cue, list[str]]]


def _read_cues(text: str) -> tuple[list[Cue], list[str]]:
    """The cues, and the lines above them that are no part of the format."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    parts = TIMING.split(text)
    preamble, starts, ends, bodies = parts[0], parts[1::3], parts[2::3], parts[3::3]
    above = preamble.rstrip().rpartition("\n")[2].strip()
    numbered = bool(_GENERATED_ID.fullmatch(above))
    set_apart = numbered and preamble.rstrip(" \t").endswith("\n\n")
    unpadded = _is_unpadded(text)
    if bodies:
        _refuse_truncated(text, [preamble, *bodies], numbered, len(ends[-1]) < len(starts[-1]) - 2)
    cues = []
    for index, (start, end, body) in enumerate(zip(starts, ends, bodies, strict=True), 1):
        rows = (_COMMENT.sub("", body) if is_vtt else body).split("\n")[1:]
        if index < len(bodies):
            rows = _without_identifier(rows[:-1], is_vtt, numbered, set_apart)
        cues.append(Cue(seconds(start, unpadded=unpadded), seconds(end, unpadded=unpadded), rows))
    if is_vtt:
        return cues, filled_lines(_after_header(preamble))
    return cues, filled_lines(preamble.rstrip().removesuffix(above) if numbered else preamble)


def _is_unpadded(text: str) -> bool:
    """Whether times are written `0:0:4.50`, as Teams once did."""
    return any(_UNPADDED.match(timing[1]) for timing in islice(TIMING.finditer(text), 20))


def _without_identifier(rows: list[str], is_vtt: bool, numbered: bool, set_apart: bool) -> list[str]:
    """The row above the next timing may be its identifier, or speech that is only a number."""
    while set_apart and rows and not rows[-1].strip():
        rows.pop()
    last = rows[-1].strip() if rows else ""
    after_blank = len(rows) > 1 and not rows[-2]
    if _GENERATED_ID.fullmatch(last):
        return rows[:-1] if numbered or after_blank else rows
    return rows[:-1] if is_vtt and after_blank and "<v" not in last else rows


def _after_header(preamble: str) -> str:
    """What stands between the header and the first cue, other than comments and the cue's identifier."""
    return "\n".join(_COMMENT.sub("", preamble.lstrip()).split("\n\n")[1:-1])


def _refuse_truncated(text: str, bodies: list[str], numbered: bool, end_is_short: bool) -> None:
    """A cut inside the speech of a cue cannot be seen, but one in its number or its timing can."""
    _, gap, tail = bodies[-1].rstrip().rpartition("\n\n")
    rows = tail.split("\n") if gap else []
    number = bodies[-2].rstrip().rpartition("\n")[2]
    if numbered and rows:
        is_next = number.isdecimal() and len(number) < 10 and rows[0] == str(int(number) + 1)
        is_identifier = is_next or (not rows[0].isdigit() and _GENERATED_ID.fullmatch(rows[0]))
        is_cut = is_identifier and all(map(_CUT_TIMING.fullmatch, rows[1:]))
    else:
        is_cut = len(rows) == 1 and bool(_CUT_TIMING.fullmatch(rows[0]))
    if is_cut or (end_is_short and not bodies[-1].strip()):
        last = text.rstrip().rpartition("\n")[2][:60]
        raise InputError(f'it is truncated: it stops at "{last}", before the text of a cue. Export it again.')


def parse_captions(text: str, wanted: str | None = None) -> tuple[str, Segments]:
    """The name of the format, and the speech."""
    cues, preamble = _read_cues(text)
    segments, cues = Segments(), _without_highlights(cues)
    segments.warn_of(preamble, LEFT_OUT)
    name = "vtt" if "WEBVTT" in text[:100] else "sbv" if cues and "-->" not in text else "srt"
    if _VOICE.search(text):
        _add_voiced(segments, cues, is_noscribe="<v S0" in text)
        _carry_speakers(segments, least_share=1 / 2)
        return "vtt", segments
    cues = [cue._replace(rows=[strip_styling(row) for row in cue.rows]) for cue in cues]
    shown = [(cue, rows) for cue in cues if (rows := _filled(cue))]
    if wanted == "teams-cues" or (not wanted and name == "srt" and _has_name_rows(text, shown)):
        names = {rows[0] for _, rows in shown if len(rows) > 1}
        for cue, rows in shown:
            speaker = rows.pop(0) if rows[0] in names else None
            segments.add(speaker, " ".join(rows), cue.start, cue.end)
        return "teams-cues", segments
    _add_labelled(segments, _unrolled(shown) if _is_rolling(shown) else shown)
    return name, segments


def _has_name_rows(text: str, shown: Shown) -> bool:
    """The older Teams document has a line for the name. Its times never hold a comma."""
    fits = is_label if _is_unpadded(text) else is_name
    named = sum(len(rows) > 1 and fits(rows[0]) and not ends_sentence(rows[0]) for _, rows in shown)
    return 2 * named > len(shown) and not re.search(r",\d+ ?-->", text)


def _without_highlights(cues: list[Cue]) -> list[Cue]:
    """A sentence is shown again for each word that lights up. If the light goes back, it was said again."""
    kept: list[Cue] = []
    shown, lit = None, None
    for cue in cues:
        marked = " ".join(cue.rows)
        words = strip_styling(marked).split()
        tags = [tag.start() for tag in _HIGHLIGHT.finditer(marked)]
        place = len(strip_styling(marked[: tags[-1]])) if tags else None
        moves_on = lit is not None if place is None else lit is None or place > lit
        if words == shown and moves_on and not _pauses(kept[-1], cue, 1):
            kept[-1], lit = kept[-1]._replace(end=cue.end), lit if place is None else place
        else:
            kept.append(cue)
            shown, lit = words, place
    return kept


def _add_voiced(segments: Segments, cues: list[Cue], *, is_noscribe: bool) -> None:
    for cue in cues:
        parts = _VOICE.split(" ".join(cue.rows))
        for voice, marked in zip([None, *parts[1::2]], parts[::2], strict=True):
            speaker = decode_entities(voice or "").strip()
            speech = _TIME_MARK.sub("", strip_styling(marked)).strip()
            # noScribe's editor writes the label as text too, sometimes in a cue of its own.
            if is_noscribe and (label := _NOSCRIBE_LABEL.match(speech)):
                speech = speech[label.end() :]
            elif speaker:
                speech = speech.removeprefix(f"{speaker}:")
            if speech.strip() and not (is_noscribe and _NOSCRIBE_TIME.fullmatch(speech.strip())):
                segments.add(speaker, speech, cue.start, cue.end)


def _add_labelled(segments: Segments, shown: Shown) -> None:
    """Labels are judged as in prose, with each cue as a paragraph."""
    lines = [line for _, rows in shown for line in (*rows, "")]
    bracketed = {label[1] for line in lines if (label := _WHISPERX_LABEL.match(line))}
    reading = best_reading(lines, _LAYOUTS, bracketed, has_header=False)
    heads, first = {head.line: head for head in reading.heads}, 0
    for cue, rows in shown:
        speaker, speech = None, list[str]()
        for number, row in enumerate(rows, first):
            if head := heads.get(number):
                if speech:
                    segments.add(speaker, " ".join(speech), cue.start, cue.end)
                speaker, speech, row = head.label, [], head.rest
            speech.append(_TIME_MARK.sub("", row))
        segments.add(speaker, " ".join(speech), cue.start, cue.end)
        first += len(rows) + 1
    warn_of_doubts(lines, reading, segments)
    if not bracketed:
        _carry_speakers(segments, least_share=1 / 4)


def _carry_speakers(segments: Segments, least_share: float) -> None:
    """Where a name is given only as the speaker changes, the cues that follow are theirs too."""
    speakers, texts = segments.speakers, segments.texts
    named = [speaker for speaker, text in zip(speakers, texts, strict=True) if speaker and text]
    repeats = sum(first == second for first, second in pairwise(named))
    unnamed = [at for at in range(1, len(speakers)) if speakers[at] is None and texts[at].strip()]
    run_on = not any(ends_sentence(texts[at - 1]) for at in unnamed)
    if (
        len(set(named)) > 1
        and len(unnamed) > 2 * repeats
        and (run_on or len(unnamed) > least_share * len(speakers))
    ):
        for at in unnamed:
            # `>>` says that someone else speaks, but not who.
            speakers[at] = None if texts[at].startswith(">>") else speakers[at - 1]


def _is_rolling(shown: Shown) -> bool:
    """Whether cues show the line before again, as YouTube's do, even after conversion to SRT."""
    repeats = [
        (cue, rows)
        for (before, above), (cue, rows) in pairwise(shown)
        if rows[0] == above[-1] and (_is_echo(cue) or not _pauses(before, cue))
    ]
    scrolled = sum(len(rows) > 1 for _, rows in repeats)
    return any(_is_echo(cue) for cue, _ in repeats) or (scrolled > 1 and 2 * scrolled >= len(shown))


def _unrolled(shown: Shown) -> Shown:
    """A repeat is known by its row and its duration, so that words which are said twice survive."""
    new: Shown = []
    for cue, rows in shown:
        above_empty_row = len(cue.rows) > 1 and bool(cue.rows[0].strip()) and cue.rows[1].isspace()
        if new and rows[0] == new[-1][1][-1] and (len(rows) > 1 or above_empty_row or _is_echo(cue)):
            rows = rows[1:]
        new += [(cue, rows)] if rows else []
    return new


def _pauses(before: Cue, cue: Cue, longest: float = ECHO_SECONDS) -> bool:
    """A line that scrolls never leaves the screen, so one that comes back after a gap was said again."""
    return before.end is not None and cue.start is not None and cue.start - before.end > longest


def _is_echo(cue: Cue) -> bool:
    return cue.start is not None and cue.end is not None and 0 < cue.end - cue.start <= ECHO_SECONDS


def _filled(cue: Cue) -> list[str]:
    return [" ".join(row.split()) for row in cue.rows if row.strip()]
