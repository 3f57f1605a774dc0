"""The parameters of the rival colonies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from abm import InputError, Params
from abm.models.walking.params import WalkingParams

CONGESTION = "congestion"  # in an objective: the time that traffic adds to a link


class Colony(Params):
    """What is left out comes from the model's own `nest`, `food` and `ants`."""

    name: str = Field(pattern=r"\S", coerce_numbers_to_str=True)
    objective: dict[str, Annotated[float, Field(ge=0, le=1e50)]]  # a weight for each link attribute, and for congestion
    nest: Any = None
    food: Any = None
    size: int | None = Field(default=None, ge=1, le=10**9)  # in ants
    trips: float | None = Field(default=None, gt=0, le=1e30)  # carried by all its ants together; by default, one each

    def model_post_init(self, _: Any) -> None:
        if not any(self.objective.values()):
            raise InputError("needs a weight above 0, as in {length = 1}", "objective")


class _Who(Params):
    """A base of its own, so that the help and the viewer list these first."""

    demo: Literal["rivals", "braess", "pareto"] | None = Field(
        None,
        description="The built-in world, if there is no map or network: rivals on a map (the default), "
        "Braess's paradox, or a random network whose links have a length and a risk.",
    )
    colonies: Path | list[Any] | None = Field(
        None,
        description="A TOML file with a [[colony]] table for each. In Python, also a list of Colony or a DataFrame.",
    )
    trips: Path | pd.DataFrame | np.ndarray | list[Any] | None = Field(
        None,
        description="A TNTP trips file or a table, for road traffic: a colony for each destination. "
        "In Python, also a DataFrame or a matrix.",
    )
    between: str | None = Field(
        None, description="Two link attributes, as length,risk: nine colonies that range from one to the other."
    )
    objective: Literal["selfish", "marginal"] = Field(
        "selfish", description="Whether ants count only their own delay, or also the delay that they cause others."
    )


class ColoniesParams(WalkingParams, _Who):
    ants: int | None = Field(  # type: ignore[assignment]
        None,
        ge=1,
        le=10**9,
        description="Ants in each colony, by default 32. With trips, roughly how many there are in all.",
    )
    capacity: float = Field(
        32.0, ge=1e-30, description="The flow that doubles a link's time, unless the links have capacity, b and power."
    )
    nodes: int = Field(50, ge=4, le=10**6, description="The size of the pareto demo's network.")
    settling: float = Field(
        300.0, ge=0, description="An automaton's rewards have halved after this many successes. 0: they never shrink."
    )

    @field_validator("colonies", mode="before")
    @classmethod
    def _as_plain_data(cls, given: Any) -> Any:
        """So that stored results can repeat the run."""
        if isinstance(given, pd.DataFrame):
            given = _rows_as_colonies(given)
        if not isinstance(given, list | tuple):
            return given
        return [dict(colony) for colony in checked_colonies(given)]

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if len(given := [name for name in ("colonies", "trips", "between") if getattr(self, name) is not None]) > 1:
            raise InputError(f"give {given[0]} or {given[1]}, not both", given[1])
        if self.trips is not None and self.network is None:
            raise InputError("trips need their network, such as X_net.tntp", "network")
        if self.demo and not (self.network is None and self.map is None):
            raise InputError("give a demo or a world of your own, not both", "demo")


def _rows_as_colonies(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A column that is none of a colony's fields is a weight in its objective. An index of names names the colonies."""
    if "name" not in table and not pd.api.types.is_numeric_dtype(table.index):
        table = table.rename_axis("name").reset_index()
    colonies = []
    for row in table.convert_dtypes().to_dict("records"):
        given = {str(column): value for column, value in row.items() if pd.isna(value) is not True}
        own = {field: given.pop(field) for field in Colony.model_fields if field in given}
        if given and "objective" in own:
            raise InputError(f"give a column objective or columns of weights, such as {min(given)!r}, not both")
        colonies.append({"objective": given} | own)
    return colonies


def checked_colonies(given: Any) -> list[Colony]:
    if not (isinstance(given, list | tuple) and given and all(isinstance(one, Mapping | Colony) for one in given)):
        raise InputError("describe at least one colony, each as a [[colony]] table in TOML, or as a Colony in Python")
    colonies = []
    for number, one in enumerate(given, 1):
        try:
            colonies.append(Colony(**{"name": str(number), **dict(one)}))
        except InputError as error:
            raise InputError(f"colony {dict(one).get('name', number)}: {error}") from None
    if len({colony.name for colony in colonies}) < len(colonies):
        raise InputError("two colonies have the same name")
    return colonies
