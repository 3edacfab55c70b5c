"""Limits on what is read, set well above real use, so that a wrong file ends in a message."""

MEGABYTE = 1_000_000
#: A file that is read whole, and the unpacked size of a Word or Excel file. CSV is streamed and has no limit.
MOST_BYTES = 500 * MEGABYTE
MOST_CELL_CHARACTERS = 100 * MEGABYTE
MOST_JSON_DEPTH = 100
