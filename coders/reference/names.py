"""What headers and names usually mean, however they are spelled."""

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
        "segment": "third",
        "group_id": "cluster_id cluster workshop_id workshop group",
        "text": "utterance message content body",
        "coder": "coder_id coder_name coder_initials rater rater_id rater_name rated_by annotator "
        "annotator_id annotator_name judge judge_id observer labeller labeler reviewer scorer assessor "
        "worker worker_id user_id user initials rater_initials "
        "coder_number rater_number evaluator grader",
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
RESOLVED_WORDS = frozenset({"consensus", "adjudicated", "resolved", "reconciled", "agreed", "final"})
#: Such a "coder" may be an answer key or a program. Some are also surnames, so they earn only a warning.
NO_PERSON_WORDS = frozenset(
    {"gold", "key", "truth", "tool", "auto", "llm", "gpt", "chatgpt", "liwc", "calibrant"}
)
SUMMARY_WORDS = frozenset(
    {"total", "totals", "sum", "mean", "means", "average", "avg", "median", "majority", "summary"}
)
TOTAL_WORDS = SUMMARY_WORDS | {"subtotal", "grandtotal", "overall", "count", "sd", "summe", "mittelwert"}
#: These may also be a person's name, so they mark a statistic only in a row that names no whole unit.
FOOTER_WORDS = (TOTAL_WORDS - {"sd"}) | {"n", "stdev", "variance", "agreement", "alpha", "kappa"}
#: `curiosity_pre` and `curiosity_post` are two ratings by one coder, not two coders.
TIME_WORDS = frozenset(
    {"pre", "post", "before", "after", "opening", "middle", "closing", "t1", "t2", "repeat"}
)
#: A header with one of these holds something about a code, such as `curiosity_notes`, and not a code.
ASIDE_WORDS = frozenset({
    *ROLES["note"], "reason", "evidence", "quote", "quotes", "text", "confidence", "diff", "difference",
    "agreement", "agree", "match", "raw", "tool", "predicted", "prediction", "suggestion",
})  # fmt: skip
#: What a lead works out from the coders' columns, and puts beside them.
STATISTIC_WORDS = frozenset({
    "range", "mode", "var", "variance", "stdev", "std", "delta", "difference", "differences", "disagree",
    "agreement", "disagreement", "disagreements", "discrepancy", "discrepancies", "comparison", "reliability",
    "flag", "certainty", "count",
})  # fmt: skip
#: Small whole numbers under one of these are no codes.
BOOKKEEPING_WORDS = frozenset({
    "id", "no", "nr", "number", "row", "index", "unnamed", "order", "turn", "round", "wave", "week", "day",
    "date", "time", "duration", "words", "age", "sex", "gender", "condition", "site", "page", "version",
    "stratum", "weight", "turns", "minutes", "seconds", "length",
})  # fmt: skip
#: Words around a role's name that do not change it, as in `Name of rater` or `Session no.`
_FILLERS = frozenset({
    "id", "identifier", "no", "nr", "num", "number", "name", "title", "code", "initials", "of", "the", "s",
    "what", "is", "your", "please", "enter",
})  # fmt: skip

_TOKEN = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{3})|(?<=\d)(?=[A-Za-z]{5})")
_RANGE = re.compile(r"[(\[]\s*-?\d+\s*(?:[-–—]|to|\.\.)\s*\d+\s*[)\]]")
_NUMBERED_CODER = re.compile(rf"(?:{'|'.join(sorted(CODER_WORDS))})(?:\d+|[a-z])?|(?:c|r|ra)\d+")


def tokens(text: str) -> list[str]:
    """The words of a header or file name, as written."""
    return _TOKEN.findall(_CAMEL.sub(" ", unicodedata.normalize("NFKC", text)))


def words(text: str) -> set[str]:
    return {token.casefold() for token in tokens(text)}


def squashed(text: str) -> str:
    """`Coder ID`, `coder_id` and `CoderID` give the same."""
    return "".join(_TOKEN.findall(unicodedata.normalize("NFKC", text))).casefold()


def usual_headers(*roles: str) -> frozenset[str]:
    """The headers of these roles, squashed."""
    return frozenset(squashed(header) for role in roles for header in ROLES[role])


def without_range(text: str) -> str:
    """`Curiosity (0-4)` is `Curiosity`."""
    return _RANGE.sub(" ", text)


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
    return any(_NUMBERED_CODER.fullmatch(word) for word in words(text))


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
