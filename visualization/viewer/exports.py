"""What a visitor can take away: the data, the picture, and the command that repeats the run."""

import io
import shlex
import zipfile
from pathlib import Path
from typing import Any

from abm import registry
from abm.errors import InputError
from abm.experiments.record import options_of
from abm.kit.model import Model
from abm.params import Params
from abm.visualization.figure import draw
from abm.visualization.viewer.controls import as_texts
from abm.visualization.viewer.session import Session
from abm.visualization.viewer.settings import build, flatten


def file_name(model: Model, suffix: str) -> str:
    return f"{type(model).__name__.lower()}-seed{model.seed}-tick{model.tick}.{suffix}"


def data(model: Model) -> tuple[str, bytes]:
    """A file's suffix and content: the metrics as CSV, zipped with the model's further tables if it has any."""
    series = model.datacollector.get_model_vars_dataframe().to_csv(index=False).encode()
    if not (tables := model.tables()):
        return "csv", series
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as folder:
        folder.writestr("series.csv", series)
        for name, table in tables.items():
            folder.writestr(f"{name}.parquet", table.to_parquet())
    return "zip", archive.getvalue()


def picture(model: Model, dpi: int = 150) -> bytes:
    image = io.BytesIO()
    draw(model).savefig(image, format="png", dpi=dpi)
    return image.getvalue()


def command(session: Session) -> tuple[str, str]:
    """The `abm run` command and a note on it. If no command can repeat the run, it is empty and the note says why."""
    model = session.model
    if obstacle := _obstacle(session):
        return "", f"No command can repeat this run: {obstacle}."
    uploads = {name: path.name for name, path in model.params if isinstance(path, Path) and session.is_upload(path)}
    words = ["abm", "run", registry.name_of("model", type(model))]
    params, changes = model.first_options()
    for option, value in (_changed_options(params) | uploads).items():
        flag = f"--{option.replace('_', '-')}"
        for text in as_texts(value):
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    words += [word for change in changes for word in ("--set", change)]
    words += ["--seed", str(model.seed), "--ticks", str(model.tick)]
    return shlex.join(words), f"Run it in the folder that holds {' and '.join(uploads.values())}." if uploads else ""


def _changed_options(params: Any) -> dict[str, Any]:
    defaults = {name: field.default for name, field in type(params).model_fields.items()}
    if isinstance(learner := getattr(params, "learner", None), Params):
        usual = {name: field.default for name, field in type(learner).model_fields.items()}
        defaults |= {f"learner.{name}": value for name, value in (usual | params.defaults_for(type(learner))).items()}
    return {option: value for option, value in options_of(params).items() if value != defaults[option]}


def _obstacle(session: Session) -> str | None:
    model, options = session.model, options_of(session.model.params)
    if session.has_unrecorded_edits:
        return "it has been edited by hand, in a way that no option describes"
    if "agent_class" in vars(model):
        return "its agents' class was given in Python"
    if _is_local(registry.name_of("model", type(model))):
        return "its model is defined in Python, and not in a file of its own"
    for option, value in model.params:
        is_plain = value is None or isinstance(value, int | float | str | tuple | list | Path | Params)
        if not is_plain or _is_local(str(options[option])):
            return f"its {option} was given as a Python object"
    try:  # an edit may concern a node whose name an option cannot spell
        build(type(model), flatten(dict(model.params)) | {"seed": model.seed})
    except InputError as error:
        return f"the command would be refused ({str(error).rstrip('.')})"
    return None


def _is_local(name: str) -> bool:
    return name.startswith("__main__:") or "<locals>" in name
