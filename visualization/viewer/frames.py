"""What the browser needs to draw one moment of a run: JSON, with its arrays in binary buffers alongside."""

import dataclasses
import math
from typing import Any

import numpy as np

from abm.scene import CURVES, Cells, Closable, Inspectable, Layer, Links, Markers, Scene
from abm.visualization.viewer.session import Session


def frame(session: Session) -> tuple[dict[str, Any], list[bytes]]:
    model, metrics = session.model, session.model.metrics()
    session.history.add(model.tick, metrics)
    content = {
        "run": session.runs,
        "tick": model.tick,
        "ended": not model.running,
        "scene": _scene(model.scene()),
        "chart": dataclasses.asdict(model.chart) | {"colours": CURVES},
        "metrics": list(metrics.items()),
        "history": list(session.history.table),
        "details": _details(session),
        "inspectable": isinstance(model, Inspectable),
        "closable": isinstance(model, Closable),
    }
    buffers: list[bytes] = []
    return _pack(content, buffers), buffers


def _scene(scene: Scene) -> dict[str, Any]:
    return {"grid": scene.grid, "layers": [_layer(layer) for layer in scene.layers]}


def _layer(layer: Layer) -> dict[str, Any]:
    kind = next(kind for kind in type(layer).__mro__ if kind.__module__ == Layer.__module__)
    fields = vars(layer) | {"kind": kind.__name__}
    match layer:
        case Cells():
            fields |= {"shade": (np.clip(layer.shade, 0, 1) * 255).astype(np.uint8), "columns": layer.shade.shape[1]}
        case Links():
            fields |= {"starts": _floats(layer.starts), "ends": _floats(layer.ends)}
            fields["weight"] = _floats(np.broadcast_to(layer.weight, len(layer.starts)))
        case Markers():
            fields |= {"points": _floats(layer.points), "size": _floats(np.broadcast_to(layer.size, len(layer.points)))}
    return fields


def _details(session: Session) -> dict[str, Any] | None:
    if (details := session.details()) is None:
        return None
    return dataclasses.asdict(details) | {"facts": list(details.facts.items())}


def _floats(values: Any) -> np.ndarray:
    return np.asarray(values, np.float32)


def _pack(value: Any, buffers: list[bytes]) -> Any:
    """Moves each array into `buffers`, and leaves its number and type in its place."""
    match value:
        case np.ndarray():
            array = value if value.dtype in (np.uint8, np.float32) else value.astype(np.float64)
            buffers.append(array.tobytes())
            return {"buffer": len(buffers) - 1, "type": array.dtype.name}
        case dict():
            return {key: _pack(item, buffers) for key, item in value.items()}
        case list() | tuple():
            return [_pack(item, buffers) for item in value]
        case np.generic():
            return _pack(value.item(), buffers)
        case float() if not math.isfinite(value):
            return None
    return value
