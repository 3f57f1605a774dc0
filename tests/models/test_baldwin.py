import numpy as np
import pytest
from scipy import stats

import abm
from abm import InputError
from abm.models import Baldwin
from abm.models.baldwin import Organism


def after(ticks, **options):
    model = Baldwin(**options)
    model.run(ticks)
    return model


def test_founders_have_the_papers_alleles():
    model = Baldwin(population=20_000, rng=1)
    assert (model.right, model.wrong, model.plastic) == pytest.approx((0.25, 0.25, 0.5), abs=0.003)
    assert Baldwin(inheritance="darwin", rng=1).plastic == 0


def test_one_draw_gives_the_fitness_that_guessing_would():
    model = Baldwin(population=5000, genes=5, plasticity=1, tries=50, rng=1)
    hits = np.random.default_rng(1).integers(2, size=(5000, 50, 5)).all(axis=2)
    tries_left = np.where(hits.any(axis=1), 50 - hits.argmax(axis=1), 0)
    assert stats.ks_2samp(model.state.agents["fitness"], 1 + 19 * tries_left / 50).pvalue > 0.01


def test_fitness_and_cell_follow_from_the_genome():
    agents = Baldwin(population=300, genes=3, rng=1).agents
    assert {agent.fitness for agent in agents if "0" in agent.genome} == {1}
    assert {agent.fitness for agent in agents if agent.genome == "111"} == {20}
    assert all(agent.cell.coordinate == (agent.genome.count("?"), agent.genome.count("0")) for agent in agents)


def test_parents_are_drawn_in_proportion_to_fitness():
    model = Baldwin(population=50_000, genes=1, inheritance="darwin", rng=1)
    share = model.right
    model.run(1)
    assert model.right == pytest.approx(20 * share / (20 * share + 1 - share), abs=0.004)


def test_a_child_has_one_parents_genes_up_to_a_cut_and_the_others_after():
    model = Baldwin(population=2000, genes=4, rng=1)
    model.state.parent_alleles[:] = np.arange(2000)[:, None] % 2
    model.run(1)
    assert set(model.agents.get("genome")) == {"0000", "1111", "0111", "0011", "0001", "1000", "1100", "1110"}


def test_learning_guides_evolution_where_selection_alone_is_lost():
    learners = [after(50, rng=seed) for seed in range(10)]
    assert np.mean([model.wrong for model in learners]) < 0.01
    assert np.mean([model.right for model in learners]) == pytest.approx(0.75, abs=0.05)
    assert sum(after(50, inheritance="darwin", rng=seed).first_found is None for seed in range(10)) > 5


def test_only_lamarcks_children_inherit_what_was_learned():
    options = {"genes": 4, "plasticity": 1, "population": 50, "rng": 1}
    assert after(1, inheritance="lamarck", **options).right == 1
    assert after(1, inheritance="baldwin", **options).plastic == 1


def test_a_moving_target_keeps_its_own_genes_plastic_and_defeats_lamarck():
    model = after(200, period=1, rng=1)
    assert {genome[:5] for genome in model.agents.get("genome")} == {"?????"}
    assert model.run_fitness > 5 * after(200, period=1, inheritance="lamarck", rng=1).run_fitness


def test_the_target_first_moves_for_the_generation_that_the_period_names():
    model = after(6, inheritance="lamarck", plasticity=1, genes=20, tries=10**12, unstable=20, period=7, rng=1)
    assert model.wrong == 0
    model.run(1)
    assert model.wrong > 0


def test_mutation_brings_back_lost_alleles():
    assert after(3, inheritance="lamarck", genes=2, mutation=1, rng=1).plastic == pytest.approx(0.5, abs=0.04)


def test_a_users_own_fitness_selects():
    class Contrary(Organism):
        def step(self):
            super().step()
            self.fitness = 1 + 19 * (self.genome == "0")

    assert after(8, agent_class=Contrary, genes=1, population=200, rng=1).wrong == 1


def test_a_users_own_fitness_is_not_taken_for_finding_the_target():
    class Favoured(Organism):
        def step(self):
            super().step()
            self.fitness = 2

    model = after(3, agent_class=Favoured, inheritance="lamarck", genes=100, population=20, rng=1)
    assert model.first_found is None
    assert model.right == pytest.approx(0.25, abs=0.1)
    assert len(model.scene().layers[-1].points) == 0


@pytest.mark.parametrize("fitness", [0, 21, np.nan])
def test_a_fitness_out_of_range_is_refused(fitness):
    class Odd(Organism):
        def step(self):
            self.fitness = fitness

    with pytest.raises(InputError, match="fitness must be from 1 to 20"):
        after(1, agent_class=Odd, population=3, rng=1)


def test_a_removed_organism_is_no_parent():
    model = Baldwin(population=200, genes=1, inheritance="darwin", rng=1)
    model.agents.select(lambda organism: organism.genome == "1").do("remove")
    model.run(1)
    assert model.wrong == 1


def test_mutation_can_begin_in_mid_run():
    model = after(5, inheritance="lamarck", genes=2, plasticity=1, changes="mutation=1@5", rng=1)
    assert model.plastic == 0
    model.run(1)
    assert model.plastic == 1


def test_a_gene_that_would_not_be_inherited_is_refused():
    with pytest.raises(InputError, match="size would never be inherited"):
        Baldwin(agent_class=type("Sized", (Organism,), {"size": abm.gene(0.0, 1.0)}))


def test_a_click_on_a_column_shows_that_organism():
    model = after(3, rng=1)
    details = model.details(model.pick(np.array([0.0, 7.0]), 0.1))
    assert details.facts["fitness"] == max(model.agents.get("fitness"))
    assert model.details(model.pick(np.array([17.0, 3.0]), 0.1)).point.tolist() == [17, 0]


def test_a_population_that_has_been_removed_has_no_shares():
    model = Baldwin(population=3, rng=1)
    model.remove_all_agents()
    model.run(2)
    assert (model.right, model.mean_fitness, model.run_fitness) == (None, None, None)
    assert not any(layer.shade.any() for layer in model.scene().layers[:3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": 5, "genes": 3}, "unstable: cannot be more"),
        ({"population": 10**9, "genes": 1000}, "population: .*GB"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Baldwin(**options)
