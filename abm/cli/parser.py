"""argparse, with its mistakes raised as InputErrors."""

import argparse
from typing import Any, NoReturn

from abm.errors import InputError, suggest

_FLAGS = {"rng": "--seed"}  # where Python's name for an option differs


def flag(option: str) -> str:
    return _FLAGS.get(option, f"--{option.replace('_', '-')}")


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # A shortened option would change its meaning whenever a model gained another.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")

    def parse_all(self, words: list[str]) -> argparse.Namespace:
        given, unknown = self.parse_known_args(words)
        if unknown:
            name = unknown[0].partition("=")[0]
            known = [option for option in self._option_string_actions if option.startswith("--")]
            raise InputError(f"`{self.prog}` has no option {name}. {suggest(name, known)}")
        return given
