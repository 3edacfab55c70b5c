"""The human side: coded files and coding studies."""
