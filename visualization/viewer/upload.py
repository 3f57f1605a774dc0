"""A file chooser. Solara's own takes only dropped files, which a keyboard cannot give."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from abm.visualization.viewer import browser
from abm.visualization.viewer.stage import Stage

LARGEST = 200_000_000  # bytes


class Upload(anywidget.AnyWidget):
    _esm = browser.module("upload.js")
    label = traitlets.Unicode().tag(sync=True)
    file_name = traitlets.Unicode().tag(sync=True)
    largest = traitlets.Int(LARGEST).tag(sync=True)
    option = traitlets.Unicode()
    stage = traitlets.Instance(Stage)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._path: Path | None = None
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[bytes]) -> None:
        """A file comes in pieces, because Jupyter and the server both limit the size of a message."""
        session, path = self.stage.session, self._path
        match message:
            case {"kind": "begin", "name": str(name)}:
                self._path = session.upload_path(name)
                self._path.touch()
            case {"kind": "piece"} if path and path.stat().st_size < LARGEST:
                with path.open("ab") as file:
                    file.write(buffers[0])
            case {"kind": "end"} if path:
                self._path = None
                self.stage.rebuild(lambda: session.load(self.option, path))
            case {"kind": "remove"}:
                self.stage.rebuild(lambda: session.change(self.option, None))
