"""Writing the packets that coders still need."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from coders.study.arguments import Folder, Names, as_names, refuse
from coders.study.model import CANNOT_RATE, Item
from coders.study.packets.content import Packet
from coders.study.packets.masking import Masks
from coders.study.returned import PACKET_FORMAT
from coders.study.store import PACKETS, Study, changing
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import write_folder
from instrument.results import Frame, Progress, Result, frame, no_progress, plain

SCRIPTS = ("storage.js", "answers.js", "view.js", "reading.js", "controls.js")
FORMS = {"html": ("html",), "xlsx": ("xlsx",), "both": ("html", "xlsx")}
_IF_DIFFERENT = {
    "html": ", though it differs. Give --force to replace it.",
    "xlsx": ": it differs, and may hold codes. Move it away to get a fresh one.",
}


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


@recording_inputs()
def write_packets(
    study: Folder,
    *,
    out: Folder | None = None,
    form: str = "both",
    coders: Names = (),
    batch: int | None = None,
    names: bool = False,
    force: bool = False,
    progress: Progress = no_progress,
) -> Packets:
    """Write every unfinished packet, by default in the study's folder `packets`.

    Args:
        form: "html" for the offline page, "xlsx" for the workbook, or "both".
        coders: Only these coders' packets.
        batch: Only this batch's, finished or not.
        names: Show speakers' names, and not "Speaker A".
        force: Replace pages that differ. A workbook is never replaced, since it may hold codes.
    """
    from coders.study.packets.workbooks import coding_workbook

    if form not in FORMS:
        raise InputError(f"--form {form!r} is not known. Give html, xlsx or both.")
    with changing(study) as opened:
        folder = opened.path / PACKETS if out is None else Path(out)
        chosen, masks = _chosen(opened, as_names(coders), batch), None if names else Masks(opened)
        contents, listed, warnings = {}, [], []
        for done, items in enumerate(chosen):
            progress("Writing packets", done, len(chosen))
            packet = Packet.of(opened, items, masks)
            paths = {kind: f"{packet.round}/{packet.name}.{kind}" for kind in FORMS[form]}
            for kind, name in paths.items():
                content = _coding_page(packet) if kind == "html" else coding_workbook(packet)
                # Someone may have coded in that very workbook, so not even --force replaces it.
                if not (folder / name).is_file() or (force and kind == "html"):
                    contents[name] = content
                elif (folder / name).read_bytes() != content:
                    warnings.append(f"{name} was left as it is{_IF_DIFFERENT[kind]}")
            listed.append(PacketFiles(packet.coder, packet.round, len(items), tuple(paths.values())))
        write_folder(folder, contents, force=force)
    return Packets(tuple(listed), tuple(warnings))


def _chosen(study: Study, coders: Sequence[str], batch: int | None) -> list[list[Item]]:
    """Unfinished packets, or any that are asked for by batch."""
    if not study.items:
        raise InputError(f"Nothing is assigned yet. First run: {study.command('assign', 'CODER', 'CODER')}")
    known = sorted({item.coder for item in study.items})
    coders = [study.known_name(name) for name in coders]
    refuse(
        f"Nothing is assigned to {c!r}. The coders are {', '.join(known)}." for c in coders if c not in known
    )
    chosen = [
        items
        for (coder, round_), items in study.packets.items()
        if coder in (coders or known)
        and coder not in study.departed
        and (study.uncoded.intersection(items) if batch is None else round_ == f"batch-{batch}")
    ]
    if not chosen:
        reason = "Every packet is finished" if batch is None else f"There is no packet of batch {batch}"
        raise InputError(f"{reason}. See what was assigned with: {study.command('status')}")
    return chosen


def _coding_page(packet: Packet) -> bytes:
    assets = files(__package__) / "templates"
    script = "".join((assets / name).read_text("utf-8") for name in SCRIPTS)
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    book = packet.codebook
    choices = [[one._asdict() for one in book.choices(name).values()] for name in book.indicators]
    page = environment.get_template("coding.html").render(
        packet=packet,
        data={"format": PACKET_FORMAT, "name": packet.name, "cannotRate": CANNOT_RATE}
        | plain(packet)
        | {"choices": choices},
        style=Markup((assets / "coding.css").read_text("utf-8")),
        script=Markup(script),
        # The page's policy lets this one script run and nothing else, and allows no request at all.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode()
