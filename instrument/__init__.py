"""Text in, scores and evidence out."""
