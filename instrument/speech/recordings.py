"""Finding recordings: single files, and folders with a track for each participant."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.names import MEDIA_ENDING

ZOOM_TRACK_FOLDER = "audio record"
# Zoom writes audioNAME, the track's number and the meeting's; older versions, audio_only_ID_NAME.
_ZOOM_TRACK = re.compile(r"audio(?P<name>(?!_only).*\D)(?P<digits>\d{9,})")
_OLD_ZOOM_TRACK = re.compile(r"audio_only_\d+_(?P<name>.*\D.*)")


class Track(NamedTuple):
    path: Path
    speaker: str | None


class Recording(NamedTuple):
    """What becomes one transcript."""

    name: str
    tracks: tuple[Track, ...]


def find_recordings(paths: Sequence[Path], *, tracks: bool) -> list[Recording]:
    """A file is a recording. So is a folder that Zoom wrote, or with `tracks` any folder of sound files."""
    problems: list[str] = []
    by_name: dict[str, dict[Path, Recording]] = defaultdict(dict)
    for path in paths:
        within = list(_in_folder(path, tracks)) if path.is_dir() else [_single(path)]
        if not path.exists():
            problems.append(f"{path}: there is no such file or folder. Check the path.")
        elif not within:
            problems.append(
                f"{path}: no audio or video files found. Name a file itself if its ending is unusual."
            )
        elif tracks and not path.is_dir():
            problems.append(
                f"{path}: --tracks takes folders. Name the folder that holds the participants' files."
            )
        for recording in within:
            by_name[recording.name.casefold()][recording.tracks[0].path.resolve()] = recording
    for same in by_name.values():
        if len(same) > 1:
            files = " and ".join(str(recording.tracks[0].path) for recording in same.values())
            problems.append(f"{files} would give transcripts of one name. Rename one, or leave it out.")
    if problems or not paths:
        raise InputError(problems or "Name at least one recording or folder.")
    return [recording for name in sorted(by_name) for recording in by_name[name].values()]


def _single(path: Path) -> Recording:
    return Recording(path.stem, (Track(path, None),))


def _in_folder(folder: Path, tracks: bool) -> Iterator[Recording]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    folders = [path for path in entries if path.is_dir()]
    files = [path for path in entries if path.is_file() and MEDIA_ENDING.fullmatch(path.suffix)]
    separate = [path for path in folders if path.name.casefold() == ZOOM_TRACK_FOLDER]
    if separate and (meeting := list(_in_folder(separate[0], True))):
        # The files beside the tracks are the same meeting, mixed.
        yield from meeting
        folders.remove(separate[0])
    elif files and (tracks or _is_zoom(folder, files)):
        place = folder.resolve()
        name = place.parent.name if place.name.casefold() == ZOOM_TRACK_FOLDER else place.name
        yield Recording(name, tuple(map(Track, files, _speakers([path.stem for path in files]))))
    else:
        yield from map(_single, files)
    for inner in folders:
        yield from _in_folder(inner, tracks)


def _is_zoom(folder: Path, files: Sequence[Path]) -> bool:
    stems = [path.stem for path in files]
    return (
        folder.resolve().name.casefold() == ZOOM_TRACK_FOLDER
        or all(map(_OLD_ZOOM_TRACK.fullmatch, stems))
        or (all(map(_ZOOM_TRACK.fullmatch, stems)) and len({stem[-8:] for stem in stems}) == 1)
    )


def _speakers(stems: Sequence[str]) -> list[str]:
    """Names from file names. Digits that end a name (Guest1, Guest2) are kept."""
    if all(old := list(map(_OLD_ZOOM_TRACK.fullmatch, stems))):
        return [match["name"] for match in old if match]
    matches = [match for match in map(_ZOOM_TRACK.fullmatch, stems) if match]
    if len(matches) < len(stems):
        return list(stems)
    from_the_end = zip(*(reversed(match["digits"]) for match in matches), strict=False)
    meeting = len(list(takewhile(lambda digits: len(set(digits)) == 1, from_the_end)))
    names = []
    for match in matches:
        digits = match["digits"][: -meeting or None]
        is_two_digit_track = len(digits) > 1 and 10 <= int(digits[-2:]) <= len(stems)
        names.append(match["name"] + digits[: -2 if is_two_digit_track else -1])
    return names
