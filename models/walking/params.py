"""The parameters that `ants` and `colonies` share."""

from typing import Any, ClassVar

from pydantic import Field, field_validator

from abm import Changeable, InputError, LearningParams
from abm.formats.grid_map import MapSource
from abm.formats.read_network import NetworkSource
from abm.learners import Learner, Optimistic, Pursuit, QLearning, Tsetlin


class WalkingParams(LearningParams):
    network: NetworkSource | None = Field(
        None,
        description="A GraphML, GML, CSV edge list, TNTP or SNDlib file. In Python, also a NetworkX graph, "
        "a DataFrame of links or a matrix.",
    )
    map: MapSource | None = Field(
        None,
        description="A Moving AI map or a text drawing; in Python, also an array. "
        "Without this or a network, ants get a built-in garden.",
    )
    nest: Any = Field(
        None,
        description="A node's id or unique label, or x,y on a map. By default a map's N, else far from the food.",
    )
    food: Any = Field(None, description="As for the nest. By default a map's F, or else a place far from the nest.")
    ants: int = Field(32, ge=1, le=10**9, description="How many ants walk at once.")
    weight: str | None = Field(
        None,
        description="What a link costs: an attribute, hops, or km from coordinates. "
        "By default weight, else the only number that links have, else hops.",
    )
    directed: bool = Field(False, description="Read an edge list's links as one-way. Other formats say so themselves.")
    close: tuple[str, ...] = Field(
        (), description="Close a place, as PLACE@TICK, or a link, as PLACE/PLACE@TICK. May be repeated."
    )
    open: tuple[str, ...] = Field(
        (), description="Open a closed place or link, or a wall, written likewise. May be repeated."
    )
    scouting: Changeable[float] = Field(
        0.02,
        ge=0,
        le=1,
        description="The chance, at each step, that an ant sets off on a random walk; on long routes, once a trip.",
    )
    forgetting: float = Field(
        0.01, gt=0, le=1, description="How far a worse trip raises a place's standard for the cost still to go."
    )

    setup_only: ClassVar[tuple[str, ...]] = ("nest", "food", "ants", "close", "open")
    learner_defaults: ClassVar[dict[type[Learner], dict[str, Any]]] = {
        # Links have fixed costs, and scouts do the exploring.
        QLearning: {"rate": 1.0, "discount": 1.0, "epsilon": 0.0},
        Optimistic: {"initial": -1e30},  # its values never fall, so they must start below that of any route
        Pursuit: {"initial": 0.0},  # a link into a blind alley is on no route, so nothing would correct a high hope
        Tsetlin: {"depth": 30},  # a good link fails whenever the rest of the trip goes astray
    }

    @field_validator("close", "open", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    def model_post_init(self, _: Any) -> None:
        if self.network is not None and self.map is not None:
            raise InputError("give a network or a map, not both", "map")
