"""A paper's methods and results, from the folders that other commands wrote."""
