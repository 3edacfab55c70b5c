"""With the model on this computer, a stand-in for the hub on the loopback address hears nothing."""

import os
import shutil
import subprocess
import sys
import threading
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from instrument.speech import backends

pytestmark = pytest.mark.asr

SWITCHES = ("OFFLINE", "TELEMETRY", "DO_NOT_TRACK", "CONVERSION", "PROXY", "HF_")


@pytest.fixture
def hub():
    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            server.heard.append(f"{self.command} {self.path}")
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.heard = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def cached(backend, home):
    """A copy of the model in a cache that has no record of earlier requests."""
    from huggingface_hub import try_to_load_from_cache

    backends.load(backends.parse_choice(backend), language="en")
    snapshot = Path(try_to_load_from_cache(backends.DEFAULT_MODELS[backend], "config.json")).parent
    model = shutil.copytree(snapshot.parents[1], home / "hub" / snapshot.parents[1].name, symlinks=False)
    return model / "snapshots" / snapshot.name


def transcribe(backend, hub, folder, *, first="pass"):
    with wave.open(str(folder / "a.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    environment = {k: v for k, v in os.environ.items() if not any(part in k.upper() for part in SWITCHES)}
    environment |= {"HF_HOME": str(folder / "home"), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    program = f"{first}; import calibrant; calibrant.transcribe('a.wav', backends={backend!r}, out='out')"
    return subprocess.run([sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True)


@pytest.mark.parametrize(
    ("backend", "first"), [("whisper", "import huggingface_hub.constants"), ("wav2vec2", "pass")]
)
def test_a_cached_model_makes_no_request(backend, first, hub, tmp_path):
    cached(backend, tmp_path / "home")
    assert (transcribe(backend, hub, tmp_path, first=first).returncode, hub.heard) == (0, [])


def test_a_cached_model_in_pytorchs_own_format_is_not_sent_for_conversion(hub, tmp_path):
    import torch
    from safetensors.torch import load_file

    snapshot = cached("whisper", tmp_path / "home")
    torch.save(load_file(snapshot / "model.safetensors"), snapshot / "pytorch_model.bin")
    (snapshot / "model.safetensors").unlink()
    assert (transcribe("whisper", hub, tmp_path).returncode, hub.heard) == (0, [])


def test_a_model_that_is_not_cached_is_asked_for_and_nothing_else(hub, tmp_path):
    assert b"could not be loaded" in transcribe("whisper", hub, tmp_path).stderr
    assert hub.heard and all("/openai/whisper-tiny" in request for request in hub.heard)
