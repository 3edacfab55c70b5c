"""Several scorers against the same codes."""
