"""Label Studio exports: full JSON, one annotation a file as storage writes them, JSON-MIN and CSV."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from coders.reference.exports.records import LEFT_OUT, Placed, answer_text, mappings, scalars
from coders.reference.names import ROLES, squashed
from coders.reference.sheets import Sheet, sheet_of_records

KIND = "a Label Studio export"
_RATING_TYPES = ("rating", "number", "choices")
_FLAT_OWN = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_DUPLICATE = "the export repeats the annotation"
#: A task's own data never say who rated it, or how.
_NOT_OF_A_TASK = frozenset(
    squashed(header) for role in ("coder", "indicator", "code") for header in ROLES[role]
)


def is_full(record: Mapping[str, Any]) -> bool:
    is_task = "data" in record and not record.keys().isdisjoint(("annotations", "completions"))
    return is_task or {"task", "result", "completed_by"} <= record.keys()


def full_sheet(name: str, stem: str, records: Sequence[Mapping[str, Any]]) -> Sheet:
    rows: list[Placed] = []
    seen: set[str] = set()
    stars_at_zero = predicted = 0
    for number, record in enumerate(records, 1):
        is_task = "result" not in record
        task = (
            record
            if is_task
            else record["task"]
            if isinstance(record["task"], Mapping)
            else {"id": record["task"]}
        )
        data = {
            key: text
            for key, text in scalars(task.get("data")).items()
            if squashed(key) not in _NOT_OF_A_TASK
        }
        title = answer_text(task.get("id", number))
        predicted += bool(task.get("predictions"))
        annotations = mappings(task.get("annotations") or task.get("completions")) if is_task else [record]
        for annotation, why in _with_reasons(annotations, task, seen):
            results = mappings(annotation.get("result"))
            notes = [answer_text(_value(r).get("text")) for r in results if r.get("type") == "textarea"]
            shared = {
                "task": title,
                **data,
                "coder": _coder(annotation),
                "note": " ".join(notes),
                LEFT_OUT: why,
            }
            place = f"task {title}, annotation {answer_text(annotation.get('id'))}".strip()
            answers = [result for result in results if not _value(result).keys().isdisjoint(_RATING_TYPES)]
            stars_at_zero += sum(not why and _value(answer).get("rating") == 0 for answer in answers)
            rows += [
                (
                    place,
                    shared | {"indicator": answer_text(a.get("from_name")), "code": answer_text(_value(a))},
                )
                for a in answers or ([{}] if why else [])
            ]
    sheet = sheet_of_records(name, rows, stem=stem, kind=KIND)
    return replace(
        sheet, fallbacks={"unit_id": 0} if rows else {}, warnings=_warnings(name, predicted, stars_at_zero)
    )


def flat_sheet(sheet: Sheet) -> Sheet | None:
    """JSON-MIN, or the same as CSV. None for any other table."""
    if not {"annotator", "annotation_id"} <= set(sheet.header):
        return None
    at = list(sheet.header).index("annotation_id")
    first: dict[str, int] = {}
    repeated = [n for n, cells in sheet.rows() if cells[at] and first.setdefault(cells[at], n) != n]
    return replace(
        sheet,
        kind=KIND,
        header=["" if title in _FLAT_OWN else title for title in sheet.header],
        left_out=dict.fromkeys(repeated, _DUPLICATE),
    )


def _with_reasons(
    annotations: Sequence[Mapping[str, Any]], task: Mapping[str, Any], seen: set[str]
) -> Iterator[tuple[Mapping[str, Any], str]]:
    """Each annotation, draft and prediction of a task, with the reason to leave it out, if there is one."""
    for annotation in annotations:
        # The same id with other answers is a conflict, not a copy.
        key = repr((task.get("id"), task.get("data"), *map(annotation.get, ("id", "completed_by", "result"))))
        cancelled = annotation.get("was_cancelled") or annotation.get("skipped")
        yield annotation, "the annotation was cancelled" if cancelled else _DUPLICATE if key in seen else ""
        seen.add(key)
    for field, why in (("drafts", "it is a draft"), ("predictions", "it is a model's prediction")):
        yield from ((other, why) for other in mappings(task.get(field)))


def _value(result: Mapping[str, Any]) -> Mapping[str, Any]:
    value = result.get("value")
    return value if isinstance(value, Mapping) else {}


def _coder(annotation: Mapping[str, Any]) -> str:
    who = annotation.get("completed_by")
    if isinstance(who, Mapping):
        who = who.get("id", who.get("email"))
    return answer_text(who)


def _warnings(name: str, predicted: int, stars_at_zero: int) -> list[str]:
    unblinded = (
        f"{name}: tasks hold predictions ({predicted:,}). They were not read as codes, but coders who saw "
        "them were not blind."
    )
    doubtful = (
        f"{name}: ratings of zero stars are ambiguous ({stars_at_zero:,}), since the star control also gives "
        "0 when nobody touched it. They count as code 0 unless you give --missing 0."
    )
    return [warning for warning, count in ((unblinded, predicted), (doubtful, stars_at_zero)) if count]
