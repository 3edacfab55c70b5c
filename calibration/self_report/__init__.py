"""Self-report: evidence beside the coders', which never moves a cut."""
