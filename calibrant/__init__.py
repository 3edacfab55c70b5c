"""Validate and calibrate deterministic text instruments.

The public API is listed in `__init__.pyi`. Names load on first use, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
