"""What policies are worth, computed from the problem's definition. This judges the agents, who never see it.

A policy is the chance of each choice: all agents' automata, end to end.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from abm import InputError
from abm.formats.decision_problem import DecisionProblem
from abm.theory import chains, decisions

MOST_PLAYS = 100_000  # joint policies in a limiting game
MOST_WORK = 2 * 10**7  # those times the square of the states
_LIBRARIES = ThreadpoolController()


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """When all cores are busy, as in a sweep, BLAS's threads wait on each other, and solving takes tenfold or more."""
    with _LIBRARIES.limit(limits=1, user_api="blas"):
        yield


def chain_under(problem: DecisionProblem, policy: np.ndarray) -> tuple[Any, np.ndarray]:
    """The sparse chain [state, next state], and the mean reward [state, agent]."""
    chances = policy[problem.choice].prod(axis=0)
    taken = sparse.csr_array((chances, np.arange(len(chances)), problem.first_row))
    return taken @ problem.transitions, taken @ problem.mean_reward


@_one_thread()
def long_run(problem: DecisionProblem, policy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of time in each state, α, and each agent's reward for each tick, J."""
    chain, reward = chain_under(problem, policy)
    shares = chains.long_run_shares(chain, problem.start)
    return shares, shares @ reward


@_one_thread()
def every_play(problem: DecisionProblem) -> tuple[np.ndarray, np.ndarray]:
    """α and J of every pure joint policy. Each has an axis for each automaton that has a choice, and then its own."""
    sizes, states = np.diff(problem.first_choice), len(problem.states)
    if not can_enumerate(problem):
        digits = np.log10(sizes).sum()
        count = f"{math.prod(sizes.tolist()):,}" if digits < 15 else f"about 10^{digits:,.0f}"
        raise InputError(
            f"the limiting game has {count} joint policies, of {np.count_nonzero(sizes > 1):,} automata in {states:,} "
            f"states. With so many states, at most {_most_plays(problem):,} can be enumerated.",
            "problem",
        )
    shape = sizes[sizes > 1].tolist()
    plays = np.zeros((math.prod(shape), len(sizes)), np.int64)
    plays[:, sizes > 1] = np.indices(shape).reshape(len(shape), len(plays)).T
    joint = 0
    for slot in problem.slot:
        joint = joint * sizes[slot] + plays[:, slot]
    rows = problem.first_row[:-1] + joint  # [play, state]
    if states > chains.MOST_DENSE:
        shares = np.array([chains.long_run_shares(problem.transitions[own], problem.start) for own in rows])
    else:
        dense, batches = problem.transitions.toarray(), np.array_split(rows, rows.size * states // 10**5 + 1)
        shares = np.concatenate([problem.start @ chains.limiting_matrices(dense[batch]) for batch in batches])
    rewards = np.einsum("ps,psa->pa", shares, problem.mean_reward[rows])
    return shares.reshape(*shape, states), rewards.reshape(*shape, problem.agents)


def can_enumerate(problem: DecisionProblem) -> bool:
    return bool(np.log(np.diff(problem.first_choice)).sum() < math.log(_most_plays(problem) + 0.5))


@_one_thread()
def optimal_reward(problem: DecisionProblem) -> float | None:
    """The best mean over the agents that pure policies can earn, if it can be found."""
    if problem.fully_observed:  # then the agents can do whatever one who chose the joint action could
        gain = decisions.best_gain(problem.transitions, problem.mean_reward.mean(axis=1), problem.first_row)
        return float(problem.start @ gain)
    return float(every_play(problem)[1].mean(axis=-1).max()) if can_enumerate(problem) else None


def _most_plays(problem: DecisionProblem) -> int:
    return max(min(MOST_PLAYS, MOST_WORK // len(problem.states) ** 2), 16)
