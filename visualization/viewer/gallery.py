"""A card for each model, with a picture of it some way into a run."""

import base64
import functools
import io
from collections.abc import Iterator, Mapping
from typing import Any

import solara
from matplotlib.figure import Figure

from abm.kit.model import Model
from abm.visualization.scenes import draw_scene
from abm.visualization.viewer.settings import build, opening_settings, showcase_of


@solara.component
def Gallery(models: Mapping[str, Any]) -> Any:
    """`models` is by the path of each one's page."""

    def draw_all() -> Iterator[dict[str, str]]:
        """One at a time, since each may have to compile, and no further once the visitor has left."""
        drawn: dict[str, str] = {}
        for path, model_class in models.items():
            drawn = drawn | {path: _thumbnail(model_class)}
            yield drawn

    pictures = solara.use_thread(draw_all, [], intrusive_cancel=False).value or {}
    with solara.Div(classes=["abm-gallery"]) as gallery:
        for path, model_class in models.items():
            with solara.Link(f"/{path}", classes=["abm-card"]):
                if pictures.get(path):
                    solara.HTML("img", attributes={"src": pictures[path], "alt": ""})
                else:
                    solara.Text("" if path in pictures else "Drawing…", classes=["abm-blank"])
                solara.Text(model_class.__name__, classes=["abm-heading"])
                solara.Text(showcase_of(model_class).watch)
    return gallery


@functools.cache
def _thumbnail(model_class: type[Model]) -> str:
    figure, image = Figure(figsize=(6, 4)), io.BytesIO()
    axes = figure.add_axes((0.02, 0.03, 0.96, 0.94))
    try:
        model = build(model_class, opening_settings(model_class) | {"seed": 1})
        model.run(model.default_ticks // 5)
        draw_scene(axes, model.scene())
    except Exception:  # another package's model must not spoil the gallery; its own page says what is wrong
        return ""
    axes.legend([], frameon=False)
    axes.tick_params(labelleft=False, labelbottom=False)
    figure.savefig(image, format="png", dpi=130)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
