import functools
import json

import numpy as np
import pytest
import threadpoolctl
from scipy import sparse

import abm
from abm import InputError
from abm.models.adhoc.rules import MOVES
from abm.models.markov import Decider, Markov, analysis, claims, exact, from_arrays, library
from abm.scene import Cells
from abm.spaces.grid import GridPlaces
from abm.theory.chains import long_run_shares


def after(ticks, **options):
    model = Markov(**options)
    model.advance(ticks)
    return model


def ends(runs, ticks, **options):
    return [round(after(ticks, rng=seed, **options).average_reward, 4) for seed in range(runs)]


def analyze(abm_command, *words):
    return json.loads(abm_command("analyze", "markov", *words, "--json").out)


@pytest.mark.parametrize(
    ("problem", "game", "table"),
    [
        ("two-state", "automata_game", claims.TWO_STATE),
        ("mmdp", "automata_game", np.repeat(claims.MMDP_AUTOMATA, 2)),
        (
            "mmdp",
            "agent_game",
            np.repeat([{0.1667: 0.1429, 0.1429: 0.1667}.get(x, x) for x in np.ravel(claims.MMDP_AGENTS)], 2),
        ),
        ("grid-dilemma", "agent_game", claims.DILEMMA),
    ],
)
def test_analyze_gives_the_tutorials_tables(abm_command, problem, game, table):
    plays = analyze(abm_command, "--problem", problem)[game]["plays"]
    assert np.ravel([play["rewards"] for play in plays]) == pytest.approx(np.ravel(table), abs=5e-5)


def test_analyze_gives_equilibria_and_discounted_values(abm_command):
    found = analyze(abm_command, "--problem", "grid-dilemma")
    assert [play["policies"] for play in found["agent_game"]["pure_nash"]] == [[["switch", "stay"]] * 2]
    assert found["optimal_reward"] == pytest.approx(0.496)
    assert len(analyze(abm_command, "--problem", "grid-dilemma", "--full-view")["automata_game"]["automata"]) == 8
    values = analyze(abm_command, "--problem", "short-long", "--learner", "q(discount=0.8)")["action_values"]
    assert values[0]["values"] == pytest.approx({"short": 100, "long": 114})


def test_a_game_too_large_is_refused_with_its_size(abm_command):
    refused = abm_command("analyze", "markov", "--problem", "random", "--players", 2)
    assert (refused.status, "1,099,511,627,776 joint policies" in refused.err) == (2, True)


def test_the_two_games_share_their_equilibria_if_the_chains_are_ergodic():
    rng = np.random.default_rng(0)
    found = [analysis.limiting_games(library.random_problem(rng, 3, 2, agents)) for agents in (2, 3) * 15]
    assert all(game["same_equilibria"] for game in found)
    assert sum(len(game["agent_game"]["pure_nash"]) for game in found) > 15
    # Here the prize needs two automata to change at once.
    detour = analysis.limiting_games(from_arrays(np.eye(2)[[[0, 1], [1, 1]]], [[1, 0], [0, 2]], first_axis="state"))
    assert (len(detour["agent_game"]["pure_nash"]), len(detour["automata_game"]["pure_nash"])) == (1, 2)
    assert not detour["same_equilibria"]


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_chain_of_adhoc_gets_its_true_long_run(seed):
    """Three nodes with fixed moves on 5×5: 15,625 states, in many classes, most of them periodic."""
    rng, grid = np.random.default_rng(seed), GridPlaces.joined_by(MOVES, np.ones((5, 5), bool))
    moves = grid.target[grid.start[:-1] + rng.integers(grid.degree, size=(3, 25))]
    chain = functools.reduce(sparse.kron, [sparse.eye_array(25, format="csr")[own] for own in moves])
    where, visits = np.indices([25] * 3).reshape(3, -1), np.zeros(25**3)
    for tick in range(25 + 120):  # all are in their cycles after 25 ticks, and the periods divide 120
        where = np.take_along_axis(moves, where, axis=1)
        visits += (tick >= 25) * np.bincount(np.ravel_multi_index(where, [25] * 3), minlength=25**3)
    assert long_run_shares(chain, np.full(25**3, 25.0**-3)) == pytest.approx(visits / visits.sum(), abs=1e-12)


