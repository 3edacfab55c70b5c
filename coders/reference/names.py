"""What headers and names usually mean, however they are spelled. Only data can settle what they hold."""

import re
import unicodedata
from collections.abc import Mapping

#: What a column can hold, with its usual headers. An earlier header wins over a later one.
ROLES: Mapping[str, tuple[str, ...]] = {
    role: (role, *headers.split())
    for role, headers in {
        "unit_id": "unit text_id item_id post_id instance_id message_id comment_id utterance_id document_id "
        "doc_id tweet_id case_id record_id item case id",
        "conversation": "conversation_id conv conv_id convo convo_id dialogue dialogue_id transcript_id "
        "session session_id meeting meeting_id interview interview_id recording recording_id workshop "
        "workshop_id discussion discussion_id transcript file file_name",
        "speaker": "speaker_id speaker_name participant participant_id participant_name person person_id spk",
        "turn": "turn_id turn_number turn_index",
        "segment": "third",
        "group_id": "cluster_id cluster workshop_id workshop group",
        "text": "utterance message content body",
        "coder": "coder_id coder_name coder_initials rater rater_id rater_name rated_by annotator "
        "annotator_id annotator_name judge judge_id observer labeller labeler reviewer scorer assessor "
        "worker worker_id user_id user initials rater_initials coder_number rater_number evaluator grader",
        "indicator": "indicator_name variable dimension construct criterion measure category behaviour "
        "behavior question",
        "code": "score rating value level label response answer",
        "occasion": "rating_occasion",
        "batch": "batch_id",
        "note": "notes comment comments remark remarks",
        "adjudicated": "",
        "inclusion_probability": "inclusion_prob sampling_probability selection_probability",
        "sealed": "",
        "coded_by": "",
        "codebook_version": "",
    }.items()
}
_USUAL_ROLES = {header.replace("_", ""): role for role, headers in ROLES.items() for header in headers}
UNIT_ROLES = ("unit_id", "conversation", "speaker")

CODER_WORDS = frozenset({"coder", "rater", "annotator", "judge", "observer", "reviewer", "scorer", "worker"})
CODE_WORDS = frozenset({"score", "scores", "rating", "ratings", "code", "codes", "coding", "level", "value"})
#: What a lead works out, or keeps track of, beside the codes. Some are people's names too.
BOOKKEEPING = re.compile(
    r"(?:sub|grand)?totals?|sum(?:mary|me)?|means?|mittelwert|av(?:era)?ge?|median|majority|mode|overall|n"
    r"|count|range|sd|std(?:ev)?|var(?:iance)?|min|max|delta|diff\w*|(?:dis)?agree(?:ments?)?|discrepanc\w+"
    r"|match|comparison|reliability|alpha|kappa|flag|id|no|nr|number|row|index|unnamed|order|turns?|round"
    r"|wave|week|day|date|time|duration|minutes|seconds|words|length|age|sex|gender|condition|site|page"
    r"|version|stratum|weight"
)
#: Words around a role's name that do not change it, as in `Name of rater` or `Session no.`
_FILLERS = frozenset({
    "id", "identifier", "no", "nr", "num", "number", "name", "title", "code", "initials", "of", "the", "s",
    "what", "is", "your", "please", "enter",
})  # fmt: skip

_RESOLVED = re.compile(r"consensus|final|agreed|adjudicat\w+|resol\w+|reconcil\w+")
_TOKEN = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{3})|(?<=\d)(?=[A-Za-z]{5})")
_RANGE = re.compile(r"[(\[]\s*(-?\d+)\s*(?:[-–—]|to|\.\.)\s*([-+]?\d+)\s*[)\]]")
_NUMBERED_CODER = re.compile(rf"(?:{'|'.join(sorted(CODER_WORDS))})(?:\d+|[a-z])?|(?:c|r|ra)\d+")


def tokens(text: str) -> list[str]:
    """The words of a header or file name, as written."""
    return _TOKEN.findall(_CAMEL.sub(" ", unicodedata.normalize("NFKC", text)))


def words(text: str) -> set[str]:
    return {token.casefold() for token in tokens(text)}


def squashed(text: str) -> str:
    """`Coder ID`, `coder_id` and `CoderID` give the same."""
    return "".join(_TOKEN.findall(unicodedata.normalize("NFKC", text))).casefold()


def without_range(text: str) -> str:
    """`Curiosity (0-4)` is `Curiosity`."""
    return _RANGE.sub(" ", text)


def stated_range(text: str) -> str | None:
    """`Curiosity (0-3)` states `0..3`."""
    match = _RANGE.search(text)
    return f"{match[1]}..{match[2]}" if match and int(match[1]) < int(match[2]) else None


def usual_role(header: str) -> str | None:
    """The role of a usual header, which may have words around it: `Coder`, `Name of rater`, `Score (0-4)`."""
    parts = [part.casefold() for part in tokens(without_range(header))]
    core = "".join(part for part in parts if part not in _FILLERS)
    if not core and not {"your", "initials"}.isdisjoint(parts):
        return "coder"
    role = _USUAL_ROLES.get(core)
    return _USUAL_ROLES.get("".join(parts), role if role in (*UNIT_ROLES, "coder", "indicator") else None)


def names_a_coder(text: str) -> bool:
    """`coder1`, `Rater B` or `c2`."""
    return any(map(_NUMBERED_CODER.fullmatch, words(text)))


def names_bookkeeping(text: str) -> bool:
    return any(map(BOOKKEEPING.fullmatch, words(text))) and not (
        names_a_coder(text) and len(words(text)) <= 2
    )


def names_a_resolution(text: str) -> bool:
    """`Consensus` or `Final code`, but not `Ana final`."""
    own = words(text) - CODE_WORDS
    return bool(own) and all(map(_RESOLVED.fullmatch, own))


def take_name(text: str, names: Mapping[str, str]) -> tuple[str | None, list[str]]:
    """The longest of `names` (keyed by squashed form) that stands in `text`, and the words around it."""
    parts = tokens(without_range(text))
    folded = [part.casefold() for part in parts]
    for length in range(min(len(parts), 6), 0, -1):
        for start in range(len(parts) - length + 1):
            if known := names.get("".join(folded[start : start + length])):
                return known, parts[:start] + parts[start + length :]
    for at, part in enumerate(folded):
        # `curiosity1` and `curiosityc1`
        stem = part.rstrip("0123456789")
        for name in map(stem.removesuffix, ("", "c", "r", *CODER_WORDS)) if stem != part else ():
            for start in range(max(at - 3, 0), at + 1):
                if known := names.get("".join([*folded[start:at], name])):
                    return known, [*parts[:start], part.removeprefix(name), *parts[at + 1 :]]
    return None, parts
