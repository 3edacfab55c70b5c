"""Whatever gives coded units a score: a rubric, a table of numbers, or a baseline that reads nothing."""
