"""`abm.view`: the viewer, inline in Jupyter."""

from typing import Any

import solara

from abm.errors import InputError
from abm.kit.model import Model
from abm.visualization.viewer import exports
from abm.visualization.viewer.form import Workbench
from abm.visualization.viewer.session import Session
from abm.visualization.viewer.stage import Stage


class View:
    def __init__(self, model: Model) -> None:
        self._stage = Stage(Session(model))
        self._widget, self._rendering = solara.render(Workbench(self._stage))

    @property
    def model(self) -> Model:
        """The model on show: the one given, until Reset or a changed setting builds another."""
        return self._stage.session.model

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With a still picture, for wherever widgets do not run."""
        still = {"text/plain": f"<view of {type(self.model).__name__}>", "image/png": exports.picture(self.model, 70)}
        return self._widget._repr_mimebundle_(**options) | still


def view(model: Model) -> View:
    """Watch a model in a notebook. Playing advances the model itself, so later cells see what it has learned."""
    if not isinstance(model, Model):
        raise InputError(f"must be a model that you have made, as in abm.view(Ants()), not {model!r}", "model")
    return View(model)
