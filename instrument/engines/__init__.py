"""Hits to raw scores. An engine holds no tunable number: those are in the rubric."""
