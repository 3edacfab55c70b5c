"""Fitting rubrics to codes, and judging them."""
