"""Importing the optional speech libraries, with a remedy when one is absent."""

import importlib
from typing import Any

from instrument.files.errors import InputError


def require(module: str, purpose: str) -> Any:
    """Import a library of the `asr` extra."""
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise InputError(
            f"{purpose} needs the library {module}, which could not be loaded ({error}). "
            """Install the speech extra: in Calibrant's folder, run pip install ".[asr]"."""
        ) from error
