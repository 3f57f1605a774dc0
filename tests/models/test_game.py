import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm.learners import RewardInaction
from abm.models import Game
from abm.models.game import Player, library
from abm.registry import registered
from abm.theory import games


def means(learner, game, plays, runs=640, **options):
    (found,) = Game(learner=learner, game=game, rng=0, **options).replicates(np.arange(runs), [plays])
    return {name: values.mean() for name, values in found.items()}


def assert_lanes_agree(**options):
    model, seeds = Game(rng=0, **options), np.array([3, 2**53 - 1, *range(17)])
    assert model.can_pack()
    packed = model.replicates(seeds, [0, 130, 900])
    for index in (0, 1, 18):
        alone = Game(rng=seeds[index], **options)
        for stop, found in zip([0, 130, 900], packed, strict=True):
            alone.run(stop - alone.tick)
            assert alone.metrics() == {name: None if np.isnan(v[index]) else v[index] for name, v in found.items()}
        for chances in alone.probabilities():
            assert chances.sum() == pytest.approx(1)


PACKED = [name for name, entry in registered("learner").items() if entry.load().can_pack()]
USED_BELOW = ("lri", "q", "periodical")  # so compiled in any case
BRIEF = {"esrl": "esrl(search=40, trial=9, phases=4)", "periodical": "periodical(search=40, trial=9, phases=4)"}


@pytest.mark.parametrize(
    "learner",
    [
        pytest.param(name, marks=[] if name in USED_BELOW else [pytest.mark.exhaustive])
        for name in PACKED
        if name not in ("cala", "matrices")
    ],
)
def test_lanes_give_what_each_run_gives_alone(learner):
    assert_lanes_agree(learner=BRIEF.get(learner, learner), game="battle-coin", noise=0.3, delay=2)
    assert_lanes_agree(learner=BRIEF.get(learner, learner), game="load-balancing")
    for game in (np.zeros((1, 1)), np.full((2, 3), 7.0)):  # one action, and constant payoffs
        assert means(learner, game, 900, runs=16)["optimal"] == 1
    extreme = Game(learner=learner, game=[[1e9, -1e9], [-1e9, 0]], rng=1)
    extreme.run(20_000)
    assert [chances.sum() for chances in extreme.probabilities()] == pytest.approx([1, 1])


@pytest.mark.exhaustive
def test_each_player_can_have_its_own_learner():
    assert_lanes_agree(learners="jal(level=2), lri(rate=0.2)", game="climbing-stochastic")
    model = Game(learners=[RewardInaction(rate=1), "random", "lri"], game="formation", players=3, rng=1)
    model.run(200)
    assert [round(chances.max(), 2) for chances in model.probabilities()[:2]] == [1, 0.33]


def test_a_sweep_in_lanes_gives_the_rows_of_single_runs(abm_command):
    vary = {"learner": ["lri", "q"], "game": ["climbing", "battle"]}
    runs = abm.sweep(Game, vary=vary, runs=21, ticks=250, every=100, seed=1, workers=1, out="packed")
    alone = abm.sweep(Game, vary=vary, runs=21, ticks=250, every=100, seed=1, workers=1, out="alone", agents=["earned"])
    assert runs.equals(alone)
    assert abm.load("packed").series.equals(abm.load("alone").series)
    row = runs.iloc[-1]
    done = abm_command(
        "run", "game", "--game", "battle", "--learner", "q", "--ticks", 250, "--seed", row["seed"], "--json"
    )
    assert json.loads(done.out)["metrics"] == row[list(Game.metric_names)].to_dict()


@pytest.mark.exhaustive
def test_the_tutorials_findings():
    assert means("q", "climbing", 1000)["optimal"] < 0.3
    assert means("jal", "climbing", 5000)["greedy_payoff"] == pytest.approx(7, abs=0.1)
    assert means("optimistic", "climbing", 1000)["optimal"] > 0.99
    assert means("optimistic", "penalty", 1000)["optimal"] > 0.99
    assert means("optimistic", "climbing-stochastic", 1000)["optimal"] < 0.01
    assert means("pessimistic", "climbing", 1000)["greedy_payoff"] == 5  # the safe pair, c and c
    assert means("fmq", "climbing-partial", 1000)["optimal"] > 0.97
    assert means("fmq", "climbing-stochastic", 1000)["optimal"] < 0.3
    assert min(means("fmq", "penalty", 1000, k=k)["optimal"] for k in (0, -50, -100)) > 0.9


def test_periodical_policies_even_out_the_battle_of_the_sexes():
    selfish, periodical = means("lri", "battle", 15_000, 64), means("periodical", "battle", 15_000, 64)
    assert selfish["payoff_gap"] > 0.9
    assert periodical["payoff_gap"] < 0.05
    assert periodical["mean_payoff"] > 1.4


