"""Reference sets: coders' ratings, read from any layout into one checked form."""
