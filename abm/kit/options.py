"""A model's options: what was given, what it settles, and what changes during a run."""

import ast
import contextlib
from typing import Any

from abm.errors import InputError, suggest
from abm.kit.changes import timed
from abm.params import CHANGEABLE, Params


class ModelOptions:
    def __init__(self, model: Any, keywords: dict[str, Any]) -> None:
        self.model, self.names = model, tuple(model.params_class.model_fields)
        self.given = dict(keywords)
        self.changes = take_changes(model.params_class, keywords)  # as text: those planned, and then those made by hand
        self.first_values: dict[str, Any] = {}  # of the options that have changed
        self._keywords = keywords
        model.params = model.params_class(**keywords)

    def plan_changes(self) -> None:
        for tick, options in map(read_change, self.changes):
            self._checked(options)
            self.model._timetable.plan(tick, self._change, (options,), waits=False)

    def settle(self, options: dict[str, Any]) -> None:
        model = self.model
        vars(model)["params"] = model.params.model_copy(update=options)
        if model._storage:
            model._storage.take_new_options()
            for caller in (model.call, model._schedule.call):  # an option may have changed its type
                caller.forget()

    def set(self, options: dict[str, Any]) -> None:
        made = tuple(f"{name}={value}@{self.model.tick}" for name, value in self._change(options).items())
        self.changes += made
        if made and "changes" not in self.names:
            self.given["changes"] = self.changes

    def take_assignment(self, name: str, value: Any) -> bool:
        """`model.NAME = value`, if that means an option. A model's own attributes and declarations keep their names."""
        model = self.model
        if name == "params":
            self.set({option: new for option, new in value if new is not getattr(model.params, option, None)})
        elif name in self.names and name not in vars(model) and not hasattr(getattr(type(model), name, 0), "__set__"):
            self.set({name: value})
        else:
            return False
        return True

    def _checked(self, options: dict[str, Any]) -> dict[str, Any]:
        differing, storage = checked_changes(self.model.params, self._keywords, options), self.model._storage
        if differing and (storage is None or storage.is_fixed):
            raise InputError("a model with a state of its own cannot change its options", next(iter(differing)))
        return differing

    def _change(self, options: dict[str, Any]) -> dict[str, Any]:
        if differing := self._checked(options):
            before = {name: getattr(self.model.params, name) for name in differing}
            try:
                self.settle(differing)
            except InputError:  # as when a gene's range would be empty
                self.settle(before)
                raise
            self.first_values = before | self.first_values
        return differing


def take_changes(params_class: type[Params], options: dict[str, Any]) -> tuple[str, ...]:
    """Take the planned changes out of a model's keywords. A model with an option of that name keeps it."""
    changes = () if "changes" in params_class.model_fields else options.pop("changes", ())
    return (changes,) if isinstance(changes, str) else tuple(changes)


def read_change(text: str) -> tuple[int, dict[str, Any]]:
    """From `slip=0.5@1000`."""
    form = "a change as OPTION=VALUE@TICK"
    what, tick = timed(text, form)
    name, equals, written = (part.strip() for part in what.partition("="))
    if not equals:
        raise InputError(f"write {form}, not {text!r}")
    value: Any = written
    if written.startswith(("(", "[")):
        with contextlib.suppress(ValueError, SyntaxError):  # the option then refuses the text
            value = ast.literal_eval(written)
    return tick, {name.replace("-", "_"): value}


def checked_changes(params: Params, given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Those of `options` that differ from `params`, as the options' own checks make them."""
    fields = type(params).model_fields
    for name in options.keys() - fields.keys():
        raise InputError(f"there is no such option. {suggest(name, fields)}", name)
    changeable = [name for name, field in fields.items() if CHANGEABLE in field.metadata]
    wanted = type(params)(**given | {name: getattr(params, name) for name in changeable} | options)
    differing = {
        name: getattr(wanted, name) for name in options if not _same(getattr(wanted, name), getattr(params, name))
    }
    for name in differing.keys() - set(changeable):
        others = (
            f"These can: {', '.join(changeable)}."
            if changeable
            else "An option can, if its type is abm.Changeable[...]."
        )
        raise InputError(f"cannot change during a run. {others}", name)
    return differing


def _same(one: Any, other: Any) -> bool:
    return one is other or (one == other) is True  # arrays compare entry by entry
