"""The kinship population's rules, against answers worked out in other ways."""

import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from abm import InputError, registry
from abm.models.kinship import Kinship, altruism, meeting

GENES = ("altruist", "tax_rate", "allowance", "poll_amount", "hunt_stake", "mating_stake")
SHARING, KINSHIP = ("communism", "progressive", "poll"), ("royalty", "prediction", "unknown")
STILL = {"decay": 0, "upkeep": 0, "ageing": 0, "court_chance": 0, "prey": 0, "max_hunt_stake": 0}  # but for helping


def after(days, **options):
    model = Kinship(**{"rng": 1} | options)
    model.run(days)
    return model


def living(model):
    return np.sort(model.state.agents[model.living_rows], order="id")


@pytest.fixture(scope="module", params=[False, True], ids=["mixed", "spatial"])
def recorded(request):
    """Small, so that some are inbred. All give to all, so that every degree of kinship is on record."""
    options = {"sharing": "communism", "kinship": "unknown", "altruists": 1, "lives": True, "gifts": True}
    return after(300, capacity=300, spatial=request.param, **options)


@settings(max_examples=30)
@given(st.sampled_from(SHARING), st.sampled_from(KINSHIP), st.booleans(), st.integers(0, 999))
def test_helping_conserves_energy_and_every_gift_is_on_record(sharing, kinship, spatial, seed):
    model = after(25, sharing=sharing, kinship=kinship, spatial=spatial, capacity=300, gifts=True, rng=seed)
    model.set(**{name: value for name, value in STILL.items() if name != "max_hunt_stake"})
    model.state.agents["hunt_stake"] = 0
    before = pd.Series(living(model)["energy"], living(model)["id"])
    model.run(5)
    now = pd.Series(living(model)["energy"], living(model)["id"]).reindex(before.index, fill_value=0)
    gifts = model.tables()["gifts"].query("day > 25")
    got, gave = (gifts.groupby(role).amount.sum().reindex(before.index, fill_value=0) for role in ("receiver", "giver"))
    assert len(gifts) > 0
    assert now.sum() == pytest.approx(before.sum(), rel=1e-12)
    assert np.allclose(now, before + got - gave)


@pytest.mark.parametrize(
    ("sharing", "kinship", "poll_amount", "amount"),
    [
        ("communism", "unknown", 0, (30 - 10) / 2 * 0.5),
        ("progressive", "unknown", 0, 0.25 * (30 - 14) * 0.5),
        ("poll", "unknown", 3, 3 * 0.5),
        ("poll", "unknown", 100, 30),
        ("poll", "prediction", 4, 4 * (1 - 3 / 32)),
    ],
)
def test_a_gift_is_the_twins_share_times_kinship(sharing, kinship, poll_amount, amount):
    model = Kinship(sharing=sharing, kinship=kinship, capacity=2, relative_chance=0, gifts=True, rng=1, **STILL)
    rich, poor = model.agents
    rich.altruist, rich.energy, rich.features = 1, 30, 0b1100
    poor.altruist, poor.energy, poor.features = 1, 10, 0b0111
    rich.tax_rate, rich.allowance, rich.poll_amount = 0.25, 14, poll_amount
    while poor.energy == 10 and model.tick < 50:
        model.step()
    first = model.tables()["gifts"].iloc[0]
    assert (first.day, first.giver, first.receiver, first.amount, first.true_kinship) == (model.tick, 1, 2, amount, 0)
    assert rich.alive == (amount < 30)


@pytest.mark.parametrize("options", [{"neutral": True}, {"altruists": 0, "altruism_mutation": 0}])
def test_without_a_working_gene_nobody_gives(options):
    assert after(100, capacity=300, gifts=True, **options).tables()["gifts"].empty


def pedigree_kinship(lives):
    """From paths in the family tree: each generation between two individuals halves what they share."""
    tree = nx.DiGraph()
    tree.add_nodes_from(lives.id)
    for parent in ("mother", "father"):
        tree.add_edges_from(lives[["id", parent]].dropna().itertuples(index=False))
    elders = {one: nx.single_source_shortest_path_length(tree, one, cutoff=2) for one in tree}

    def kinship(one, other):
        steps = elders[one].get(other) or elders[other].get(one)
        return max(0.5**steps if steps else 0, len(tree[one].keys() & tree[other].keys()) / 4)

    return kinship


