"""The Baldwin effect, as a Mesa model."""

from typing import Any

import numpy as np

import abm
from abm.models.baldwin import picture, rules
from abm.models.baldwin.agents import Organism
from abm.models.baldwin.params import BaldwinParams
from abm.scene import Chart, Details, Scene, Showcase

BYTES_PER_ORGANISM = 100  # beside its genes, which are held twice, and twice more while they are counted


class Baldwin(abm.Model):
    """Organisms that learn evolve toward a needle in a haystack. The parameters are in params.py."""

    params_class = BaldwinParams
    agent_class = Organism
    end_tick = rules.end_tick
    metric_names = ("right", "wrong", "plastic", "mean_fitness", "run_fitness", "first_found")
    chart = Chart("share of all alleles", ("wrong", "right", "plastic"), log_time=True)
    showcase = Showcase(
        "Nothing learned is inherited, yet once a few organisms learn the target, wrong alleles vanish.", speed=5
    )
    default_ticks = 1000
    places: abm.GridPlaces

    shuffled, births_per_agent = False, 0
    top_fitness = abm.per_model(1.0)  # among the parents
    fitness_so_far = abm.per_model(0.0)  # the sum of each generation's mean
    first_success = abm.per_model(rules.NEVER)  # the first generation in which anyone found the target

    def make_places(self) -> abm.GridPlaces:
        """An organism's cell is (plastic alleles, wrong alleles)."""
        side = self.params.genes + 1
        return abm.GridPlaces.joined_by([(0, -1), (0, 1), (-1, 0), (1, 0)], np.ones((side, side), bool))

    def populate(self) -> None:
        size, genes = self.params.population, self.params.genes
        for _, gene in self.declarations.genes:
            raise abm.InputError(
                f"{gene.name} would never be inherited, since a child here fills a position and is not spawned. "
                "Declare it with abm.per_agent, and pass it on in your rule."
            )
        what = f"{size:,} organisms of {genes} genes"
        abm.require_memory(size * (4 * genes + BYTES_PER_ORGANISM), what, "population")
        super().add(Organism, size, cells=0)
        self.call(rules.found_population, self.state)

    def add(self, *_: Any, **__: Any) -> np.ndarray:
        raise abm.InputError(f"{type(self).__name__} makes its own agents: set how many with the option population")

    @property
    def right(self) -> float | None:
        """The share of this generation's alleles that were right at birth."""
        return self._share(rules.RIGHT)

    @property
    def wrong(self) -> float | None:
        return self._share(rules.WRONG)

    @property
    def plastic(self) -> float | None:
        return self._share(rules.PLASTIC)

    @property
    def run_fitness(self) -> float | None:
        """The mean of `mean_fitness` over all generations so far: 1 if none finds the target, and at most 20."""
        return None if self.extinct else self.fitness_so_far / (self.tick + 1)

    @property
    def first_found(self) -> int | None:
        """The first generation in which any organism found the target. The founders are generation 0."""
        return None if self.first_success == rules.NEVER else self.first_success

    def scene(self) -> Scene:
        return picture.scene(self)

    def pick(self, point: np.ndarray, near: float) -> int | None:
        return picture.pick(self, point)

    def details(self, picked: int) -> Details:
        return picture.details(self, picked)

    def work_per_tick(self) -> int:
        """Weighted by the genes, so that Ctrl-C is answered as soon when they are many."""
        return self.params.population * max(self.params.genes // 20, 1)

    def _share(self, allele: int) -> float | None:
        genomes = self.state.alleles[self.living_rows]
        return int(np.count_nonzero(genomes == allele)) / genomes.size if genomes.size else None
