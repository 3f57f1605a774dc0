"""The `learner` parameter of a model: a name, a class or an instance, completed with the world's own defaults."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, field_validator

from abm import registry
from abm.errors import InputError
from abm.learners.base import Learner
from abm.params import Params

FEATURES = {
    "others": "to see the other agents' actions, as in game",
    "two players": "a game of exactly two players",
    "messages": "all the players of a game to use it, and to exchange reports",
    "continuous": "a continuous action, as in bandit",
}


class LearningParams(Params):
    """The parameters of a model whose agents learn."""

    learner: Any = Field("lri", description="The learning rule: a name from `abm list`, or file.py:Name for your own.")

    # Good settings differ a hundredfold between worlds. These replace a learner's own defaults, never a user's values.
    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {}

    features: ClassVar[set[str]] = set()  # those of FEATURES that this world has

    @field_validator("learner", mode="plain")
    @classmethod
    def complete(cls, given: Any) -> Learner:
        if isinstance(given, Mapping):  # settings alone are for the model's default learner
            given = {"name": cls.model_fields["learner"].default, **given}
        kind, settings = learner_and_settings(given)
        learner = kind.with_defaults(cls.defaults_for(kind), settings)
        check_needs(learner, cls.features)
        return learner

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


def check_needs(learner: Learner, features: set[str]) -> None:
    if lacking := sorted(learner.needs() - features):
        raise InputError(
            f"{registry.name_of('learner', type(learner))} cannot run here: it needs {FEATURES[lacking[0]]}"
        )


def learner_and_settings(given: Any) -> tuple[type[Learner], dict[str, Any]]:
    """Take apart `"lri"`, `"lri(rate=0.1)"`, a class, an instance, or `{"name": "lri", "rate": 0.1}`."""
    match given:
        case Learner():
            return type(given), {name: getattr(given, name) for name in given.model_fields_set}
        case type() if issubclass(given, Learner):
            return given, {}
        case str() if call := re.fullmatch(r"(.+?)\((.*)\)", given.strip()):
            pairs = (setting.partition("=") for setting in re.split(r"[,\s]+(?=[\w-]+=)", call[2]) if setting.strip())
            return registry.find("learner", call[1], Learner), {name.strip(): value for name, _, value in pairs}
        case str():
            return registry.find("learner", given, Learner), {}
        case {"name": name, **own}:
            kind, settings = learner_and_settings(name)
            return kind, settings | {str(key): value for key, value in own.items()}
    raise InputError(f"must be a learner or the name of one, not {given!r}")
