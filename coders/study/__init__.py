"""A coding study: a folder of plain files that leads from transcripts to a frozen reference set."""
