"""examples/wolf_sheep.py against Mesa's own example."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from mesa.examples.advanced.wolf_sheep import agents as mesas
from scipy import stats

import abm

bench = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "wolf_sheep.py")))
NAME = f"{bench.EXAMPLE}:WolfSheep"


def test_it_is_shorter_than_mesas():
    ours, theirs = bench.lengths(bench.EXAMPLE), bench.lengths(bench.mesa_model.__file__, mesas.__file__)
    assert ours[0] <= theirs[0]
    assert ours[1] <= theirs[1]


def test_its_populations_are_distributed_as_mesas_and_those_of_a_changed_rule_are_not():
    ticks, options = (0, 2, 5, 10), {"width": 12, "height": 12, "initial_sheep": 60, "initial_wolves": 15}
    expected = bench.populations(bench.theirs, range(60), ticks, **options)
    assert bench.agreement(expected, bench.populations(bench.ours, range(60), ticks, **options)) > 0.01
    changed = bench.populations(bench.ours, range(60), ticks, agent_class=bench.FearlessSheep, **options)
    assert bench.agreement(expected, changed) < 0.01


class Lockstep(bench.WolfSheep):
    """Each animal has a twin in Mesa's model, whose draws are answered with what ours has just done."""

    class Mirrored(abm.GridAgent):
        def step(self):
            self.model.mirror(self, super().step)

    sheep = abm.kind(type("Sheep", (Mirrored, bench.example.Sheep), {}))
    wolves = abm.kind(type("Wolf", (Mirrored, bench.example.Wolf), {}))

    def add(self, agent_class, count, **values):
        own = next(kind for kind in self.declarations.agent_classes if issubclass(kind, agent_class))
        super().add(own, count, **values)

    def make_twins(self):
        params, self.ranks, self.bred, self.twins = self.params, [], [], {}
        self.theirs = theirs = bench.theirs(0, width=params.height, height=params.width, grass=False)
        theirs.remove_all_agents()
        theirs._user_step = self.step  # so that its grass regrows between our ticks as between its own
        for place, countdown in enumerate(self.state.regrown_at.tolist()):
            mesas.GrassPatch(theirs, countdown, params.grass_regrowth_time, theirs.grid[self.places.coordinate(place)])
        for animal in self.agents:
            name = type(animal).__name__
            habits = (getattr(params, f"{name.lower()}_{habit}") for habit in ("reproduce", "gain_from_food"))
            cell = theirs.grid[self.places.coordinate(animal.place)]
            self.twins[animal.unique_id] = getattr(mesas, name)(theirs, animal.energy, *habits, cell)

    def mirror(self, animal, step):
        ids, twin = self.state.population, self.twins[animal.unique_id]
        child, living = ids.counts.last_id + 1, set(ids.id[self.living_rows])
        step()
        eaten = [self.twins[lost] for lost in living - set(ids.id[self.living_rows])]

        def choose(among):
            if not animal.alive:  # it starved, so it found no food wherever it went
                return among[0]
            chosen = eaten[0] if isinstance(among[0], mesas.Sheep) else cell
            self.ranks.append((among.index(chosen) + self.rng.random()) / len(among))
            return chosen

        def draw():
            self.bred.append((ids.counts.last_id == child, twin.p_reproduce))
            return float(ids.counts.last_id != child)

        cell = animal.alive and self.theirs.grid[self.places.coordinate(animal.place)]
        self.theirs.random.choice, self.theirs.random.random = choose, draw
        twin.step()
        if ids.counts.last_id == child:
            self.twins[child] = twin.cell.agents[-1]


@pytest.mark.parametrize("options", [{}, {"width": 40, "height": 2, "initial_wolves": 4} | bench.THRIVING])
def test_mesas_animals_given_our_luck_do_exactly_what_ours_do(options):
    ours = Lockstep(rng=1, **options)
    ours.make_twins()
    for _ in range(35):
        ours.theirs.step()
        twins = [ours.twins[animal.unique_id] for animal in ours.agents]
        assert set(twins) == set(ours.theirs.agents.select(agent_type=mesas.Animal))
        assert [twin.energy for twin in twins] == pytest.approx(ours.agents.get("energy"))
        assert [ours.places.place(twin.cell.coordinate) for twin in twins] == ours.agents.get("place")
    assert stats.kstest(ours.ranks, "uniform").pvalue > 0.001  # ours choose evenly among what Mesa's may choose
    bred, chance = np.array(ours.bred).T
    assert abs(sum(bred - chance)) < 3.3 * sum(chance * (1 - chance)) ** 0.5


def test_the_commands_need_no_further_code(abm_command):
    options = NAME, "--ticks", 8, "--seed", 1
    alone = json.loads(abm_command("run", *options, "--json").out)["metrics"]
    model = bench.ours(1)
    model.run(8)
    assert alone == model.metrics()
    assert abm_command("sweep", *options, "--vary", "grass=true,false", "--workers", 1, "--out", "out").status == 0
    assert (abm.load("out").runs["pasture"] > 0).tolist() == [True, False]
    assert abm_command("render", *options, "--out", "wolves.svg").status == 0
    pasture, sheep, wolves = model.scene().layers
    assert [len(sheep.points), len(wolves.points), np.count_nonzero(pasture.shade)] == list(alone.values())
