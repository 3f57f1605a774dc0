"""The `learner` parameter of a model: a name, a class or an instance, completed with the world's own defaults."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, field_validator

from abm.engine import registry
from abm.engine.errors import InputError
from abm.engine.params import Params
from abm.learners.base import Learner


class LearningParams(Params):
    """The parameters of a model whose agents learn."""

    learner: Any = Field("lri", description="The learning rule: a name from `abm list`, or file.py:Name for your own.")

    # Good settings differ a hundredfold between worlds. These replace a learner's own defaults, never a user's values.
    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {}

    @field_validator("learner", mode="plain")
    @classmethod
    def _complete(cls, given: Any) -> Learner:
        if isinstance(given, Mapping):  # settings alone are for the model's default learner
            given = {"name": cls.model_fields["learner"].default, **given}
        kind, settings = learner_and_settings(given)
        return kind(**(cls.defaults_for(kind) | settings))

    @classmethod
    def defaults_for(cls, kind: type[Learner]) -> dict[str, Any]:
        """This world's defaults for a learner, but for any that a subclass has changed."""
        return {
            name: value
            for base, settings in cls.learner_defaults.items()
            if issubclass(kind, base)
            for name, value in settings.items()
            if kind.model_fields[name].default == base.model_fields[name].default
        }


def learner_and_settings(given: Any) -> tuple[type[Learner], dict[str, Any]]:
    """Take apart `"lri"`, `RewardInaction`, `RewardInaction(rate=0.1)` or `{"name": "lri", "rate": 0.1}`."""
    match given:
        case Learner():
            return type(given), {name: getattr(given, name) for name in given.model_fields_set}
        case type() if issubclass(given, Learner):
            return given, {}
        case str():
            return registry.find("learner", given, Learner), {}
        case {"name": name, **own}:
            kind, settings = learner_and_settings(name)
            return kind, settings | own
    raise InputError(f"must be a learner or the name of one, not {given!r}")
