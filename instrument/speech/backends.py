"""Naming and loading a speech-to-text backend."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.speech.audio import Samples

DEFAULT_MODELS = {
    "whisper": "openai/whisper-tiny",
    "wav2vec2": "facebook/wav2vec2-base-960h",
    "pocketsphinx": "en-us",
}


class Choice(NamedTuple):
    """A backend, and its model's name or folder."""

    backend: str
    model: str

    @property
    def model_name(self) -> str:
        """The model as results record it: of a folder, only its own name."""
        return Path(self.model).resolve().name if Path(self.model).is_dir() else self.model

    @property
    def folder(self) -> str:
        """The name of the folder for its transcripts, such as `whisper-tiny`."""
        if self == ("pocketsphinx", DEFAULT_MODELS["pocketsphinx"]):
            return self.backend
        name = re.sub(r"[^\w.-]+", "-", self.model_name.rpartition("/")[2]).strip(".")
        return name if self.backend in name.lower() else f"{self.backend}-{name}"


@dataclass(frozen=True)
class Recogniser:
    """A loaded model. `recognise` depends on nothing but its samples and the other fields."""

    recognise: Callable[[Samples], str]
    model_digest: str
    settings: Mapping[str, object]
    libraries: Mapping[str, str]


def parse_choice(text: str) -> Choice:
    """Read `whisper` or `whisper=MODEL`."""
    name, _, model = (part.strip() for part in text.partition("="))
    if (backend := name.lower()) not in DEFAULT_MODELS:
        raise InputError(
            f"There is no backend {name!r}. Choose from {', '.join(DEFAULT_MODELS)}, and name a model "
            "after an equals sign, as in whisper=openai/whisper-base."
        )
    return Choice(
        backend, str(Path(model).expanduser()) if model[:1] == "~" else model or DEFAULT_MODELS[backend]
    )


def load(choice: Choice, *, language: str) -> Recogniser:
    """Load the model, downloading it if it is named and not yet on this computer."""
    from instrument.speech import neural, sphinx

    if choice.backend == "whisper":
        return neural.load_whisper(choice.model, language)
    if choice.model == DEFAULT_MODELS[choice.backend] and language.lower() not in ("en", "english"):
        raise InputError(
            f"The {choice.backend} model {choice.model} knows only English, not {language!r}. "
            f"Name a model for that language with {choice.backend}=MODEL, or use whisper."
        )
    return (neural.load_wav2vec2 if choice.backend == "wav2vec2" else sphinx.load_sphinx)(choice.model)
