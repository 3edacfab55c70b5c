"""How files are named in warnings."""

from pathlib import PurePath


def without_folder(warning: str, path: str) -> str:
    """Warnings end up in results and reports, which must not depend on where the files were."""
    return warning.replace(path, PurePath(path).name)
