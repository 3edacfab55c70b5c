"""The stress engine: one number from 0 to 100 for the language of a text."""
