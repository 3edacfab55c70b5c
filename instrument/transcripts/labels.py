"""Whether the words before a colon name a speaker, or belong to a title or header. A colon proves nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from instrument.transcripts.markup import CLOCK, seconds
from instrument.transcripts.transcript import Segments

#: A line's start, up to its first colon that is not part of a time, a ratio or a web address.
LEAD = r"[^\n:]{0,100}+:(?:\d[^\n:]{0,100}+:){0,6}+(?![/\\\d])"
MOST_NAME_WORDS = 6

MOST_HEADER_LINES = 40
MOST_TITLE_WORDS = 15
MOST_VALUE_CHARACTERS = 400
LEFT_OUT = "Lines left out as a title, header or footer"
# An entry's own last line end went with the next entry.
_BLANK_LINE = re.compile(r"\n[^\S\n]*(?:\n|\Z)")


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ROLES = _word_set(
    """speaker interviewer interviewers interviewee interviewees participant respondent informant narrator
    moderator facilitator researcher subject host guest chair observer interpreter translator voice man woman
    male female child doctor patient nurse teacher student tutor therapist counsellor counselor client caller
    agent customer audience member unknown unidentified person user assistant"""
)
HEADER_KEYS = _word_set(
    """title date time location place venue setting site duration length participants attendees present
    speakers project study interview session meeting recording recorded file filename audio transcript
    transcribed transcriber transcription transcriptionist language topic note notes consent id code
    pseudonym name age gender sex occupation keywords summary abstract version source format conventions key
    collection context"""
)
#: Words that open a sentence before a colon, and are no one's name.
OPENERS = _word_set(
    """ok okay yes yeah yep no nope so well right now look listen hello hi hey thanks sorry please anyway
    also and but or then again plus remember example first firstly second secondly third thirdly finally last
    lastly next one two three four five honestly basically actually seriously literally obviously frankly
    um uh oh ah hmm mm sure good great fine morning afternoon evening welcome bye warning caution important
    reminder update edit ps nb result problem reason lesson moral point quote translation meaning tip rule
    step option conclusion spoiler fact truth advice imagine think consider namely like because why what how
    here there this that today tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday"""
)
_GRAMMAR = _word_set(
    """i me my you your he him his she her it its we us our they them their the this that these those an a
    is are was were be been am have has had did does do said says say told asked wrote goes went thought
    in on at to for with from by about as of if not just only another other some any all every thing things
    question answer line way follows following it's that's here's there's i'm i'd i'll don't"""
)
_PARTICLES = _word_set(
    "de del della da das di du dos van von der den ter ten la le el al bin ibn of and & - – /"
)
_TITLES = _word_set("dr mr mrs ms mx prof st sr jr rev fr sgt lt col gen capt hon sen rep gov int resp")
_QUALIFIER = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|\|.*| [-–] .*")
_TIME = rf"[\[(]?{CLOCK}(?: ?[AaPp][Mm]\b)?(?: ?[-–] ?{CLOCK})?[\])]?"
_PARTS = re.compile(rf"(?:>>|-)?\s*(?:({_TIME})[\s–-]*)?(.*?)\s*(?:((?<![\w:]){_TIME})\s*)?:")


class Shape(Enum):
    NAME = auto()  #: `Ana Ruiz`, `P07`, `DR. OKAFOR`, `Second nurse`
    WORDS = auto()  #: `ana`, `kitchen laptop`, `Big mistake`: a name only if the file suggests so
    OPENER = auto()  #: `Note`, `Monday`, `one thing`: a name only if it is used as one throughout
    SPEECH = auto()


class Lead(NamedTuple):
    label: str
    start: float | None


@lru_cache(maxsize=4096)
def read_lead(lead: str) -> Lead:
    """The label and the time in `[00:01:02] Ana:`, `Ana (01:02):` or `[SPEAKER_00]:`."""
    parts = _PARTS.fullmatch(" ".join(lead.split()))
    assert parts is not None
    before, label, after = parts.groups("")
    if label[:1] + label[-1:] in ("[]", "<>") and label.count(label[0]) == 1:
        label = label[1:-1].strip()
    return Lead(label, seconds(before or after))


@lru_cache(maxsize=4096)
def shape_of(label: str) -> Shape:
    core = _QUALIFIER.sub(" ", label)
    words = core.replace(",", " ").split()
    if not 0 < len(words) <= MOST_NAME_WORDS or re.search(r'[!;:“”\[\]()…{}=]|\w\?|^"', core):
        return Shape.SPEECH
    if not (words[0][0].isalnum() or words[0][0] in "+@#?") or any(map(_ends_sentence, words[:-1])):
        return Shape.SPEECH
    plain = [word.casefold().replace("’", "'").strip(".") for word in words]
    if all(word in OPENERS or word in HEADER_KEYS or word.isdigit() for word in plain):
        return Shape.WORDS if core.strip().isdigit() else Shape.OPENER
    if all(map(_is_capitalised, words)) or _has_particles(words):
        return Shape.OPENER if "," in core and plain[0] in OPENERS else Shape.NAME
    if (_GRAMMAR.intersection(plain) and len(words) > 1) or "," in core:
        return Shape.OPENER
    if words[0][0].isupper() and len(words) <= 3 and ROLES.intersection(plain):
        return Shape.NAME
    return Shape.OPENER if OPENERS.intersection(plain) or plain[0] in _GRAMMAR else Shape.WORDS


def may_be_name(label: str) -> bool:
    return shape_of(label) in (Shape.NAME, Shape.WORDS)


def is_role(label: str) -> bool:
    """`Interviewer`, `Second nurse`, `Speaker 2`."""
    return not ROLES.isdisjoint(re.findall(r"[^\W\d]+", label.casefold()))


def _is_personal_name(text: str) -> bool:
    """Whether text could be the value of a header line such as `Interviewer: Dr. Ana Ruiz`."""
    words = text.split()
    if not words or len(text) > 100 or "[" in text or _ends_sentence(words[-1]):
        return False
    return shape_of(text) is Shape.NAME and words[0].casefold().strip(",") not in OPENERS


def ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip("\"'”’").endswith((".", "?", "!", "…"))


def _ends_sentence(word: str) -> bool:
    """A full stop after an initial, a title or a short word in capitals ends none."""
    stem = word.rstrip(".")
    abbreviated = (
        len(stem) == 1 or "." in stem or stem.casefold() in _TITLES or (stem.isupper() and len(stem) < 5)
    )
    return word.endswith(".") and not abbreviated


def _is_capitalised(word: str) -> bool:
    """True of `iPad`, `07` and scripts without case too."""
    return word != word.lower() or word == word.upper() or (any(map(str.isdigit, word)) and word.isalnum())


def _has_particles(words: list[str]) -> bool:
    inner = all(_is_capitalised(word) or word in _PARTICLES for word in words)
    return inner and _is_capitalised(words[-1]) and words[0] not in ("of", "and")


def count_header_entries(labels: Sequence[str], bodies: Sequence[str], uses: Counter[str]) -> int:
    """How many of the first `Key: value` entries are a header. A key may be a speaker's label too."""
    count = 0
    speakers_recur = len(uses) < len(labels) - 1
    for index, (label, body) in enumerate(zip(labels[:MOST_HEADER_LINES], bodies, strict=False)):
        value = body.partition("\n")[0].strip()
        same_block = count > 0 and not any(map(_BLANK_LINE.search, bodies[count - 1 : index]))
        ends_block = same_block and bool(_BLANK_LINE.search(body)) and index + 1 < len(labels)
        once, is_sentence = uses[label] == 1, ends_sentence(value)
        runs_on = not same_block and ends_sentence(_BLANK_LINE.split(body, maxsplit=1)[0].partition("\n")[2])
        # Once the header has said who `Interviewer` is, a lone word of theirs below it is speech.
        speaks = not same_block and label in labels[:count] and " " not in value and is_role(label)
        if len(value) > MOST_VALUE_CHARACTERS or speaks:
            break
        if (
            (uses[label] <= 2 and _is_header_key(label, is_sentence))
            or (not runs_on and _names_speaker(label, value, after_key=count > 0, same_block=same_block))
            or (once and count > 0 and speakers_recur and (ends_block or (value and not is_sentence)))
            or (ends_block and not is_sentence and (once or is_role(label)) and len(value.split()) <= 4)
        ):
            count = index + 1
        elif (is_sentence and not (once and same_block)) or not (
            once or _may_describe(labels, bodies, index)
        ):
            break
    return count


