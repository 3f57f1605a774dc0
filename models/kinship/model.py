"""The kinship population, as a Mesa model."""

import math
from typing import Any

import numpy as np
import pandas as pd

import abm
from abm.models.kinship import meeting, picture
from abm.models.kinship.agents import RELATIVE, Individual
from abm.models.kinship.altruism import UNKNOWN
from abm.models.kinship.choice import choose, try_out
from abm.models.kinship.params import KinshipParams
from abm.scene import Chart, Details, Scene, Showcase

NEARBY = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]  # a neighbourhood, which is smaller at an edge
GENES = ("altruist", "tax_rate", "allowance", "poll_amount", "hunt_stake", "mating_stake", "features")
GIFT = np.dtype(
    [(name, np.int64) for name in ("day", "giver", "receiver")]
    + [(name, np.float64) for name in ("amount", "perceived_kinship", "true_kinship")]
)
ROWS_PER_FOUNDER = 3.5  # their own, room for their children, and what they are copied from
BYTES_PER_CELL = 250  # for the grid itself, while it is built


class Kinship(abm.Model):
    """Altruism toward relatives evolves by natural selection. The parameters are in params.py."""

    params_class = KinshipParams
    agent_class = Individual
    begin_tick = meeting.take_census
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
    places: abm.GridPlaces

    crowd = abm.per_cell(np.int32(0))  # how many lived in its neighbourhood at dawn

    def make_places(self) -> abm.GridPlaces:
        """A well-mixed population lives in one cell."""
        params = self.params
        side = max(round(math.sqrt(params.capacity / params.density)), 1) if params.spatial else 1
        self._require_memory(side)
        return abm.GridPlaces.joined_by(NEARBY, np.ones((side, side), bool))

    def extra_state(self) -> dict[str, Any]:
        params, record = self.params, self.state.agents.dtype
        for option in ("sharing", "kinship"):
            try_out(option, getattr(params, option), record, self.state.params)
        return {
            # The rows by cell, as at dawn: cell c has those from first_resident[c] to first_resident[c + 1].
            "residents": abm.Log(np.uint32),  # a log, since that always has room for everyone
            "first_resident": np.zeros(len(self.places) + 1, np.uint32),
            "strips": meeting.strips_around(self.places),
            "sharing": choose("sharing", params.sharing),
            "kinship": choose("kinship", params.kinship),
            "lives": abm.Log([("individual", record, (1,)), ("died", np.int64)], per_agent=int(params.lives)),
            "gifts": abm.Log(GIFT, per_agent=int(params.gifts)),
        }

    def populate(self) -> None:
        count = self.params.capacity
        self.add(Individual, count, altruist=self.rng.permutation(count) < round(self.params.altruists * count))

    @property
    def altruist_share(self) -> float | None:
        """Of the living. None after extinction, like the means."""
        altruist = self.state.agents["altruist"][self.living_rows]
        return float(altruist.mean()) if len(altruist) else None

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
        """A row for everyone who has lived, with any values that a subclass adds. The living have no `died`."""
        dead = self.state.lives.written
        everyone = np.concatenate([dead["individual"][:, 0], self.state.agents[self.living_rows]])
        added = [
            name for name in self.state.agents.dtype.names if not hasattr(Individual, name) and everyone[name].ndim == 1
        ]
        columns = ("id", "mother", "father", "family", "born", "offspring", *GENES, *added)
        table = pd.DataFrame({name: everyone[name] for name in columns})
        table.insert(columns.index("born") + 1, "died", pd.Series(dead["died"], dtype="Int64"))
        for parent in ("mother", "father"):
            table[parent] = table[parent].astype("Int64").mask(table[parent] == UNKNOWN)
        return table.sort_values("id", ignore_index=True)

    def _require_memory(self, side: int) -> None:
        params = self.params
        row = self.declarations.record_type.itemsize + (not params.spatial) * params.remembered * RELATIVE.itemsize + 30
        size = ROWS_PER_FOUNDER * params.capacity * row + BYTES_PER_CELL * side**2
        abm.require_memory(size, f"{params.capacity:,} founders on {side**2:,} cell{'s' * (side > 1)}", "capacity")
