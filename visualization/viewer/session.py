"""One tab's model, and all that its visitor can do to it. Nothing here knows of widgets."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.experiments.record import options_of
from abm.kit.model import Model
from abm.scene import Closable, Details, Inspectable
from abm.visualization.viewer.controls import SEED, Control, controls_for
from abm.visualization.viewer.history import History
from abm.visualization.viewer.settings import Settings, build, settings_of

FRAME_SECONDS = 0.018  # of running, at most, between two pictures


class Session:
    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        self.runs, self._closing = 0, True
        self._uploads: tempfile.TemporaryDirectory | None = None
        self._start(model, settings_of(model) if settings is None else settings)

    def _start(self, model: Model, settings: Settings) -> None:
        self.model, self.history, self.runs = model, History(model), self.runs + 1
        self.draft = settings | {SEED.option: model.seed}  # what the controls hold, which may yet be refused
        self.settled = options_of(model.params) | {SEED.option: model.seed}
        self.controls: dict[str, Control] = {control.option: control for control in [SEED, *controls_for(model.params)]}
        self.errors: dict[str, str] = {}
        self.picked: Any = None
        self.has_unrecorded_edits = False
        self._ticks_in_frame = 1

    def advance(self, ticks: int) -> None:
        """Run that many ticks, or as many of them as fit in a frame."""
        model, began = self.model, time.perf_counter()
        ticks = min(ticks, self._ticks_in_frame)
        own_step = model.ticks_per_step
        if not (own_step or model._steps.counts_steps()):
            model.ticks_per_step = ticks  # one row of data a frame, or full speed would fill the memory
        try:
            model.run(ticks)
        finally:
            model.ticks_per_step = own_step
        self._ticks_in_frame = max(int(ticks * FRAME_SECONDS / max(time.perf_counter() - began, 1e-5)), 1)

    def pick(self, x: float, y: float, near: float) -> None:
        if isinstance(self.model, Inspectable):
            self.picked = self.model.pick(np.array([x, y], float), near)

    def details(self) -> Details | None:
        return self.model.details(self.picked) if self.picked is not None else None

    def toggle(self) -> None:
        """Close what has been picked, or open it if it is closed."""
        details = self.details()
        self._closing = not (details and details.closed)
        self._edit()

    def drag(self, points: list[list[float]]) -> None:
        """Carry on closing, or opening, as the last toggle did."""
        for point in points:
            self.pick(*point)
            self._edit()

    def change(self, option: str, entered: Any) -> None:
        """Start again with one option changed. If it is refused, say why in `errors`, and leave the run alone."""
        try:
            value = self.controls[option].parse(entered)
        except InputError as error:
            self.errors = {option: error.reason}
            return
        if self.controls[option].kind == "file":
            self._change_file(option, None)
            return
        kept = {name: old for name, old in self.draft.items() if name != option and not name.startswith(f"{option}.")}
        self.draft = kept if value is None else kept | {option: value}
        if refusal := self._try(self.draft):
            self._report(refusal, option)

    def reset(self) -> None:
        if error := self._try(self.draft):
            self._report(error, next(iter(self.errors), SEED.option))

    def upload_path(self, name: str) -> Path:
        """Where to put an upload: in a folder of its own, so that it replaces nothing and has no neighbours."""
        self._uploads = self._uploads or tempfile.TemporaryDirectory(prefix="abm-view-")
        plain = Path(name.replace("\\", "/").replace("\0", "")).name.lstrip(".")[-60:]
        return Path(tempfile.mkdtemp(dir=self._uploads.name)) / (plain or "upload")

    def load(self, option: str, path: Path) -> None:
        if self.controls[option].kind == "file":
            self._change_file(option, path)

    def is_upload(self, path: Path) -> bool:
        return self._uploads is not None and path.is_relative_to(self._uploads.name)

    def close(self) -> None:
        if self._uploads:
            self._uploads.cleanup()

    def _edit(self) -> None:
        details, before = self.details(), self.model.params
        if isinstance(self.model, Closable) and details and details.closed == (not self._closing):
            self.model.set_closed(self.picked, self._closing)
            self.has_unrecorded_edits |= self.model.params is before

    def _change_file(self, option: str, path: Path | None) -> None:
        """Options that suited only the old world, such as a nest or its own file, give way to the new one."""
        new = {option: path} if path else {}
        others = {name: value for name, value in self.draft.items() if name != option}
        files = {name for name in others if name in self.controls and self.controls[name].kind == "file"}
        alone = {name: value for name, value in others.items() if name not in files}
        refusals: list[tuple[InputError, Settings]] = []
        for kept in [others, alone] if files else [others]:
            while (error := self._try(kept | new)) and error.option in kept.keys() - files:
                del kept[str(error.option)]
            if error is None:
                return
            if not refusals or error.option not in files:  # else it needs the other file, so the first fault stands
                refusals.append((error, kept))
        refusal, kept = refusals[-1]
        if refusal.option in self.controls.keys() - files - {option}:  # the file is sound, but needs an option set
            self.draft = kept | new
        self._report(refusal, option)

    def _try(self, settings: Settings) -> InputError | None:
        try:
            self._start(build(type(self.model), settings), settings)
        except InputError as error:
            return InputError(error.reason, SEED.option if error.option == "rng" else error.option)
        return None

    def _report(self, error: InputError, changed: str) -> None:
        """Beside the control that is at fault, or else the one just changed."""
        at_fault = error.option == changed or error.option in self.controls.keys() & self.draft.keys()
        message = error.reason if at_fault else str(error)
        for folder in Path(self._uploads.name).iterdir() if self._uploads else ():
            message = message.replace(str(folder / "_")[:-1], "")
        self.errors = {str(error.option) if at_fault else changed: message}
