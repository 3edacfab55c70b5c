"""Label Studio, Potato, Prodigy, Argilla and alt-test data."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from coders.reference.exports.records import (
    LEFT_OUT,
    Placed,
    answer_text,
    mappings,
    scalars,
    sheet_of_records,
)
from coders.reference.names import usual_role
from coders.reference.sheets import Sheet, cells_of

KIND = "a Label Studio export"
_RATING_TYPES = ("rating", "number", "choices", "taxonomy")
_FLAT_OWN = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_DUPLICATE = "the export repeats the annotation"
#: A task's own data never say who rated it, or how.
_NOT_OF_A_TASK = ("coder", "indicator", "code")
_USERS = ".responses.users"
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,\[\]]+)""")
_NOT_CHOSEN = ("", "0", "0.0", "false", "none", "nan")
_OPTION_OF = re.compile(r"(?P<indicator>[^\W\d].*?)[_:=] ?(?P<code>-?\d+)")


def is_label_studio(record: Mapping[str, Any]) -> bool:
    is_task = "data" in record and not record.keys().isdisjoint(("annotations", "completions"))
    return is_task or {"task", "result", "completed_by"} <= record.keys()


def label_studio_sheet(name: str, stem: str, records: Sequence[Mapping[str, Any]]) -> Sheet:
    rows: list[Placed] = []
    seen: set[str] = set()
    stars_at_zero = predicted = 0
    for number, record in enumerate(records, 1):
        is_task = "result" not in record
        owner = record if is_task else record["task"]
        task = owner if isinstance(owner, Mapping) else {"id": owner}
        data = {
            key: text
            for key, text in scalars(task.get("data")).items()
            if usual_role(key) not in _NOT_OF_A_TASK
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
            rows += [
                (
                    place,
                    shared
                    | {
                        LEFT_OUT: why
                        or f"it is a result of the kind {answer_text(r.get('type'))}, and no rating"
                    },
                )
                for r in results
                if r not in answers and r.get("type") != "textarea"
            ]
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


def flat_label_studio_sheet(sheet: Sheet) -> Sheet | None:
    """JSON-MIN, or the same as CSV. None for any other table."""
    if not {"annotator", "annotation_id"} <= set(sheet.header):
        return None
    ids = sheet.values(list(sheet.header).index("annotation_id"))
    return replace(
        sheet,
        kind=KIND,
        header=["" if title in _FLAT_OWN else title for title in sheet.header],
        left_out=dict.fromkeys(ids.index[ids.duplicated()], _DUPLICATE),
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


def potato_sheet(sheet: Sheet) -> Sheet | None:
    """A column for each schema, from a column for each of its options. None for any other table."""
    header = list(sheet.header)
    if not {"instance_id", "user_id"} <= set(header) or not any("." in title for title in header):
        return None
    options: dict[str, dict[str, int]] = defaultdict(dict)
    for at, title in enumerate(header):
        schema, dot, label = title.partition(".")
        if dot:
            options[schema][label.removeprefix("scale_")] = at
    plain = [at for at, title in enumerate(header) if "." not in title and title not in options]

    def answer(schema: str, cells: Sequence[str]) -> str:
        resolved = cells[header.index(schema)].strip() if schema in header else ""
        return resolved or _chosen({label: cells[at].strip() for label, at in options[schema].items()})

    titles = [*(header[at] for at in plain), *options]
    rows = [
        (n, [*(cells[at] for at in plain), *(answer(s, cells) for s in options)])
        for n, *cells in sheet.cells.itertuples()
    ]

    def place(number: int, position: int | None) -> str:
        return sheet.place(number, None) + ("" if position is None else f', "{titles[position]}"')

    return replace(
        sheet,
        kind="a Potato export",
        header=titles,
        cells=cells_of(rows, len(titles)),
        place=place,
        value_labels={},
    )


def _chosen(marks: Mapping[str, str]) -> str:
    filled = {label: mark for label, mark in marks.items() if mark}
    if (
        len(marks) == 1
        and not any(map(str.isdigit, "".join(marks)))
        and "true" not in map(str.lower, filled.values())
    ):
        # A slider or a number box has one column, which holds the answer.
        return "".join(filled.values())
    if filled == {"0": "0"}:
        return "0"
    is_ticked = set(marks.values()) <= {"0", "1"}
    return "/".join(
        label
        for label, mark in filled.items()
        if mark.casefold() not in _NOT_CHOSEN or (mark.casefold() == label.casefold() and not is_ticked)
    )


def prodigy_sheet(name: str, stem: str, records: Sequence[Mapping[str, Any]]) -> Sheet:
    rows = [(f"line {n}", row) for n, record in enumerate(records, 1) for row in _prodigy_rows(record)]
    return replace(sheet_of_records(name, rows, stem=stem, kind="a Prodigy export"), fallbacks={"unit_id": 0})


def _prodigy_rows(record: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    fields = {key: text for key, text in scalars(record).items() if not key.startswith("_")}
    answer, label = fields.pop("answer", "accept"), fields.pop("label", None)
    row = {"input hash": answer_text(record.get("_input_hash")), **scalars(record.get("meta")), **fields}
    row["coder"] = answer_text(record.get("_session_id") or record.get("_annotator_id")) or "coder"
    row |= {"indicator": label} if label and "indicator" not in row else {}
    if "accept" not in record and "options" not in record and answer in ("accept", "reject"):
        yield row | {"code": "yes" if answer == "accept" else "no"}
        return
    row[LEFT_OUT] = "" if answer == "accept" else f'the coder answered "{answer}"'
    chosen = record.get("accept")
    pairs = (
        [_OPTION_OF.fullmatch(answer_text(option)) for option in chosen] if isinstance(chosen, list) else []
    )
    if pairs and all(pairs) and "indicator" not in row:
        yield from (row | pair.groupdict() for pair in pairs if pair)
    else:
        yield row | {"code": answer_text(chosen)}


def is_argilla(fields: Sequence[str]) -> bool:
    return any(field.endswith(_USERS) for field in fields) or {"fields", "responses"} <= set(fields)


def argilla_sheet(name: str, stem: str, records: Sequence[tuple[str, Mapping[str, Any]]]) -> Sheet:
    rows: list[Placed] = []
    for place, record in records:
        own = {key.removeprefix("metadata."): text for key, text in scalars(record).items()}
        data = {
            key: text for key, text in own.items() if "." not in key and key not in ("status", "_server_id")
        }
        data |= scalars(record.get("fields")) | scalars(record.get("metadata"))
        for question, value, user, status in _argilla_responses(record):
            why = "" if status in ("", "submitted") else f"the response is {status}, not submitted"
            answer = {"coder": user, "indicator": question, "code": value, LEFT_OUT: why}
            rows.append((f"{place}, {question} by {user}", data | answer))
    sheet = sheet_of_records(name, rows, stem=stem, kind="an Argilla export")
    suggested = any(value for _, record in records for key, value in record.items() if ".suggestion" in key)
    warning = (
        f"{name} holds suggestions. They were not read as codes, but coders who saw them were not blind."
    )
    return replace(sheet, warnings=[warning] if suggested else [])


def _argilla_responses(record: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for question in (key.removesuffix(_USERS) for key in record if key.endswith(_USERS)):
        lists = (_items(record.get(f"{question}.responses{part}")) for part in ("", ".users", ".status"))
        for value, user, status in zip_longest(*lists, fillvalue=""):
            yield question, value, user, status
    nested = record.get("responses")
    for question, responses in nested.items() if isinstance(nested, Mapping) else ():
        for response in mappings(responses):
            value, user, status = (answer_text(response.get(key)) for key in ("value", "user_id", "status"))
            yield question, value, user, status


def _items(value: Any) -> list[str]:
    """A list, or one that Python or NumPy printed into a cell."""
    if isinstance(value, str):
        return [
            "" if bare == "None" else single or double or bare
            for single, double, bare in _LIST_ITEM.findall(value)
        ]
    return [answer_text(item) for item in value] if isinstance(value, list) else []


def alt_test_sheet(name: str, stem: str, document: Mapping[str, Mapping[str, Any]]) -> Sheet:
    """`{coder: {unit: score}}`, where a score may itself be a score for each indicator."""
    rows = [
        (
            f"{coder}, {unit}",
            {"unit_id": unit, "coder": coder}
            | (scalars(score) if isinstance(score, Mapping) else {"code": answer_text(score)}),
        )
        for coder, scores in document.items()
        for unit, score in scores.items()
    ]
    return sheet_of_records(name, rows, stem=stem, kind="alt-test data")
