"""Which answers stand, when files differ from each other or from the study's record."""
