"""A model's picture, as data. Whatever can draw these four layers can draw any model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two greys for the ground.
ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, RED, PINK, BLACK = "#0072B2", "#D55E00", "#CC79A7", "#000000"
DARK_GREY, LIGHT_GREY = "#55595F", "#C4C8CE"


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
    size: float = 0.5  # 1 is a landmark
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
