"""`python -m calibrant`, for when the commands are not on PATH."""

from calibrant.commands.main import calibrant

if __name__ == "__main__":
    calibrant()
