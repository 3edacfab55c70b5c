"""The coding page: one HTML file that works offline."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from coders.study.downloads import FORMAT
from coders.study.model import CANNOT_RATE
from coders.study.packets.content import Packet
from instrument.results import plain

SCRIPTS = ("storage.js", "answers.js", "view.js", "reading.js", "controls.js")


def coding_page(packet: Packet) -> str:
    data = {"format": FORMAT, "name": packet.name, "cannotRate": CANNOT_RATE} | plain(packet)
    script = "".join(_asset(name) for name in SCRIPTS)
    return _template().render(
        packet=packet,
        data=data,
        style=Markup(_asset("coding.css")),
        script=Markup(script),
        # The page's policy lets this one script run and nothing else, and allows no request at all.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return environment.get_template("coding.html")