def test_true_kinship_agrees_with_the_recorded_pedigree(recorded):
    tables = recorded.tables()
    kinship, gifts = pedigree_kinship(tables["lives"]), tables["gifts"]
    assert gifts.true_kinship.tolist() == list(map(kinship, gifts.giver, gifts.receiver))
    assert gifts.true_kinship.value_counts()[[0, 0.25, 0.5]].min() > 100
    some, params = living(recorded)[:60], recorded.state.params
    pairs = [(one, other) for one in some for other in some if one["id"] != other["id"]]
    found = [recorded.call(altruism.royalty, one, other, params) for one, other in pairs]
    assert found == [kinship(one["id"], other["id"]) for one, other in pairs]


def test_life_histories_are_complete_and_consistent(recorded):
    lives, gifts = recorded.tables()["lives"].set_index("id"), recorded.tables()["gifts"]
    assert lives.index.tolist() == list(range(1, recorded.state.population.counts.last_id + 1))
    assert lives.index[lives.died.isna()].tolist() == recorded.agents.get("unique_id")
    children = pd.concat([lives.mother, lives.father]).value_counts().reindex(lives.index, fill_value=0)
    assert children.tolist() == lives.offspring.tolist()
    born = lives.dropna(subset="mother")
    assert len(lives) - len(born) == 300
    for ids, days in ((born.mother, born.born), (born.father, born.born), (gifts.giver, gifts.day)):
        assert (lives.born[ids].to_numpy() < days).all()
        assert (lives.died[ids].fillna(999).to_numpy() >= days).all()


def test_recording_changes_nothing_and_is_off_by_default():
    plain = after(100, capacity=300)
    assert np.array_equal(living(plain), living(after(100, capacity=300, lives=True, gifts=True)))
    assert plain.tables() == {}
    assert plain.state.lives.records.size == plain.state.gifts.records.size == 0


def test_a_removal_is_on_record():
    model = after(10, capacity=300, lives=True)
    (gone := model.agents.to_list()[-1]).remove()
    assert model.tables()["lives"].set_index("id").died[gone.unique_id] == 10


def test_remembered_relatives_are_close_kin_and_differ():
    model = after(200, capacity=300, lives=True, remembered=8)
    kinship = pedigree_kinship(model.tables()["lives"])
    for row in model.living_rows:
        me = model.state.agents[row]
        known = model.state.relatives["id"][row, : me["memories"]].tolist()
        assert len(set(known)) == len(known) >= 2
        assert min(kinship(me["id"], other) for other in known) > 0


def test_genes_come_from_either_parent_and_mutate_at_their_rates():
    lives = after(100, neutral=True, lives=True).tables()["lives"].set_index("id")
    child = lives.dropna(subset="mother")
    mother, father = (lives.loc[child[parent]].set_index(child.index) for parent in ("mother", "father"))

    def happens(events, chance):
        return stats.binomtest(int(events.sum()), len(events), chance).pvalue > 0.001

    for gene in GENES:
        new, differ = (child[gene] != mother[gene]) & (child[gene] != father[gene]), mother[gene] != father[gene]
        assert happens((child[gene] == mother[gene])[differ & ~new], 0.5)
        if gene == "altruist":
            assert happens(new[~differ], 0.005)
        else:  # away from the ends of its range, where a shift may be clipped to nothing
            assert happens(new[~mother[gene].isin([0, child[gene].max()]) & (father[gene] > 0)], 0.05)
    assert child.tax_rate.between(0, 1).all()
    assert (child.features < 2**32).all()
    assert np.bitwise_count((child.features ^ mother.features) & (child.features ^ father.features)).max() == 1


def test_death_hunting_and_mating_happen_at_their_rates():
    def is_near(count, chance, trials=20_000):
        return stats.binomtest(int(count), trials, chance).pvalue > 0.001

    def one_day(genes, **options):
        model = Kinship(capacity=20_000, neutral=True, rng=1, **STILL | options)
        for gene, value in genes.items():
            model.state.agents[gene] = value
        model.run(1)
        return living(model)

    assert is_near(after(3, capacity=20_000, **STILL | {"ageing": 0.1}).population, 0.9 * 0.8 * 0.7)
    assert set(one_day({}, decay=0.25, upkeep=2)["energy"]) == {20 * 0.75 - 2}
    hunted = one_day({"hunt_stake": 1.5}, prey=100, hunt_chance=0.1, hunt_bonus=0.4)["energy"]
    assert set(hunted) == {18.5, 118.5}
    assert is_near(sum(hunted > 100), 0.1 + 0.4 * 1.5 / 2)
    children = one_day({"mating_stake": 1}, court_chance=0.6)[20_000:]
    assert set(children["energy"]) == {2}
    assert is_near(len(children), 0.6 * 2 / (2 + 8))
    assert len(one_day({}, court_chance=1, mating_energy=21)) == 20_000


