"""The kinship population, as a Mesa model."""

import math
from typing import Any

import numpy as np
import pandas as pd

from abm.engine.log import Log
from abm.engine.streams import new_stream
from abm.kit.population import Population
from abm.kit.population_model import PopulationModel
from abm.memory import require_memory
from abm.models.kinship import genes, meeting, picture
from abm.models.kinship.agents import Individual
from abm.models.kinship.choice import choose, try_out
from abm.models.kinship.params import KinshipParams
from abm.models.kinship.state import GENES, GIFT, INDIVIDUAL, LIFE, NOBODY, RELATIVE, State
from abm.scene import Chart, Details, Scene, Showcase
from abm.spaces.places import GridPlaces

NEARBY = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
ROWS_PER_FOUNDER = 3.5  # the founders' own, and the longer arrays that they are copied to on the first day
BYTES_PER_CELL = 250  # for the grid itself, while it is built


def _mean_of(field: str) -> Any:
    def mean(model: "Kinship") -> float | None:
        values = model.state.individuals[field][model.living_rows]
        return float(values.mean()) if len(values) else None

    return property(mean, doc=f"The mean of `{field}` over the living. None after extinction.")


class Kinship(PopulationModel):
    """Altruism toward relatives evolves by natural selection. The parameters are in params.py."""

    params_class = KinshipParams
    agent_class = Individual
    begin_tick = meeting.take_census
    row_arrays = ("individuals", "relatives", "residents")
    metric_names = (
        "altruist_share",
        "population",
        "extinct",
        "mean_energy",
        "mean_tax_rate",
        "mean_allowance",
        "mean_poll_amount",
        "mean_hunt_stake",
        "mean_mating_stake",
    )
    chart = Chart("share of the living who are altruists", ("altruist_share",))
    showcase = Showcase(
        "Altruists give energy away, yet they spread, because those they help are mostly relatives with the same gene.",
        options={"spatial": True},
        speed=100,
    )
    default_ticks = 4000
    places: GridPlaces

    altruist_share = _mean_of("altruist")
    mean_energy = _mean_of("energy")
    mean_tax_rate = _mean_of("tax_rate")
    mean_allowance = _mean_of("allowance")
    mean_poll_amount = _mean_of("poll_amount")
    mean_hunt_stake = _mean_of("hunt_stake")
    mean_mating_stake = _mean_of("mating_stake")

    def build(self) -> State:
        params, founders = self.params, self.params.capacity
        side = max(round(math.sqrt(founders / params.density)), 1) if params.spatial else 1
        memories = 0 if params.spatial else params.remembered
        self._require_memory(side, memories)
        for option in ("sharing", "kinship"):
            try_out(option, getattr(params, option), params.for_rules())
        self.places = grid = GridPlaces.joined_by(NEARBY, np.ones((side, side), bool))
        return State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            population=Population(founders),
            individuals=genes.founders(params, self.rng),
            place=self.rng.integers(len(grid), size=founders, dtype=np.int32),
            relatives=np.zeros((founders, memories), RELATIVE),
            residents=np.zeros(founders, np.uint32),
            first_resident=np.zeros(len(grid) + 1, np.uint32),
            strips=meeting.strips_around(grid),
            crowd=np.zeros(len(grid), np.int32),
            nearby=grid.target,
            first_nearby=grid.start,
            params=params.for_rules(),
            sharing=choose("sharing", params.sharing),
            kinship=choose("kinship", params.kinship),
            lives=Log(LIFE, per_agent=int(params.lives)),
            gifts=Log(GIFT, per_agent=int(params.gifts)),
        )

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return picture.pick(self, point)

    def details(self, picked: int) -> Details:
        return picture.details(self, picked)

    def tables(self) -> dict[str, pd.DataFrame]:
        """`lives` and `gifts`, each if its parameter asked for it."""
        tables = {}
        if self.params.lives:
            tables["lives"] = self._life_histories()
        if self.params.gifts:
            tables["gifts"] = pd.DataFrame(self.state.gifts.written)
        return tables

    def _life_histories(self) -> pd.DataFrame:
        """A row for everyone who has lived, by id. The living have no `died`, and founders no parents."""
        dead = self.state.lives.written
        everyone = np.concatenate([dead["individual"][:, 0], self.state.individuals[self.living_rows]])
        columns = ("id", "mother", "father", "family", "born", "offspring", *GENES, "features")
        table = pd.DataFrame({name: everyone[name] for name in columns})
        table.insert(columns.index("born") + 1, "died", pd.Series(dead["died"], dtype="Int64"))
        for parent in ("mother", "father"):
            table[parent] = table[parent].astype("Int64").mask(table[parent] == NOBODY)
        return table.astype({"altruist": bool}).sort_values("id", ignore_index=True)

    def _require_memory(self, side: int, memories: int) -> None:
        founders = self.params.capacity
        row = INDIVIDUAL.itemsize + memories * RELATIVE.itemsize + 20  # and its place, id, turn and line in the census
        size = ROWS_PER_FOUNDER * founders * row + BYTES_PER_CELL * side**2
        require_memory(size, f"{founders:,} founders on {side**2:,} cell{'s' * (side > 1)}", "capacity")
