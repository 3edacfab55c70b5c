"""Agreement between coders, and between coders and the tool, with verdicts."""
