"""The public functions. Import them from `calibrant`."""
