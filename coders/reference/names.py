"""What headers and names usually mean, however they are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

#: What a column can hold, with its usual headers. An earlier header wins over a later one.
ROLES: Mapping[str, tuple[str, ...]] = {
    role: (role, *headers.split())
    for role, headers in {
        "unit_id": "unit text_id item_id post_id instance_id message_id comment_id utterance_id document_id "
        "doc_id tweet_id case_id record_id item case id",
        "conversation": "conversation_id conv conv_id convo convo_id dialogue dialogue_id transcript_id "
        "session session_id meeting meeting_id interview interview_id recording recording_id workshop "
        "workshop_id transcript file file_name",
        "speaker": "speaker_id speaker_name participant participant_id participant_name person person_id",
        "segment": "third",
        "group_id": "cluster_id cluster workshop_id workshop group",
        "text": "utterance message content body",
        "coder": "coder_id coder_name coder_initials rater rater_id rater_name rated_by annotator "
        "annotator_id annotator_name judge judge_id observer labeller labeler reviewer scorer assessor "
        "worker worker_id user_id user initials rater_initials "
        "coder_number rater_number",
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
UNIT_ROLES = ("unit_id", "conversation", "speaker")

CODER_WORDS = frozenset({"coder", "rater", "annotator", "judge", "observer", "reviewer", "scorer", "worker"})
CODE_WORDS = frozenset({"score", "scores", "rating", "ratings", "code", "codes", "coding", "level", "value"})
RESOLVED_WORDS = frozenset({"consensus", "adjudicated", "resolved", "reconciled", "agreed", "final"})
SUMMARY_WORDS = frozenset(
    {"total", "totals", "sum", "mean", "means", "average", "avg", "median", "majority", "summary"}
)
TOTAL_WORDS = SUMMARY_WORDS | {"subtotal", "grandtotal", "overall", "count", "sd", "summe", "mittelwert"}
#: `curiosity_pre` and `curiosity_post` are two ratings by one coder, not two coders.
TIME_WORDS = frozenset(
    {"pre", "post", "before", "after", "opening", "middle", "closing", "t1", "t2", "repeat"}
)
#: A header with one of these holds something about a code, such as `curiosity_notes`, and not a code.
ASIDE_WORDS = frozenset({
    *ROLES["note"], "reason", "evidence", "quote", "quotes", "text", "confidence", "diff", "difference",
    "agreement", "agree", "match", "raw", "tool", "predicted", "prediction", "suggestion",
})  # fmt: skip
#: Small whole numbers under one of these are no codes.
BOOKKEEPING_WORDS = frozenset({
    "id", "no", "nr", "number", "row", "index", "unnamed", "order", "turn", "round", "wave", "week", "day",
    "date", "time", "duration", "words", "age", "sex", "gender", "condition", "site", "page", "version",
    "stratum", "weight",
})  # fmt: skip

_TOKEN = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMBERED_CODER = re.compile(rf"(?:{'|'.join(sorted(CODER_WORDS))})(?:\d+|[a-z])?|(?:c|r|ra)\d+")


def tokens(text: str) -> list[str]:
    """The words of a header or file name, as written."""
    return _TOKEN.findall(_CAMEL.sub(" ", unicodedata.normalize("NFKC", text)))


def words(text: str) -> set[str]:
    return {token.casefold() for token in tokens(text)}


def squashed(text: str) -> str:
    """`Coder ID`, `coder_id` and `CoderID` give the same."""
    return "".join(tokens(text)).casefold()


def tidy(name: str) -> str:
    """A name without the differences that nobody can see."""
    if name.isascii() and (not name or name.isalnum()):
        return name
    return " ".join(unicodedata.normalize("NFC", name).split())


def loose(name: str) -> str:
    """A name without letter case, and without the leading zeros that spreadsheets lose."""
    folded = tidy(name).casefold().replace("’", "'")
    return folded.lstrip("0") or "0" if folded.isdecimal() else folded


def names_a_coder(text: str) -> bool:
    """`coder1`, `Rater B` or `c2`."""
    return any(_NUMBERED_CODER.fullmatch(word) for word in words(text))


def take_name(text: str, names: Mapping[str, str]) -> tuple[str | None, list[str]]:
    """The longest of `names` (keyed by squashed form) that stands in `text`, and the words around it."""
    parts = tokens(text)
    folded = [part.casefold() for part in parts]
    for length in range(min(len(parts), 6), 0, -1):
        for start in range(len(parts) - length + 1):
            if found := names.get("".join(folded[start : start + length])):
                return found, parts[:start] + parts[start + length :]
    for at, part in enumerate(folded):
        # `curiosity1`
        if (name := part.rstrip("0123456789")) != part:
            for start in range(max(at - 3, 0), at + 1):
                if found := names.get("".join([*folded[start:at], name])):
                    return found, [*parts[:start], part.removeprefix(name), *parts[at + 1 :]]
    return None, parts


def one_spelling(spellings: Iterable[str]) -> dict[str, str]:
    """Each spelling's usual form: of those that are loosely equal, the longest, then the first in order."""
    distinct = sorted(set(spellings), key=lambda name: (-len(name), name.isupper(), name))
    chosen: dict[str, str] = {}
    return {name: chosen.setdefault(loose(name), name) for name in distinct}


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
