"""Which control each parameter gets, and what a visitor may enter in it."""

import enum
import importlib.util
import os
import re
import sys
import typing
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic.fields import FieldInfo

from abm.errors import InputError
from abm.params import Params
from abm.registry import registered

SEPARATOR = ";"  # between the values of an option that may be repeated
MAIN_CONTROLS = 9


@dataclass(frozen=True)
class Control:
    option: str  # as on the command line: `nodes`, `learner.rate`
    kind: Literal["text", "list", "flag", "choice", "file"]
    help: str
    choices: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return re.sub("[._]", " ", self.option).capitalize()

    def parse(self, entered: Any) -> Any:
        """The option's value, or None for its default. Only the command line may name code to run or a file to read."""
        if self.kind == "flag":
            return bool(entered)
        text = str(entered or "").strip()
        if not text:
            return None
        if self.kind == "file":
            raise InputError("choose a file to upload", self.option)
        if _names_code(text):
            raise InputError("the page cannot load code. Name yours on the command line.", self.option)
        if self.kind != "choice" and any(map(_names_file, [text, *re.split("[;,]", text)])):
            raise InputError("the page cannot name a file. Give yours on the command line.", self.option)
        if self.kind == "choice" and text not in self.choices:
            raise InputError(f"choose from: {', '.join(self.choices)}", self.option)
        return tuple(filter(None, map(str.strip, text.split(SEPARATOR)))) if self.kind == "list" else text


SEED = Control("seed", "text", "Fixes the run. Clear it to draw a new one.")


def controls_for(params: Params, prefix: str = "") -> list[Control]:
    controls = []
    for name, field in type(params).model_fields.items():
        if isinstance(learner := getattr(params, name), Params):
            controls.append(Control(name, "choice", "The learning rule.", tuple(sorted(registered("learner")))))
            controls += controls_for(learner, f"{name}.")
        else:
            controls.append(_control(prefix + name, field))
    return controls


def main_options(options: Collection[str]) -> list[str]:
    """Those shown at first. A model declares its main parameters first, and its learner's must not crowd them out."""
    minor = [option for option in options if "." in option][1:]
    return [option for option in options if option not in minor][:MAIN_CONTROLS]


def as_texts(value: Any) -> list[str]:
    """A value from `options_of` as the command line takes it: one text for each time that the option is given."""
    if isinstance(value, list | tuple):
        return list(value) if all(isinstance(item, str) for item in value) else [",".join(map(str, value))]
    return [] if value is None else [str(value).lower() if isinstance(value, bool) else str(value)]


def _control(option: str, field: FieldInfo) -> Control:
    annotation, about = field.annotation, field.description or ""
    members = (annotation, *typing.get_args(annotation))
    if annotation is bool:
        return Control(option, "flag", about)
    if Path in members:
        return Control(option, "file", about)
    if members[-1] is ...:
        return Control(option, "list", f"{about} Put {SEPARATOR} between them.")
    choices = list(field.examples or ())
    for member in members:
        if typing.get_origin(member) is Literal:
            choices += typing.get_args(member)
        elif isinstance(member, enum.EnumType):
            choices += [choice.value for choice in typing.cast(Any, member)]
    return Control(option, "choice" if choices else "text", about, tuple(map(str, choices)))


def _names_code(text: str) -> bool:
    """Whether it holds `file.py:Name` or `package.module:Name`. A node's id may have an innocent colon."""
    sources = [re.split(r"[\s,;=]", before.strip())[-1] for before in text.split(":")[:-1]]
    packages = {source.partition(".")[0] for source in sources} - {""}  # finding a top-level package does not run it
    is_file = any(source.endswith(".py") for source in sources)
    return is_file or any(name in sys.modules or importlib.util.find_spec(name) for name in packages)


def _names_file(text: str) -> bool:
    """An option may take a name or a path. Paths beyond this folder are refused unseen, so as to betray nothing."""
    path = Path(text.strip())
    # Unlike Path.is_file, this does not raise for a name that is too long.
    return bool(path.anchor) or text.strip().startswith("~") or ".." in path.parts or os.path.isfile(path)  # noqa: PTH113