@pytest.mark.exhaustive
def test_lenient_and_esrl_on_the_stochastic_climbing_game():
    """Wei and Luke report 9,016 of 10,000. `abm reproduce game` runs all the games in full."""
    assert means("lenient", "climbing-stochastic", 15_000, 2000)["optimal"] == pytest.approx(0.9016, abs=0.02)
    assert means("esrl", "climbing-stochastic", 15_000)["optimal"] >= 0.99


@pytest.mark.parametrize("game", ["guessing", "battle", "prisoners", "formation"])
def test_slow_reward_inaction_ends_in_a_pure_equilibrium(game):
    assert means("lri(rate=0.002)", game, 150_000, runs=32)["nash"] == 1


def test_but_in_the_climbing_game_it_stalls_short_of_one():
    assert means("lri(rate=0.002)", "climbing", 150_000, runs=32)["greedy_payoff"] == pytest.approx(6, abs=0.2)


def test_wolf_finds_the_mixed_equilibrium_of_pennies():
    model = Game(learner="wolf(step=0.0002)", game="pennies", rng=1)
    model.run(300_000)
    assert np.array(model.probabilities()) == pytest.approx(0.5, abs=0.08)


def test_level_2_plays_the_best_reply_to_a_level_1_learners_best_reply():
    """The other will betray, whatever it has done so far. A level-1 learner goes by what it has done."""

    class Scripted(Player):
        def step(self):
            self.action = (self.model.tick % 2, self.model.tick % 10 > 7)[self.row]

    game = [[(5, 0), (0, 1)], [(1, 0), (1, 1)]]
    for level, reply in ((1, 0), (2, 1)):
        model = Game(game=game, learner=f"jal(level={level}, epsilon=0)", agent_class=Scripted, rng=1)
        model.run(400)
        assert model.greedy_actions()[0] == reply


def test_rewards_arrive_late_and_with_noise():
    model = Game(game=[[1, 1], [1, 1]], learner="q(rate=1)", delay=3, rng=1)
    model.run(3)
    assert not model.state.learner.q.values.any()
    model.run(1)
    assert model.state.learner.q.values.sum() == 2
    (found,) = Game(game=[[0]], noise=3).replicates(np.arange(2000), [1])
    assert found["mean_payoff"].std() == pytest.approx(3 / np.sqrt(2), rel=0.06)


def test_a_low_temperature_does_not_rise_to_the_worlds_final_one():
    assert Game(learner="q(temperature=0.05)").params.learner.final_temperature == 0.05


def test_a_tie_is_not_counted_as_finding_the_first_action():
    assert means("random", "climbing", 10, runs=4000)["optimal"] == pytest.approx(1 / 9, abs=0.015)


def test_the_built_in_tables():
    assert Game(game="climbing-stochastic").table.payoffs[..., 0].tolist() == [[11, -30, 0], [-30, 7, 6], [0, 0, 5]]
    coin = Game(game="battle-coin").table.payoffs
    assert (coin[1, 1].tolist(), coin[2, 0].tolist(), coin[0, 1].tolist()) == ([1.5, 1.5], [1, 0.5], [1, 0.5])
    assert all(Game(game=name).analysis()["optimal"].size for name in library.NAMES)


def analysed(abm_command, game):
    return json.loads(abm_command("analyze", "game", "--game", game, "--json").out)


def test_analysis_of_the_tutorials_games(abm_command):
    battle, prisoners, pennies = (analysed(abm_command, name) for name in ("battle", "prisoners", "pennies"))
    assert battle["pure_nash"] == [[0, 0], [1, 1]]
    assert battle["mixed_nash"][-1]["strategies"] == pytest.approx(np.array([[2, 1], [1, 2]]) / 3)
    assert sum(battle["correlated"]["payoffs"]) == pytest.approx(3)
    assert (prisoners["pure_nash"], prisoners["pareto"]) == ([[1, 1]], [[0, 0], [0, 1], [1, 0]])
    assert (pennies["pure_nash"], pennies["degenerate"]) == ([], False)
    assert pennies["mixed_nash"][0]["strategies"] == pytest.approx(np.full((2, 2), 0.5))
    assert "pure_nash: [[0, 0], [1, 1]]" in abm_command("analyze", "game").out


def test_the_best_correlated_equilibrium_of_chicken():
    """Aumann's example: 5.25 each, which no Nash equilibrium reaches."""
    found = games.analyse(np.array([[(6, 6), (2, 7)], [(7, 2), (0, 0)]], dtype=float))
    assert found["correlated"]["payoffs"] == pytest.approx([5.25, 5.25])