def test_what_each_agent_earns_is_what_the_exact_chain_says():
    class Fixed(Decider):
        def step(self):
            self.take("stay" if (self.view == "L1") == (self.row == 0) else "switch")

    assert [agent.earned / 3000 for agent in after(3000, problem="grid-dilemma", agent_class=Fixed, rng=1).agents] == (
        pytest.approx([0.064, 0.864], abs=0.03)
    )
    model = Markov(problem="random", players=3, actions=3, states=5, learner="lri(rate=1e-12)", rng=1)
    expected = exact.long_run(model.problem, model.chances(0, 15))[1]
    model.advance(400_000)
    assert model.state.earned / model.tick == pytest.approx(expected, abs=0.003)


def test_undecided_automata_are_not_credited_with_their_first_action():
    assert Markov(initial="uniform").average_reward == pytest.approx(0.675 * 3 / 13)


def test_lri_ends_at_either_equilibrium_of_mmdp_and_at_that_of_the_dilemma():
    assert set(ends(20, 200_000, learner="lri(rate=0.01)")) == {0.2857, 0.2}
    assert ends(2, 3_000_000, problem="grid-dilemma") == [0.176] * 2


@pytest.mark.exhaustive
@pytest.mark.parametrize(("learner", "ticks"), [("pla", 1_000_000), ("optimistic", 20_000)])
def test_some_learners_escape_the_lesser_equilibrium(learner, ticks):
    assert ends(10, ticks, learner=learner).count(0.2857) >= 9


@pytest.mark.exhaustive
def test_optimism_does_not_owe_its_success_to_the_order_of_the_actions():
    transitions = np.zeros((2, 2, 2, 2))
    transitions[0, :, :, 1] = transitions[1, :, :, 0] = 1
    problem = from_arrays(transitions, [np.zeros((2, 2)), [[0.7, 0.5], [0.5, 1]]])
    assert ends(10, 20_000, problem=problem, learner="optimistic") == [0.5] * 10


@pytest.mark.parametrize(("discount", "worth", "way"), [(0.8, 114, "long"), (0.5, 75, "short")])
def test_the_discount_decides_the_way(discount, worth, way):
    model = after(50_000, problem="short-long", learner={"name": "q", "discount": discount}, rng=1)
    assert model.state.learner.q.values[:2] == pytest.approx([100, worth])
    assert model.agents[0].policy("s0")[way] > 0.9


def test_automata_near_the_optimum_of_dense_random_processes():
    rng = np.random.default_rng(0)
    problems = [from_arrays(rng.dirichlet(np.ones(20), (20, 2)), rng.random((20, 2))) for _ in range(3)]
    models = [after(Markov.default_ticks, problem=problem, rng=1) for problem in problems]
    assert 0.99 < np.mean([model.average_reward / model.optimal_reward for model in models]) <= 1 + 1e-9


def test_what_an_agent_learns_does_not_depend_on_the_scale_of_anothers_rewards():
    def learned(scale):
        paid = np.array([[[0, 0], [1, 1]]]), scale * np.array([[[0, 1], [0, 1]]])
        return after(20_000, problem=from_arrays(np.ones((1, 2, 2, 1)), own_rewards=paid), rng=1).chances(0, 2)

    assert learned(10_000) == pytest.approx(learned(1))
    assert learned(10_000)[1::2].min() > 0.95


def test_learners_get_each_ticks_reward_unrounded():
    """FMQ counts the rewards that equal its best, so the last bit matters."""
    model = after(5000, problem=from_arrays(np.ones((1, 2, 1)), [[0.1, 0.7]]), learner="q(rate=1, discount=0)", rng=1)
    assert model.state.learner.q.values == pytest.approx([0.1, 0.7], rel=1e-15, abs=0)


@pytest.mark.parametrize(("forgetting", "time"), [(0, 1000), (0.1, 9)])
def test_the_totals_fade_only_if_asked_to(forgetting, time):
    model = after(1001, problem=from_arrays(np.ones((1, 1, 1)), [[3]]), forgetting=forgetting)
    assert model.state.feedback.shared.totals.values.item() == pytest.approx((3 * time, time))


def test_the_judge_uses_one_thread_and_gives_the_others_back(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}

    seen = []
    monkeypatch.setattr(exact.chains, "long_run_shares", lambda _, start: seen.append(threads()) or start)
    with threadpoolctl.threadpool_limits(2):
        exact.long_run(library.two_state(), np.full(4, 0.5))
        assert (seen, threads()) == ([{1}], {2})


def test_a_reset_forgets_all_and_does_not_depend_on_the_steps(snapshot):
    options = {"learner": "lri(rate=0.1)", "reset_every": 5000, "rng": 1}
    model = after(5000, **options)
    assert model.chances(0, 2).max() > 0.99
    model.advance(1)
    assert model.chances(0, 2).max() <= 0.95
    assert not model.state.feedback.shared.totals.values["time"].any()
    model.run(ticks=12_000)
    assert snapshot(model.state) == snapshot(after(17_001, **options).state)


