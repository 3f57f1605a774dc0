"""The Solara app: the gallery, and a page for each model. Every tab builds a model of its own."""

import logging
from typing import Any

import solara

from abm import registry
from abm.errors import InputError
from abm.kit.model import Model
from abm.visualization.viewer import browser, server
from abm.visualization.viewer.form import Workbench
from abm.visualization.viewer.gallery import Gallery
from abm.visualization.viewer.server import Opening
from abm.visualization.viewer.session import Session
from abm.visualization.viewer.settings import build, opening_settings, showcase_of
from abm.visualization.viewer.stage import Stage

GALLERY = "gallery"


@solara.component
def Frame(title: str, subtitle: str, children: list[Any] = []) -> Any:  # noqa: B006 (Solara's convention)
    with solara.Div(classes=["abm-page"]) as page:
        solara.Title(f"{title} · learning-abm")
        solara.Style(browser.text("page.css"))
        with solara.Div(classes=["abm-header"]):
            solara.Text(title, classes=["abm-title"])
            solara.Text(subtitle, classes=["abm-subtitle"])
            with solara.Link(f"/{GALLERY}"):
                solara.Text("All models")
        solara.Div(classes=["abm-body"], children=children)
    return page


@solara.component
def GalleryPage() -> Any:
    return Frame("Models", "Agents that learn and evolve. Choose a model, and press Play.", [Gallery(MODELS)])


@solara.component
def ModelPage(opening: Opening) -> Any:
    def start() -> Session:
        settings = opening_settings(opening.model_class) | opening.settings
        model = build(opening.model_class, settings)
        model.run(opening.ticks)
        return Session(model, settings)

    started = solara.use_thread(start, [], intrusive_cancel=False)
    if started.value:
        body = Running(started.value)
    elif started.error:
        body = solara.Text(f"This model cannot start. {started.error}", classes=["abm-notice"])
    else:
        body = solara.Text("Preparing the model. The first time, it takes seconds to compile.", classes=["abm-notice"])
    return Frame(opening.model_class.__name__, showcase_of(opening.model_class).watch, [body])


@solara.component
def Running(session: Session) -> Any:
    stage = solara.use_memo(lambda: Stage(session), [])

    def close() -> None:
        stage.close()
        session.close()

    solara.use_effect(lambda: close, [])
    return Workbench(stage)


@solara.component
def Layout(children: list[Any] = []) -> Any:  # noqa: B006
    """In place of Solara's own, which would add a bar with a tab for each route."""
    return solara.Div(children=children)


def _registered_models() -> dict[str, type[Model]]:
    models = {}
    for name in sorted(registry.registered("model")):
        try:
            models[name] = registry.find("model", name, Model)
        except (ImportError, InputError) as error:
            logging.getLogger(__name__).warning("The model %s is left out: %s", name, error)
    return models


def _page(opening: Opening) -> Any:
    @solara.component
    def Page() -> Any:
        return ModelPage(opening).key(str(id(opening)))

    return Page


MODELS = _registered_models()
routes = [
    solara.Route("/", component=_page(server.opening) if server.opening else GalleryPage, layout=Layout),
    solara.Route(GALLERY, component=GalleryPage),
    *(solara.Route(name, component=_page(Opening(model_class))) for name, model_class in MODELS.items()),
]
