"""`abm analyze bandit`: the norms of behaviour of Narendra and Thathachar, by the most exact method that applies."""

from typing import Any

import numpy as np

from abm import new_stream
from abm.learners import Krinsky, Krylov, Matrices, RewardEpsilonPenalty, RewardInaction, RewardPenalty, Tsetlin
from abm.theory import automata, chains

TICKS = (0, 1, 10, 100, 1000, 10_000)  # the n for which M(n) is given
MOST_STATES = 1000
SIMULATED_RUNS = 512


def analyse(model: Any) -> dict[str, Any]:
    params, learner, penalties = model.params, model.params.learner, np.array(model.params.penalties)
    stationary = params.environment == "stationary" and not model.is_continuous
    if stationary and type(learner) in (RewardInaction, RewardPenalty, RewardEpsilonPenalty):
        found = _linear(learner, penalties, params.continuous)
    elif stationary and type(learner) is Matrices:
        first = np.eye(len(learner.arrays()[2]))[learner.first_state]
        found = _chain(learner.arrays(), first, penalties, epsilon_optimal=False)
    elif stationary and type(learner) in (Tsetlin, Krinsky, Krylov) and learner.depth * len(penalties) <= MOST_STATES:
        matrices = automata.depth_automaton(
            len(penalties), learner.depth, type(learner) is Krinsky, type(learner) is Krylov
        )
        first = (np.arange(len(penalties) * learner.depth) % learner.depth == 0) / len(penalties)
        found = _chain(
            matrices, first, penalties, epsilon_optimal=type(learner) is not Tsetlin or penalties.min() <= 0.5
        )
    else:
        found = _simulated(model)
    pure_chance = None if model.is_continuous or params.environment in ("drifting", "reactive") else penalties.mean()
    expedient = None if pure_chance is None else bool(found["limit_penalty"] + found.pop("margin", 1e-9) < pure_chance)
    found.pop("margin", None)
    verdict = "ε-optimal" if expedient and found["epsilon_optimal"] else "expedient" if expedient else "not expedient"
    return {
        "verdict": None if expedient is None else verdict,
        "expedient": expedient,
        "pure_chance_penalty": pure_chance,
        "least_penalty": penalties.min() if stationary else None,
        **found,
    }


def _linear(learner: Any, penalties: np.ndarray, continuous: bool) -> dict[str, Any]:
    ratio = getattr(learner, "penalty_ratio", 0)
    path, rest = (
        automata.linear_path(1 - penalties, ratio, learner.rate * np.array(TICKS)),
        automata.linear_rest(penalties, ratio),
    )
    found = {
        "method": "the mean ODE, which is exact as the rate goes to 0",
        "epsilon_optimal": ratio <= 0.1,  # the penalty's step is far below the reward's
        "limit_penalty": rest @ penalties,
        "stationary_actions": rest,
        "penalty_at": dict(zip(TICKS, path @ penalties, strict=True)),
        "mean_ode": dict(zip(TICKS, path, strict=True)),
    }
    if ratio == 0 and len(penalties) == 2 and not continuous and learner.rate >= 0.01 and np.ptp(penalties) > 0:
        found["wrong_convergence"] = automata.wrong_convergence(1 - np.sort(penalties), learner.rate)
    return found


def _chain(matrices: list, first: np.ndarray, penalties: np.ndarray, epsilon_optimal: bool) -> dict[str, Any]:
    success, failure, output = matrices
    failing = output @ penalties
    moves = (1 - failing)[:, None] * success + failing[:, None] * failure
    states = first @ chains.limiting_matrices(moves)
    return {
        "method": "its Markov chain, exactly",
        "epsilon_optimal": bool(epsilon_optimal),
        "limit_penalty": states @ failing,
        "stationary_actions": states @ output,
        "stationary_states": states,
        "penalty_at": {tick: first @ np.linalg.matrix_power(moves, tick) @ failing for tick in TICKS},
    }


def _simulated(model: Any) -> dict[str, Any]:
    """The limit is the mean penalty over the second half of the runs, with three standard errors as its margin."""
    seeds, stops = (
        new_stream(model.seed + np.arange(SIMULATED_RUNS))[0] >> np.uint64(11),
        sorted({*TICKS, TICKS[-1] // 2}),
    )
    if model.can_pack():
        at = dict(zip(stops, model.replicates(seeds, stops), strict=True))
    else:
        runs = [
            [_after(twin, stop) for stop in stops]
            for twin in (type(model)(rng=int(s), **dict(model.params)) for s in seeds)
        ]
        at = {
            stop: {name: np.array([run[i][name] for run in runs]) for name in model.metric_names}
            for i, stop in enumerate(stops)
        }
    late = 2 * at[TICKS[-1]]["mean_penalty"] - at[TICKS[-1] // 2]["mean_penalty"]
    return {
        "method": f"the mean of {SIMULATED_RUNS} simulated runs",
        "epsilon_optimal": None,
        "limit_penalty": late.mean(),
        "margin": 3 * late.std() / np.sqrt(len(late)) + 1e-9,
        "penalty_at": {tick: at[tick]["expected_penalty"].mean() for tick in TICKS},
    }


def _after(model: Any, tick: int) -> dict[str, Any]:
    model.run(tick - model.tick)
    return model.metrics()