@given(
    rows=st.integers(1, 4),
    columns=st.integers(1, 4),
    levels=st.sampled_from([1, 2, 3, 10**6]),
    seed=st.integers(0, 999),
)
def test_every_game_gets_equilibria_and_they_hold(rows, columns, levels, seed):
    payoffs = np.random.default_rng(seed).integers(levels, size=(rows, columns, 2)).astype(float)
    equilibria, degenerate = games.mixed_equilibria(payoffs)
    assert equilibria
    assert degenerate or len(equilibria) % 2 == 1  # Wilson's theorem
    for x, y in equilibria:
        assert (payoffs[..., 0] @ y).max() <= x @ payoffs[..., 0] @ y + 1e-8 * levels
        assert (x @ payoffs[..., 1]).max() <= x @ payoffs[..., 1] @ y + 1e-8 * levels
    points = payoffs.reshape(-1, 2)
    beaten = [any((other >= point).all() and (other > point).any() for other in points) for point in points]
    assert (~games.pareto_optimal(payoffs)).ravel().tolist() == beaten


@pytest.mark.parametrize(
    ("name", "pure", "extreme"),
    [
        ("pd", ["22"], 1),
        ("oneill", [], 1),
        ("perfect1", ["11", "22", "33"], None),
        ("2x2x2", ["111", "221", "212", "122"], None),
        ("coord2", ["11", "22"], 3),
        ("winkels", ["41", "12"], 12),
        ("e04", ["11", "32"], None),
        ("g1", [], None),
    ],
)
def test_gambits_games_have_their_known_equilibria(abm_command, data, name, pure, extreme):
    found = analysed(abm_command, data / "games" / f"{name}.nfg")
    assert sorted("".join(str(action + 1) for action in joint) for joint in found["pure_nash"]) == sorted(pure)
    if extreme:
        assert (len(found["mixed_nash"]), found["degenerate"]) == (extreme, name in ("winkels", "oneill"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"game": "climbin"}, "Did you mean 'climbing'"),
        ({"game": [[1, 2], [3]]}, "rows of equal length"),
        ({"game": [[np.nan]]}, "finite"),
        ({"game": np.zeros((2, 2, 3))}, "not a table for 2 players"),
        ({"game": [np.eye(2), np.eye(2)]}, "two matrices"),
        ({"learners": "lri,lri", "learner": {"rate": 0.9}}, "not both"),
        ({"k": -5}, "only the penalty game"),
        ({"players": 3}, "has 2 players"),
        ({"game": "formation", "players": 14}, "memory"),
        ({"learners": "lri"}, "each of the 2 players"),
        ({"learners": "periodical,lri"}, "all the players"),
        ({"game": "load-balancing", "learner": "jal(level=2)"}, "exactly two players"),
        ({"learner": "cala"}, "continuous action"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(abm.InputError, match=cause):
        Game(**options)


def test_the_scenes_arrows_are_the_replicator_dynamics():
    model = Game(game="battle", rng=1)
    arrows = next(layer for layer in model.scene().layers if layer.label.startswith("mean dynamics"))
    for (x, y), end in itertools.islice(zip((arrows.starts + arrows.ends) / 2, arrows.ends, strict=True), 0, None, 7):
        replicator = np.array([x * (1 - x) * (2 * y - (1 - y)), y * (1 - y) * (x - 2 * (1 - x))])
        direction = end - (x, y)
        assert direction / np.hypot(*direction) == pytest.approx(replicator / np.hypot(*replicator))


@pytest.mark.parametrize(("runs", "packs"), [(2, []), (20, [16, 16, 16, 4, 4, 4])])
def test_a_sweep_of_long_runs_fills_its_packs(runs, packs, monkeypatch, abm_command):
    """A pack with one run in it takes several times as long as that run alone."""
    sizes, replicates = [], Game.replicates

    def counting(model, seeds, stops, *enough):
        sizes.extend([len(seeds)] * len(enough))  # but for the trial that compiles
        return replicates(model, seeds, stops, *enough)

    monkeypatch.setattr(Game, "replicates", counting)
    monkeypatch.setattr("abm.experiments.dispatch.BATCH_SECONDS", 0)  # as if every run were long
    options = {"vary": {"noise": [0.0, 1.0, 2.0]}, "runs": runs, "ticks": 50, "seed": 1, "workers": 1}
    table = abm.sweep(Game, **options, out="out")
    assert sizes == packs
    assert table.equals(abm.sweep(Game, **options, agents=["earned"], out="alone"))
    assert pd.read_parquet("out/runs").equals(pd.read_parquet("alone/runs"))
