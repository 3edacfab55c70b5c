"""Naming and loading a speech-to-text backend: PocketSphinx, or Whisper and wav2vec2 on the CPU."""

import hashlib
import json
import os
import re
import zlib
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from instrument.files.errors import InputError
from instrument.speech.audio import RATE, Samples, require

DEFAULT_MODELS = {
    "whisper": "openai/whisper-tiny",
    "wav2vec2": "facebook/wav2vec2-base-960h",
    "pocketsphinx": "en-us",
}

#: Left unbounded, the search falls behind real time on noisy speech.
SPHINX_SETTINGS = {"maxhmmpf": 3000}
SPHINX_LAYOUT = (
    "an acoustic model's folder (with a file mdef), a language model (.lm.bin or .lm) and a .dict file"
)

#: Whisper's own tests for silence and for a decoder stuck in a loop.
NO_SPEECH_PROBABILITY = 0.6
LOOP_COMPRESSION = 2.4
#: Distant speech can fail the test for silence. What Whisper invents is a short stock phrase, so this many
#: different words are kept regardless.
SURE_WORDS = 12
#: Over twice what fast speech needs. The limit ends loops early.
TOKENS_PER_SECOND = 12
MOST_TOKENS = 440
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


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


class Recogniser(NamedTuple):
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
    if choice.backend == "whisper":
        return _load_whisper(choice.model, language)
    if choice.model == DEFAULT_MODELS[choice.backend] and language.lower() not in ("en", "english"):
        raise InputError(
            f"The {choice.backend} model {choice.model} knows only English, not {language!r}. "
            f"Name a model for that language with {choice.backend}=MODEL, or use whisper."
        )
    return (_load_wav2vec2 if choice.backend == "wav2vec2" else _load_sphinx)(choice.model)


