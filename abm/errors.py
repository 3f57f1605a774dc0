"""The one error that bad input raises."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class InputError(ValueError):
    """Something the user gave cannot be used. The command line prints it and exits with 2."""

    def __init__(self, reason: str, option: str | None = None) -> None:
        super().__init__(reason, option)
        self.reason, self.option = reason, option

    def __str__(self) -> str:
        return f"{self.option}: {self.reason}" if self.option else self.reason


@contextlib.contextmanager
def blame(option: str) -> Iterator[None]:
    """Name `option` in any InputError from within that names none."""
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, error.option or option) from error.__cause__


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the nearest known one, or else the first few."""
    names = list(known)
    if nearest := difflib.get_close_matches(wrong, names[:10_000], n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
