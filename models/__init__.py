"""The models, one folder each."""

import lazy_loader

# The names are in __init__.pyi. They load on first use, so that `abm --help` imports neither Mesa nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
