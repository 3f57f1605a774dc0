"""A model's picture, as data. Whatever can draw these four layers can draw any model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two greys for the ground.
ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, RED, PINK, BLACK = "#0072B2", "#D55E00", "#CC79A7", "#000000"
DARK_GREY, LIGHT_GREY = "#55595F", "#C4C8CE"
CURVES = (ORANGE, BLUE, GREEN, PINK)  # of a chart's metrics, in order
MOST_MARKERS = 20_000


@dataclass(frozen=True)
class Layer:
    label: str  # for the legend; layers without one stay out of it
    colour: str


@dataclass(frozen=True)
class Cells(Layer):
    shade: np.ndarray  # [y, x], from 0 (clear) to 1


@dataclass(frozen=True)
class Links(Layer):
    starts: np.ndarray  # [link, xy]
    ends: np.ndarray
    weight: np.ndarray | float = 0.3  # from 0 (unseen) to 1 (boldest)


@dataclass(frozen=True)
class Arrows(Links):
    pass


@dataclass(frozen=True)
class Markers(Layer):
    points: np.ndarray  # [marker, xy]
    shape: Literal["circle", "square", "star", "triangle"] = "circle"
    size: np.ndarray | float = 0.5  # for all or for each; 1 is a landmark
    names: tuple[str, ...] = ()  # the user's text: show it as it is


@dataclass(frozen=True)
class Scene:
    layers: list[Layer]  # bottom first
    grid: tuple[int, int] | None = None  # width and height. On a grid y runs down the page; otherwise up.


@dataclass(frozen=True)
class Chart:
    """The metrics that show a model learning."""

    axis: str
    metrics: tuple[str, ...]
    reference: str | None = None  # the metric that holds the exact answer
    log_time: bool = False  # for models that do most of their learning early in a run


@dataclass(frozen=True)
class Showcase:
    """How the viewer presents a model that has one of these as its `showcase`."""

    watch: str  # a line on what to watch for
    options: Mapping[str, Any] = field(default_factory=dict)  # what it opens with, in place of the defaults
    speed: float | None = None  # in ticks a second; by default, the default run takes about half a minute


@dataclass(frozen=True)
class Bars:
    """Labelled shares from 0 to 1, such as an automaton's probabilities."""

    title: str
    shares: list[tuple[str, float]]
    colour: str = BLUE


@dataclass(frozen=True)
class Details:
    """What the viewer shows of the place, link or agent that was clicked."""

    title: str
    point: np.ndarray | None  # [xy] to mark; None once it is gone
    facts: Mapping[str, str | float] = field(default_factory=dict)
    bars: list[Bars] = field(default_factory=list)
    closed: bool | None = None  # None if it cannot be closed


@runtime_checkable
class Inspectable(Protocol):
    """A model whose scene answers clicks."""

    def pick(self, point: np.ndarray, near: float) -> Any:
        """A key for what lies at `point`, or None. Anything within the distance `near` is under the pointer."""

    def details(self, picked: Any) -> Details:
        """Asked again for every frame, so the key must stay good as the run goes on."""


@runtime_checkable
class Closable(Inspectable, Protocol):
    """A model whose places or links can be closed by hand."""

    def set_closed(self, picked: Any, closed: bool) -> None:
        """If an option can repeat the change, add it to `params`. Otherwise no command is offered for the run."""


def cell_at(point: np.ndarray, width: int, height: int) -> int | None:
    """The number of the grid's cell that holds a point of the scene."""
    x, y = np.floor(point + 0.5).astype(int).tolist()
    return y * width + x if 0 <= x < width and 0 <= y < height else None


def direction(step: np.ndarray) -> str:
    """The name of a move on a grid."""
    across, down = np.sign(step)
    return " ".join(filter(None, [("", "down", "up")[down], ("", "right", "left")[across]])) or "stay"


def sampled(ids: np.ndarray) -> np.ndarray:
    """Which of these agents to mark: all, or of a large population a sample that changes little between frames."""
    return ids % (len(ids) // MOST_MARKERS + 1) == 0


def scatter(ids: np.ndarray) -> np.ndarray:
    """Offsets within a unit square that keep a crowd's markers apart, without drawing from the run's stream."""
    return np.outer(ids, (0.7548776662466927, 0.5698402909980532)) % 1 - 0.5  # Roberts' even sequence