def split_header_entry(lead: str, body: str) -> tuple[str, str]:
    """An entry with the lines that continue it, and whatever paragraphs follow."""
    entry, *rest = _BLANK_LINE.split(body, maxsplit=1)
    if len(entry) > MOST_VALUE_CHARACTERS:
        entry, *rest = body.split("\n", 1)
    return lead + entry, "".join(rest)


def add_preamble(segments: Segments, preamble: str, header: Sequence[str] = ()) -> None:
    """Above the first speaker, titles are left out with a warning and sentences are kept as unlabelled."""
    lines = [line.strip() for line in preamble.split("\n") if line.strip()]
    titles = next((index for index, line in enumerate(lines) if not is_title(line)), len(lines))
    titles = titles if titles <= MOST_HEADER_LINES else 0
    segments.warn_of([*header, *lines[:titles]], LEFT_OUT)
    if lines[titles:]:
        segments.add(None, " ".join(lines[titles:]))


def is_title(line: str) -> bool:
    if line[0] + line[-1] in ("[]", "()"):
        return True
    words = len(line.split(maxsplit=MOST_TITLE_WORDS))
    return words <= (1 if line[0].islower() else MOST_TITLE_WORDS) and not ends_sentence(line)


def _is_header_key(label: str, has_sentence: bool) -> bool:
    """`Date`, `Date of interview`, `Participant ID`; but not a `Project Manager` who says something."""
    key = re.findall(r"[^\W\d]+", label.casefold()) or [""]
    if key[-1] in HEADER_KEYS:
        return True
    is_phrase = "of" in key or "by" in key
    return key[0] in HEADER_KEYS and (is_phrase or not (has_sentence or key[-1] in ROLES or label.istitle()))


def _may_describe(labels: Sequence[str], bodies: Sequence[str], index: int) -> bool:
    """`Participant: female, 54` is part of the header if a header line follows it."""
    is_first_use = labels[index] not in labels[:index]
    return is_first_use and is_role(labels[index]) and "\n" not in bodies[index] and len(bodies[index]) < 60


def _names_speaker(label: str, value: str, *, after_key: bool, same_block: bool) -> bool:
    """`Interviewer: Ana Ruiz, student`, or a key to initials such as `AR: Ana Ruiz`."""
    name, _, addition = value.partition(", ")
    if len(name.split()) < 2 or len(addition.split()) > 3 or ends_sentence(addition):
        name = value
    # A transcript in capitals, without punctuation, would look like nothing but names.
    if not _is_personal_name(name) or (name.isupper() and name.count(" ") > 0 and not same_block):
        return False
    initials = "".join(word[0] for word in name.split())
    if len(initials) > 1 and (after_key or initials == label.replace(".", "")):
        return True
    return same_block or is_role(label) or name.casefold() in ROLES
