"""The dialogue engine: weighted hits per hundred words."""
