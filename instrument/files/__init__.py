"""Reading and writing files, for every package."""
