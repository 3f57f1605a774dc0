"""The Baldwin effect, as a Mesa model."""

import numpy as np

from abm import NOWHERE, GridPlaces, Model, new_stream, require_memory
from abm.models.baldwin import picture, rules
from abm.models.baldwin.agents import Organism
from abm.models.baldwin.params import BaldwinParams
from abm.scene import Chart, Scene, Showcase

BYTES_PER_ORGANISM = 64  # beside its genes, which are held twice, and twice more while they are counted


class Baldwin(Model):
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
    places: GridPlaces

    def build(self) -> rules.State:
        params = self.params
        size, genes = params.population, params.genes
        require_memory(size * (4 * genes + BYTES_PER_ORGANISM), f"{size:,} organisms of {genes} genes", "population")
        self.places = GridPlaces.joined_by([(0, -1), (0, 1), (-1, 0), (1, 0)], np.ones((genes + 1, genes + 1), bool))
        state = rules.State(
            clock=np.zeros(1, np.int64),
            stream=new_stream(self.seed),
            place=np.zeros(size, np.int64),
            genome=np.zeros((size, genes), np.int8),
            found=np.zeros(size, bool),
            fitness=np.zeros(size),
            parent_genome=np.zeros((size, genes), np.int8),
            parent_fitness=np.zeros(size),
            top_fitness=np.zeros(1),
            fitness_so_far=np.zeros(1),
            first_found=np.full(1, rules.NEVER),
            tries=params.tries,
            plasticity=0.0 if params.inheritance == "darwin" else params.plasticity,
            mutation=params.mutation,
            lamarckian=params.inheritance == "lamarck",
            period=params.period,
            unstable=params.unstable,
        )
        self.call(rules.found_population, state)
        return state

    @property
    def living(self) -> np.ndarray:
        """The rows of the organisms that have not been removed."""
        return np.flatnonzero(self.state.place != NOWHERE)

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
    def mean_fitness(self) -> float | None:
        """Of this generation: 1 if none finds the target, and 20 if all are born right."""
        fitness = self.state.fitness[self.living]
        return float(fitness.mean()) if len(fitness) else None

    @property
    def run_fitness(self) -> float | None:
        """The mean of `mean_fitness` over all generations so far."""
        return float(self.state.fitness_so_far[0]) / (self.tick + 1) if len(self.living) else None

    @property
    def first_found(self) -> int | None:
        """The first generation in which any organism found the target. The founders are generation 0."""
        return None if self.state.first_found[0] == rules.NEVER else int(self.state.first_found[0])

    def scene(self) -> Scene:
        return picture.scene(self)

    def work_per_tick(self) -> int:
        """Weighted by the genes, so that Ctrl-C is answered as soon when they are many."""
        return self.params.population * max(self.params.genes // 20, 1)

    def _share(self, allele: int) -> float | None:
        genomes = self.state.genome[self.living]
        return int(np.count_nonzero(genomes == allele)) / genomes.size if genomes.size else None
