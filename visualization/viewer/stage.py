"""The widget that shows a session: the world, the chart and the buttons that drive them.

The browser asks for each frame, and the model runs only to answer. So drawing never races with stepping, a slow
browser builds no backlog, and a model whose tab is paused, hidden or closed does nothing.
"""

import logging
from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from abm.errors import InputError
from abm.visualization.viewer import browser, exports
from abm.visualization.viewer.frames import frame
from abm.visualization.viewer.session import Session
from abm.visualization.viewer.settings import showcase_of

RUN_SECONDS = 30  # what a default run takes, at the speed that a model opens with unless it names one


class Stage(anywidget.AnyWidget):
    _esm = browser.module("stage.js")
    _css = browser.text("stage.css")
    speed = traitlets.Float().tag(sync=True)
    rebuilds = traitlets.Int()  # counts attempts, so that the form knows when to look at the session again

    def __init__(self, session: Session) -> None:
        model = session.model
        super().__init__(speed=showcase_of(type(model)).speed or model.default_ticks / RUN_SECONDS)
        self.session = session
        self.on_msg(self._answer)

    def rebuild(self, action: Callable[[], None]) -> None:
        """Do something that may replace the model, which takes seconds if it has to compile."""
        self.send({"kind": "busy"})
        self._show(action)
        self.rebuilds += 1

    def _answer(self, _: Any, request: dict[str, Any], buffers: Any) -> None:
        session = self.session
        match request:
            case {"kind": "look"}:
                self._show(lambda: None)
            case {"kind": "advance", "ticks": int(ticks), "id": asking} if ticks > 0:
                self._show(lambda: session.advance(ticks), answers=asking)
            case {"kind": "reset"}:
                self.rebuild(session.reset)
            case {"kind": "pick", "at": [x, y, near]}:
                self._show(lambda: session.pick(x, y, near))
            case {"kind": "toggle"}:
                self._show(session.toggle)
            case {"kind": "drag", "through": list(points)}:
                self._show(lambda: session.drag(points))
            case {"kind": "data"}:
                self._download(*exports.data(session.model))
            case {"kind": "picture"}:
                self._download("png", exports.picture(session.model))
            case {"kind": "command"}:
                command, note = exports.command(session)
                self.send({"kind": "command", "command": command, "note": note})

    def _show(self, action: Callable[[], None], answers: str | None = None) -> None:
        try:
            action()
            content, buffers = frame(self.session)
        except Exception as error:  # a user's own model or learner can raise anything, and the page must not hang
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("The model failed")
            self.send({"kind": "failure", "message": f"The model stopped. {type(error).__name__}: {error}"})
        else:
            self.send(content | {"kind": "frame", "answers": answers}, buffers)

    def _download(self, suffix: str, content: bytes) -> None:
        self.send({"kind": "download", "name": exports.file_name(self.session.model, suffix)}, [content])