@pytest.mark.parametrize("spatial", [False, True])
def test_the_run_is_the_same_whatever_rows_the_individuals_have(spatial):
    model = after(50, capacity=300, spatial=spatial)
    moved = copy.deepcopy(model)
    state = moved.state
    new_row = np.random.default_rng(1).permutation(len(state.place))
    for array in (state.population.place, state.agents, state.relatives, state.population.id):
        array[new_row] = array.copy()
    for rows in (state.population.order, state.relatives["row"]):
        rows[:] = new_row[rows]
    model.run(300)
    moved.run(300)
    assert model.population > 0
    assert not np.array_equal(model.living_rows, moved.living_rows)
    assert np.array_equal(living(model), living(moved))


def test_a_founders_position_does_not_affect_its_fortune():
    founders = after(40, capacity=20_000, lives=True).tables()["lives"][:20_000]
    for fortune in (founders.offspring, founders.died.fillna(41)):
        assert stats.kruskal(*np.split(fortune.to_numpy(float), 10)).pvalue > 0.001


def test_a_neighbour_is_anyone_within_one_cell_all_equally_likely():
    model = Kinship(capacity=40, density=2.5, spatial=True, rng=1)
    model.call(meeting.take_census, model.state)
    xy = model.places.xy(model.state.place)
    for row in range(40):
        near = np.flatnonzero(abs(xy - xy[row]).max(axis=1) <= 1)
        counts = np.bincount([model.call(meeting.find_neighbour, model.state, row) for _ in range(500)])
        assert np.flatnonzero(counts).tolist() == near.tolist()
        assert stats.chisquare(counts[near]).pvalue > 0.001 / 40


def test_on_the_grid_families_cluster_and_the_scene_shows_them():
    model = after(500, spatial=True)
    family, xy = model.state.agents["family"][model.living_rows], model.state.place[model.living_rows]
    same_family, same_cell = (np.equal.outer(values, values) & ~np.eye(len(xy), dtype=bool) for values in (family, xy))
    assert same_family[same_cell].mean() > 3 * same_family.mean()
    layers = {layer.label: layer for layer in model.scene().layers}
    largest = np.bincount(family).argmax()
    assert set(np.flatnonzero(layers[f"family {largest}"].shade)) == set(xy[family == largest])
    assert len(layers["altruist (larger: more energy)"].points) == sum(model.agents.get("altruist"))
    assert len(layers["altruist (larger: more energy)"].points) + len(layers["selfish"].points) == model.population


def test_selection_goes_the_way_that_the_tutorial_says():
    assert after(1500, altruists=0.25).altruist_share > 0.7
    assert after(1500, altruists=0.75, sharing="communism", kinship="unknown").altruist_share < 0.35


def test_hamiltons_rule_tells_which_way_selection_goes(root):
    one_run = registry.load(f"{root / 'examples' / 'hamilton.py'}:one_run")
    favoured, opposed = one_run(1), one_run(1, "communism", "unknown")
    assert favoured["r·b − c"] > 0 > opposed["r·b − c"]
    assert favoured["r, at the altruism gene"] == pytest.approx(favoured["r, by the family tree"], abs=0.1)


@pytest.mark.parametrize("spatial", ["false", "true"])
def test_extinction_is_a_result(abm_command, spatial):
    options = ["kinship", "--prey", 0, "--spatial", spatial, "--lives", "--seed", 1]
    done = abm_command("run", *options, "--json", "--out", "result")
    assert done.status == 0
    assert '"altruist_share": null, "population": 0, "extinct": 1' in done.out
    assert '"ticks": 4000' not in done.out
    assert abm_command("render", *options, "--out", "a.png").status == 0


@pytest.mark.parametrize(
    ("option", "value"),
    [("altruists", 1.5), ("capacity", 0), ("features", 65), ("remembered", 0), ("decay", "nan"), ("density", 0)],
)
def test_bad_values_are_refused_by_name(option, value):
    with pytest.raises(InputError, match=f"^{option}: "):
        Kinship(**{option: value})


def test_what_cannot_fit_is_refused():
    with pytest.raises(InputError, match=r"^capacity: .* GB of memory"):
        Kinship(capacity=10**8, remembered=1000)