def _load_sphinx(model: str) -> Recogniser:
    pocketsphinx = require("pocketsphinx", "The pocketsphinx backend")
    folder = Path(pocketsphinx.get_model_path(model) if model == DEFAULT_MODELS["pocketsphinx"] else model)
    try:
        decoder = pocketsphinx.Decoder(
            **_sphinx_files(folder), **SPHINX_SETTINGS, samprate=RATE, loglevel="FATAL"
        )
    except RuntimeError as error:
        raise InputError(
            f"{model}: PocketSphinx cannot load this model. It needs {SPHINX_LAYOUT}."
        ) from error

    def recognise(samples: Samples) -> str:
        decoder.reinit_feat()  # forget earlier sound, so that a resumed run gives the same words
        decoder.start_utt()
        decoder.process_raw((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        hypothesis = decoder.hyp()
        return str(hypothesis.hypstr) if hypothesis else ""

    return Recogniser(
        recognise, _folder_digest(folder), SPHINX_SETTINGS, {"pocketsphinx": version("pocketsphinx")}
    )


def _sphinx_files(folder: Path) -> dict[str, str]:
    candidates = {
        "hmm": [path.parent for path in folder.glob("*/mdef")],
        "lm": [path for path in (*folder.glob("*.lm.bin"), *folder.glob("*.lm")) if "phone" not in path.name],
        "dict": [*folder.glob("*.dict"), *folder.glob("*.dic")],
    }
    if not all(candidates.values()):
        raise InputError(f"{folder}: not a PocketSphinx model. Name a folder that holds {SPHINX_LAYOUT}.")
    return {option: str(min(paths)) for option, paths in candidates.items()}


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _load_whisper(name: str, language: str) -> Recogniser:
    processor, model = _load_transformer(name, "whisper", "AutoModelForSpeechSeq2Seq")
    torch = require("torch", "The whisper backend")
    prompt = _whisper_prompt(model, name, language)

    def decode(encoded: Any, most: int, **options: int) -> str:
        tokens = model.generate(
            encoder_outputs=encoded, max_new_tokens=most, do_sample=False, num_beams=1, **prompt, **options
        )
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()

    def recognise(samples: Samples) -> str:
        features = processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        most = min(MOST_TOKENS, 16 + TOKENS_PER_SECOND * len(samples) // RATE)
        with torch.inference_mode():
            encoded = model.get_encoder()(features)
            text = decode(encoded, most)
            is_scant = len(set(text.lower().split())) < SURE_WORDS or _loops(text)
            if is_scant and _no_speech_probability(model, encoded, torch) > NO_SPEECH_PROBABILITY:
                return ""
            # Whisper's usual way out of a loop is random sampling, which would not be repeatable.
            return decode(encoded, most, no_repeat_ngram_size=4) if _loops(text) else text

    settings = {
        "language": prompt.get("language", "en"),
        "decoding": "greedy",
        "no_speech_probability": NO_SPEECH_PROBABILITY,
        "sure_words": SURE_WORDS,
        "loop_compression": LOOP_COMPRESSION,
    }
    return Recogniser(recognise, _weights_digest(processor, model), settings, _libraries())


def _load_wav2vec2(name: str) -> Recogniser:
    processor, model = _load_transformer(name, "wav2vec2", "AutoModelForCTC")
    torch = require("torch", "The wav2vec2 backend")

    def recognise(samples: Samples) -> str:
        with torch.inference_mode():
            logits = model(**processor(samples, sampling_rate=RATE, return_tensors="pt")).logits
        text = str(processor.tokenizer.batch_decode(logits.argmax(dim=-1))[0])
        text = " ".join(text.replace(processor.tokenizer.unk_token, "").split())
        # An alphabet of capitals alone would be scored as shouting.
        return text.lower() if text.isupper() else text

    return Recogniser(recognise, _weights_digest(processor, model), {"decoding": "greedy"}, _libraries())


def _load_transformer(name: str, backend: str, auto_class: str) -> tuple[Any, Any]:
    torch = require("torch", f"The {backend} backend")
    transformers = require("transformers", f"The {backend} backend")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # `local_files_only` stops neither the hub's telemetry nor transformers' request to convert a model.
    # The hub reads its variables once, and a notebook may have imported it already.
    require("huggingface_hub.constants", f"The {backend} backend").HF_HUB_DISABLE_TELEMETRY = True
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    is_folder = Path(name).is_dir()
    if not is_folder and not _HUB_NAME.fullmatch(name):
        raise InputError(f"{name}: there is no such model folder. Check the path, or give a model's name.")

    def read(*, offline: bool) -> tuple[Any, Any]:
        options = {"local_files_only": offline, "trust_remote_code": False}
        model, loading = getattr(transformers, auto_class).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **options
        )
        # transformers fills absent weights with random numbers. Only training uses the mask's.
        if any("masked_spec_embed" not in key for key in loading["missing_keys"]):
            raise ValueError("some of its weights are missing; it may not be trained for transcription")
        return transformers.AutoProcessor.from_pretrained(name, **options), model.eval()

    # A model already on this computer is used without touching the network.
    for offline in (True,) if is_folder else (True, False):
        try:
            return read(offline=offline)
        except Exception as error:  # each file format and network library raises its own kind
            cause = str(error).strip().partition("\n")[0]
    raise InputError(
        f"The {backend} model {name!r} could not be loaded. Check that it is a {backend} model, its spelling "
        f"and your connection, or copy it to a folder and use {backend}=FOLDER. The cause: {cause}"
    )


def _whisper_prompt(model: Any, name: str, language: str) -> dict[str, str]:
    codes = require("transformers.models.whisper.tokenization_whisper", "Whisper").TO_LANGUAGE_CODE
    code = codes.get(language.lower(), language.lower())
    if not hasattr(model.generation_config, "no_timestamps_token_id"):
        raise InputError(
            f"{name} is not a complete Whisper model: it needs Whisper's generation_config.json."
        )
    multilingual = getattr(model.generation_config, "is_multilingual", False)
    if f"<|{code}|>" not in (model.generation_config.lang_to_id if multilingual else ["<|en|>"]):
        raise InputError(
            f"The model {name} does not know the language {language!r}. Give a code such as en or de, "
            "and a multilingual model."
        )
    return {"language": code, "task": "transcribe"} if multilingual else {}


def _no_speech_probability(model: Any, encoded: Any, torch: Any) -> float:
    start = torch.tensor([[model.generation_config.decoder_start_token_id]])
    logits = model(encoder_outputs=encoded, decoder_input_ids=start).logits[0, 0]
    # In every Whisper vocabulary, the token for "no speech" comes just before that for "no timestamps".
    return float(logits.softmax(dim=-1)[model.generation_config.no_timestamps_token_id - 1])


def _loops(text: str) -> bool:
    encoded = text.encode("utf-8")
    return len(encoded) > LOOP_COMPRESSION * len(zlib.compress(encoded))


def _weights_digest(processor: Any, model: Any) -> str:
    """Of the vocabulary and weights, so that a model is the same by name and from a folder."""
    digest = hashlib.sha256(json.dumps(processor.tokenizer.get_vocab(), sort_keys=True).encode("utf-8"))
    for key, weights in sorted(model.state_dict().items()):
        if "masked_spec_embed" not in key:
            digest.update(weights.contiguous().numpy())
    return digest.hexdigest()


def _libraries() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "transformers")}
