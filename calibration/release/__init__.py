"""Releases: a rubric and its evidence, in a folder that never changes."""