def test_the_greedy_policy_is_evaluated_only_when_it_changes(monkeypatch):
    model, calls, long_run = after(200_000, learner="lri(rate=0.05)", rng=1), [], exact.long_run
    monkeypatch.setattr(exact, "long_run", lambda *given: calls.append(1) or long_run(*given))
    model.state.learner.p.values[:2] = model.state.learner.p.values[1::-1].copy()
    model.run_for(50)
    assert len(calls) == 1


def test_a_large_problem_collects_fewer_rows_unless_they_are_asked_for():
    model = Markov(problem="random", states=200, rng=1)
    for _ in range(200):
        model.run(ticks=1000)
    assert model.datacollector.model_vars["tick"] == [0, 1000, 4000, 16_000, 64_000, 100_000, 200_000]
    model.ticks_per_step = 100
    model.run(ticks=200)
    assert model.datacollector.model_vars["tick"][-2:] == [200_100, 200_200]


@pytest.mark.parametrize(("words", "rows"), [([], 3), (["--every", 20_000], 11)])
def test_so_does_a_stored_run(abm_command, monkeypatch, tmp_path, words, rows):
    calls, long_run = [], exact.long_run
    monkeypatch.setattr(exact, "long_run", lambda *given: calls.append(1) or long_run(*given))
    abm_command("run", "markov", "--problem", "random", "--states", 200, "--ticks", 200_000, "--out", tmp_path, *words)
    assert len(calls) == rows


def test_moving_one_agent_moves_all():
    model = Markov(rng=1)
    model.agents[0].cell = model.grid["s2"]
    assert [(agent.view, agent.policy()) for agent in model.grid["s2"].agents] == [("s2", {"0": 1})] * 2
    with pytest.raises(InputError, match="not available"):
        model.agents[1].take(1)


@pytest.mark.parametrize(
    ("name", "best"),
    # Always listening costs 2. A channel that one agent keeps to itself carries 0.9 messages a tick.
    [("dectiger", -2), ("broadcastChannel", 0.9), ("recycling", None), ("GridSmall", None)],
)
def test_the_published_problems_run(data, name, best):
    model = after(
        200_000, problem=data / "markov" / f"{name}.dpomdp", initial="uniform", learner="lri(rate=1e-12)", rng=1
    )
    assert model.earned_reward == pytest.approx(exact.long_run(model.problem, model.chances(0, 4))[1][0], rel=0.03)
    assert model.average_reward <= model.optimal_reward + 1e-9
    assert best is None or model.optimal_reward == pytest.approx(best)


def test_the_manuals_toml_is_solved_as_by_hand(root, write):
    text = (root / "docs" / "formats.md").read_text("utf-8").partition("## Decision problems")[2]
    path = write("machine.toml", text.partition("```toml")[2].partition("```")[0])
    assert Markov(problem=path).optimal_reward == pytest.approx((10 * 10 - 20) / 11)


@pytest.mark.exhaustive
def test_100_000_states_run_and_are_judged():
    """benchmarks/markov.py measures the memory."""
    model = after(100_000, problem="random", states=100_000, rng=1)
    assert 0 < model.average_reward < model.optimal_reward < 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--problem", "mdp"], "Did you mean 'mmdp'"),
        (["--problem", "gone.toml"], "cannot read gone.toml"),
        (["--states", 5], "--states: this is for the problem `random`"),
        (["--learner", "q", "--initial", "random"], "keeps no probabilities"),
        (["--learner", "q", "--forgetting", 0.1], "keeps no totals"),
        (["--problem", "random", "--players", 30, "--actions", 10**6], "memory"),
    ],
)
def test_bad_options_are_explained(abm_command, words, message):
    refused = abm_command("run", "markov", *words)
    assert (refused.status, message in refused.err) == (2, True)


def test_the_scene_shows_the_learned_traffic():
    model = after(50_000, problem="two-state", learner="lri(rate=0.01)", rng=1)
    layers = {layer.label: layer for layer in model.scene().layers}
    assert (len(layers["move"].starts), len(layers["pays above average"].starts)) == (0, 2)
    assert dict(model.details(0).bars[0].shares) == model.agents[0].policy("s1")
    large = Markov(problem="random", states=50, rng=1)
    assert isinstance(large.scene().layers[0], Cells)
    assert large.details(large.pick(np.array([1.2, 2.1]), 0.1)).title == "State 17"
    abm.draw(Markov(problem="random", states=1, actions=1)).draw_without_rendering()
