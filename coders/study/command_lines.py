"""Commands that a message suggests, ready to paste."""

import os
import shlex
import subprocess

#: What stands for a person in a suggested command. Pasted unchanged, it must not enter the record.
PLACEHOLDERS = ("CODER", "NAME")
NEW_GOLD = ("GOLD_FILE", "--transcripts", "GOLD_TRANSCRIPTS")


def command_line(*words: object) -> str:
    """Quoted for this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["calibrant", *map(str, words)])
