"""Writing the packets that coders still need."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from coders.study.model import CANNOT_RATE, Item
from coders.study.packets.content import Packet
from coders.study.packets.masking import Masks
from coders.study.packets.workbook import coding_workbook
from coders.study.returned import PACKET_FORMAT
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.output import write_folder
from instrument.results import Frame, Progress, Result, frame, plain

SCRIPTS = ("storage.js", "answers.js", "view.js", "reading.js", "controls.js")
FORMS = {"html": ("html",), "xlsx": ("xlsx",), "both": ("html", "xlsx")}


def coding_page(packet: Packet) -> str:
    data = {"format": PACKET_FORMAT, "name": packet.name, "cannotRate": CANNOT_RATE} | plain(packet)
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


@dataclass(frozen=True)
class PacketFiles:
    """`files` are relative to the folder of packets."""

    coder: str
    packet: str
    units: int
    files: tuple[str, ...]


@dataclass(frozen=True)
class Packets(Result):
    packets: tuple[PacketFiles, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.packets)


def write_packets(
    study: Study,
    folder: Path,
    *,
    form: str,
    coders: Sequence[str],
    batch: int | None,
    names: bool,
    force: bool,
    progress: Progress,
) -> Packets:
    if form not in FORMS:
        raise InputError(f"--form {form!r} is not known. Give html, xlsx or both.")
    chosen = _chosen(study, coders, batch)
    files: dict[str, bytes] = {}
    listed, warnings, masks = [], [], None if names else Masks(study)
    for done, items in enumerate(chosen):
        progress("Writing packets", done, len(chosen))
        packet = Packet.of(study, items, masks)
        paths = {kind: f"{packet.round}/{packet.name}.{kind}" for kind in FORMS[form]}
        for kind, name in paths.items():
            content = coding_page(packet).encode() if kind == "html" else coding_workbook(packet)
            if not (folder / name).is_file():
                files[name] = content
            elif (folder / name).read_bytes() == content:
                continue
            # Someone may have coded in that very workbook, so not even --force replaces it.
            elif kind == "xlsx":
                warnings.append(
                    f"{name} was left as it is: it differs, and may hold codes. Move it away to get a fresh "
                    "one."
                )
            elif force:
                files[name] = content
            else:
                warnings.append(f"{name} was left as it is, though it differs. Give --force to replace it.")
        listed.append(PacketFiles(packet.coder, packet.round, len(items), tuple(paths.values())))
    write_folder(folder, files, force=force)
    return Packets(tuple(listed), tuple(warnings))


def _chosen(study: Study, coders: Sequence[str], batch: int | None) -> list[list[Item]]:
    """Unfinished packets, or any that are asked for by batch."""
    if not study.items:
        raise InputError(f"Nothing is assigned yet. First run: {study.command('assign', 'CODER', 'CODER')}")
    known = sorted({item.coder for item in study.items})
    coders = [study.known_name(name) for name in coders]
    if strangers := [name for name in coders if name not in known]:
        raise InputError(
            f"Nothing is assigned to {name!r}. The coders are {', '.join(known)}." for name in strangers
        )
    chosen = [
        items
        for (coder, round_), items in study.packets.items()
        if coder in (coders or known)
        and coder not in study.departed
        and (not all(map(study.is_coded, items)) if batch is None else round_ == f"batch-{batch}")
    ]
    if not chosen:
        reason = "Every packet is finished" if batch is None else f"There is no packet of batch {batch}"
        raise InputError(f"{reason}. See what was assigned with: {study.command('status')}")
    return chosen
