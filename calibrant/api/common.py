"""Types that every part of the API uses."""

from instrument.files.errors import InputError
from reliability.estimate import Estimate

__all__ = ["Estimate", "InputError"]
