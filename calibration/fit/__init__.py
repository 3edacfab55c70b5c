"""Fitting a rubric to coders' ratings, and judging the fit on groups that it has not seen."""
