"""What the built-in dialogue scorecard is fitted on, and the fit. It is no part of the installed package."""
