"""From the viewer's flat options, named as on the command line, to a model and back."""

import contextlib
import secrets
from collections.abc import Mapping
from typing import Any

from abm.experiments.record import keywords_for
from abm.kit.model import Model
from abm.params import Params
from abm.scene import Showcase

type Settings = dict[str, Any]  # `seed`, `nodes`, `learner`, `learner.rate`; whatever is left out takes its default


def showcase_of(model_class: type[Model]) -> Showcase:
    first_line = (model_class.__doc__ or "").strip().partition("\n")[0]
    return getattr(model_class, "showcase", None) or Showcase(first_line)


def opening_settings(model_class: type[Model]) -> Settings:
    return flatten(showcase_of(model_class).options)


def flatten(options: Mapping[str, Any]) -> Settings:
    """Takes a model's keywords, in which the learner may be a name, a mapping or an instance."""
    settings: Settings = {}
    for option, value in options.items():
        if isinstance(value, Params):
            value = {"name": type(value)} | dict(value)
        if option == "learner" and isinstance(value, Mapping):
            settings |= {option if key == "name" else f"{option}.{key}": item for key, item in value.items()}
        elif value is not None:
            settings[option] = value
    return settings


def settings_of(model: Model) -> Settings:
    """What builds this model afresh."""
    params, changes = model.first_options()
    given = {name: value for name, value in params if name in params.model_fields_set}
    given |= {"changes": changes} if changes else {}
    own = {"seed": model.seed, "ticks_per_step": model.ticks_per_step}
    return flatten(given | own | {"agent_class": vars(model).get("agent_class")})


def build(model_class: type[Model], settings: Settings) -> Model:
    keywords = keywords_for(settings)
    seed = keywords.pop("seed", secrets.randbelow(100_000))  # short enough to read out to a class
    with contextlib.suppress(ValueError):  # the model refuses it, with the reason
        seed = int(seed)
    return model_class(rng=seed, **keywords)
