"""Refuse what cannot fit, before allocating it."""

import psutil

from abm.errors import InputError


def require_memory(size: float, what: str, option: str | None = None) -> None:
    """Raise unless `size` bytes are free for `what`."""
    free = psutil.virtual_memory().available
    if size > free:
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            "Make it smaller.",
            option,
        )
