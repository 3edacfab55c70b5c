"""JSON files, with messages for those that are cut short or nested without end."""

import json
from pathlib import Path
from typing import Any

from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.files.inputs import MOST_JSON_DEPTH


def read_json(path: str | Path) -> Any:
    return parse_json(read_text(path).text, str(path))


def parse_json(text: str, name: str) -> Any:
    too_deep = InputError(f"{name} is nested deeper than the limit of {MOST_JSON_DEPTH} levels.")
    try:
        document = json.loads(text, strict=False)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError as error:
        raise _invalid(error, name) from None
    except ValueError:
        raise InputError(f"{name} holds a number that is too long to read. Export it again.") from None
    if _is_too_deep(document):
        raise too_deep
    return document


def _invalid(error: json.JSONDecodeError, name: str) -> InputError:
    rest = error.doc[error.pos :].strip()
    if error.msg.startswith("Unterminated") or not any(closer in rest for closer in "]}\n"):
        return InputError(f"{name} is truncated: its JSON stops at line {error.lineno}. Export it again.")
    return InputError(
        f"{name}, line {error.lineno}, column {error.colno}: not valid JSON at {rest[:20]!r} "
        f"({error.msg}). Mend it, or export it again."
    )


def _is_too_deep(document: Any) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MOST_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)
