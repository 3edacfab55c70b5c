"""PocketSphinx, which brings its own model of American English."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np

from instrument.files.errors import InputError
from instrument.speech.audio import RATE, Samples
from instrument.speech.backends import DEFAULT_MODELS, Recogniser
from instrument.speech.extra import require

#: Left unbounded, the search falls behind real time on noisy speech.
SETTINGS = {"maxhmmpf": 3000}
LAYOUT = "an acoustic model's folder (with a file mdef), a language model (.lm.bin or .lm) and a .dict file"


def load_sphinx(model: str) -> Recogniser:
    pocketsphinx = require("pocketsphinx", "The pocketsphinx backend")
    folder = Path(pocketsphinx.get_model_path(model) if model == DEFAULT_MODELS["pocketsphinx"] else model)
    try:
        decoder = pocketsphinx.Decoder(**_model_files(folder), **SETTINGS, samprate=RATE, loglevel="FATAL")
    except RuntimeError as error:
        raise InputError(f"{model}: PocketSphinx cannot load this model. It needs {LAYOUT}.") from error

    def recognise(samples: Samples) -> str:
        decoder.reinit_feat()  # forget earlier sound, so that a resumed run gives the same words
        decoder.start_utt()
        decoder.process_raw((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        hypothesis = decoder.hyp()
        return str(hypothesis.hypstr) if hypothesis else ""

    return Recogniser(recognise, _digest(folder), SETTINGS, {"pocketsphinx": version("pocketsphinx")})


def _model_files(folder: Path) -> dict[str, str]:
    candidates = {
        "hmm": [path.parent for path in folder.glob("*/mdef")],
        "lm": [path for path in (*folder.glob("*.lm.bin"), *folder.glob("*.lm")) if "phone" not in path.name],
        "dict": [*folder.glob("*.dict"), *folder.glob("*.dic")],
    }
    if not all(candidates.values()):
        raise InputError(f"{folder}: not a PocketSphinx model. Name a folder that holds {LAYOUT}.")
    return {option: str(min(paths)) for option, paths in candidates.items()}


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()
