"""The exact mean steps to a capture for one hunter and one prey. It judges the simulation, and no hunter sees it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from abm.models.hunt.constants import CAPTURE_REWARD, STEP_REWARD
from abm.models.hunt.ground import new_ground

ROUNDS = 500  # of each iteration: enough for five digits on Tan's grid


def lone_hunter_steps(temperature: float, size: int = 10, discount: float = 0.9) -> float:
    """For a hunter that sees the whole grid, knows each move's true value, and chooses by Boltzmann's rule.

    At an infinite temperature it moves at random. Arrays are indexed [hunter's cell, prey's cell].
    """
    cells, destination = size * size, new_ground(size, wraps=False)[0].destination.T
    moves = csr_array(np.eye(cells)[destination.ravel()])  # [action and from, to]
    wander, apart = csr_array(np.eye(cells)[destination].mean(axis=0)), 1 - np.eye(cells)

    values = np.zeros_like(apart)
    for _ in range(ROUNDS):
        on_capture = CAPTURE_REWARD + discount * values.mean(axis=0)
        after_prey = np.where(apart, STEP_REWARD + discount * values, on_capture)
        q = (moves @ np.where(apart, after_prey @ wander.T, on_capture)).reshape(-1, cells, cells)
        values = q.max(axis=0)

    chances, present = softmax(q / temperature, axis=0), np.full_like(apart, 1 / apart.size)
    for _ in range(ROUNDS):
        after_hunter = moves.T @ (chances * present).reshape(-1, cells)
        after_prey = (after_hunter * apart) @ wander
        caught = after_hunter.diagonal() + after_prey.diagonal()
        present = after_prey * apart + caught / cells
    return float(1 / caught.sum())
