"""Moving finished files into a folder that exists, so that a kill never leaves old and new side by side."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def can_swap(folder: Path) -> bool:
    """Never the folder that the user's shell stands in, which would be left in the old one."""
    return (
        folder.is_dir()
        and not Path.cwd().is_relative_to(folder)
        and not os.path.ismount(folder)
        and os.access(folder.parent, os.W_OK)
    )


def swap_folder(names: Sequence[str], staging: Path, folder: Path) -> bool:
    """Exchange the two in one step, with the user's own files linked into the new one beforehand.

    False, with the folder as it was, if it holds no old file or its disk has no such step.
    """
    if not any((folder / name).exists() for name in names):
        return False
    own = [path for path in folder.iterdir() if path.is_dir() and not (staging / path.name).exists()]

    def replaced(parent: str, entries: list[str]) -> list[str]:
        return [name for name in entries if (staging / Path(parent, name).relative_to(folder)).is_file()]

    try:
        from atomicswap import swap

        shutil.copytree(
            folder, staging, symlinks=True, ignore=replaced, copy_function=os.link, dirs_exist_ok=True
        )
        swap(staging, folder)
    except Exception:  # each system refuses with an error of its own
        return False
    for path in own:
        # Other programs may be at work in the user's folders, so the originals take their places again.
        with suppress(Exception):
            swap(staging / path.name, path)
    return True


def move_files(names: Sequence[str], staging: Path, folder: Path, *, aside: Path) -> None:
    """All the old files go before a new one comes, and return if one is held open, as Excel does."""
    old = [(folder / name, aside / f"old-{number}") for number, name in enumerate(names)]
    moves = [move for move in old if move[0].exists()] + [(staging / name, folder / name) for name in names]
    done: list[tuple[Path, Path]] = []
    try:
        for origin, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            origin.replace(destination)
            done.append((origin, destination))
    except BaseException:
        for origin, destination in reversed(done):
            destination.replace(origin)
        raise
