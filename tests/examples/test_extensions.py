"""Our models, extended by subclassing with public names."""

import numpy as np
import pytest
from scipy import stats

from abm import registry
from abm.models import AdHoc


def code_lines(path):
    return sum(bool(line.strip()) for line in path.read_text().partition("\n")[2].splitlines())


def test_a_battery_counts_moves_and_then_stops_its_node(root):
    path = root / "examples" / "adhoc_battery.py"
    model, plain = registry.load(f"{path}:TiringAdHoc")(rng=1), AdHoc(rng=1)
    moves = np.zeros(3, int)
    for _ in range(200):
        before = plain.state.place.copy()
        plain.step()
        moves += plain.state.place != before
    model.run(200)
    assert model.agents.get("battery") == (100_000 - moves).tolist()
    assert model.datacollector.model_vars["mean_battery"][-1] == 100_000 - moves.mean()
    assert "node 1: battery" in model.details(model.agents.get("place")[0]).facts

    model.agents.set("battery", 2)
    model.run(100)
    stood = model.agents.get("place")
    model.run(100)
    assert (model.mean_battery, model.agents.get("place")) == (0, stood)
    assert code_lines(path) <= 15


@pytest.mark.exhaustive
def test_a_gene_for_punishment_is_inherited_recorded_and_shown(root):
    path = root / "examples" / "kinship_punishment.py"
    punishing = registry.load(f"{path}:Punishing")
    model = punishing(rng=1, lives=True, neutral=True, cost=0, altruism_mutation=0)
    model.run(60)
    lives = model.tables()["lives"].set_index("id")
    children = lives.dropna(subset="mother")
    mother, father = (lives.punisher[children[parent]].to_numpy() for parent in ("mother", "father"))
    assert ((children.punisher == mother) | (children.punisher == father)).all()
    assert (children.punisher != mother).any()
    assert model.metrics()["punisher"] == lives.punisher[lives.died.isna()].sum() > 0
    assert {layer.label: layer for layer in model.scene().layers}["punisher"].points.shape == (model.punisher, 2)
    assert "punisher" in model.details(model.agents.get("unique_id")[0]).facts

    # With no help given, only the fines can favour the altruists.
    def share(seed, fine):
        run = punishing(rng=seed, neutral=True, cost=0, fine=fine)
        run.run(60)
        return run.altruist_share

    fined, unfined = ([share(seed, fine) for seed in range(12)] for fine in (2, 0))
    assert stats.ttest_ind(fined, unfined, alternative="greater").pvalue < 0.001
    assert code_lines(path) <= 25
