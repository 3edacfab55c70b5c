"""How files are named in messages."""

import re
from pathlib import PurePath


def quoted(argument: object) -> str:
    """An argument for a command that we suggest. Double quotes suit every shell."""
    return f'"{argument}"' if re.search(r"[\s()&';]", str(argument)) else str(argument)


def without_folder(warning: str, path: str) -> str:
    """Warnings end up in results and reports, which must not depend on where the files were."""
    return warning.replace(path, PurePath(path).name)
