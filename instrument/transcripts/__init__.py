"""Transcripts, as the tools that make them write them, read into turns."""
