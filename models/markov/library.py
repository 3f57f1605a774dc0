"""The built-in problems. The tutorials' diagrams are lost; these definitions give their tables."""

import numpy as np
from scipy import sparse

from abm import require_memory
from abm.formats.decision_arrays import from_arrays
from abm.formats.decision_problem import DecisionProblem

# [place, action, next place]: stay or switch, with the opposite result one time in ten.
WALK = np.array([[[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]])
SUCCESSORS = 4  # of a state and joint action, in a random problem


def two_state() -> DecisionProblem:
    """A change of state pays 1."""
    changed = np.broadcast_to(1 - np.eye(2)[:, None], WALK.shape)
    return from_arrays(WALK, changed, states=["s1", "s2"], actions=["stay", "switch"], first_axis="state")


def mmdp() -> DecisionProblem:
    """Two agents must agree in s0 to reach s1, where (0, 0) pays best and (1, 1) is a lesser equilibrium."""
    transitions, rewards = np.zeros((4, 2, 2, 4)), np.zeros((4, 2, 2))
    transitions[0, :, :, 1], transitions[0, :, :, 2] = np.eye(2), 1 - np.eye(2)
    transitions[1, :, :, 3], rewards[1] = 1, [[1, 0.5], [0.5, 0.7]]
    transitions[2:] = 1 / 4
    available = [[1, 1], [1, 1], [1, 0], [1, 0]]  # s2 and s3 offer no choice
    return from_arrays(transitions, rewards, states=["s0", "s1", "s2", "s3"], available=[available] * 2)


def grid_dilemma() -> DecisionProblem:
    """Two agents each walk between L1 and L2, and see only their own place. The places they reach pay each."""
    transitions = np.einsum("pax,qby->pqabxy", WALK, WALK).reshape(4, 2, 2, 4)
    return from_arrays(
        transitions,
        own_rewards=[np.broadcast_to(paid, transitions.shape) for paid in ([0.5, 0, 1, 0.1], [0.5, 1, 0, 0.1])],
        states=["L1 L1", "L1 L2", "L2 L1", "L2 L2"],
        actions=[["stay", "switch"]] * 2,
        sees=[["L1", "L1", "L2", "L2"], ["L1", "L2", "L1", "L2"]],
    )


def short_long() -> DecisionProblem:
    """The short way to the goal pays 100 at once. The long way pays 50, 0 and 100."""
    leads_to, rewards = [[3, 1], [2, 2], [3, 3], [3, 3]], [[100, 50], [0, 0], [100, 100], [0, 0]]
    return from_arrays(
        np.eye(4)[leads_to],
        rewards,
        states=["s0", "s1", "s2", "goal"],
        actions=["short", "long"],
        terminal=[3],
        available=[[1, 1], [0, 1], [0, 1], [1, 1]],
    )


def random_problem(rng: np.random.Generator, states: int, actions: int, agents: int) -> DecisionProblem:
    """Each agent has its own rewards. One successor is always the next state of a ring, so every policy is ergodic."""
    rows = states * actions**agents
    require_memory(
        rows * SUCCESSORS * (200.0 + 40 * agents), f"{states:,} states with {actions}**{agents} joint actions"
    )
    successors = rng.integers(states, size=(rows, SUCCESSORS))
    successors[:, 0] = (np.arange(rows) // actions**agents + 1) % states
    chances, first = rng.dirichlet(np.ones(SUCCESSORS), rows), SUCCESSORS * np.arange(rows + 1)
    transitions = sparse.csr_array((chances.ravel(), successors.ravel(), first), (rows, states))
    return from_arrays(transitions, own_rewards=list(rng.random((agents, rows))), actions=[actions] * agents)


FIXED = {"two-state": two_state, "mmdp": mmdp, "grid-dilemma": grid_dilemma, "short-long": short_long}
NAMES = (*FIXED, "random")
