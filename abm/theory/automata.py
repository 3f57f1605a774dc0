"""What theory says of learning automata: Narendra and Thathachar, Learning Automata: An Introduction (1989)."""

import numpy as np


def linear_drift(p: np.ndarray, beta: np.ndarray, penalty_ratio: float) -> np.ndarray:
    """The mean change in a linear automaton's probabilities [..., action], for a rate of 1 and mean rewards `beta`."""
    rewarded, penalised, others = p * beta, p * (1 - beta), max(p.shape[-1] - 1, 1)
    reward, penalty = rewarded.sum(axis=-1, keepdims=True), penalised.sum(axis=-1, keepdims=True)
    return rewarded - p * reward + penalty_ratio * (p.shape[-1] > 1) * ((penalty - penalised) / others - p * penalty)


def linear_path(beta: np.ndarray, penalty_ratio: float, times: np.ndarray) -> np.ndarray:
    """The mean ODE's solution from equal probabilities, as [time, action]. Time is the rate times the ticks."""
    from scipy.integrate import solve_ivp  # slow to import, and a run never needs it

    def slope(_: float, p: np.ndarray) -> np.ndarray:
        return linear_drift(p / p.sum(), beta, penalty_ratio)

    start = np.full(len(beta), 1 / len(beta))
    path = solve_ivp(slope, (0, times[-1]), start, t_eval=times, rtol=1e-8, atol=1e-12).y.T.clip(0)
    return path / path.sum(axis=1, keepdims=True)


def linear_rest(penalties: np.ndarray, penalty_ratio: float) -> np.ndarray:
    """Where the mean ODE ends."""
    best = penalties == penalties.min()
    if penalty_ratio == 0 or penalties.min() == 0:
        return best / best.sum()
    if penalty_ratio == 1:
        return 1 / penalties / (1 / penalties).sum()
    return linear_path(1 - penalties, penalty_ratio, np.array([0, 20_000.0]))[-1]


def wrong_convergence(rewarded: np.ndarray, rate: float) -> float:
    """The chance that L_R-I ends at the second of two actions, given their chances of reward.

    That chance w(p) satisfies w(p) = a·w(p + rate·(1 − p)) + (1 − a)·w(p − rate·p), where a is the first action's share
    of the rewards. It is solved on a fine grid, by iteration.
    """
    p = np.linspace(0, 1, 4001)
    first = p * rewarded[0] / np.maximum(p * rewarded[0] + (1 - p) * rewarded[1], 1e-300)
    first[-1], wrong = 1, 1 - p
    for _ in range(10**6):
        before = wrong
        wrong = first * np.interp(p + rate * (1 - p), p, wrong) + (1 - first) * np.interp(p - rate * p, p, wrong)
        if np.abs(wrong - before).max() < 1e-10:
            break
    return float(wrong[len(p) // 2])


def depth_automaton(actions: int, depth: int, leaps: bool, forgives: bool) -> list[np.ndarray]:
    """F on success, F on failure, and G. They are Tsetlin's, Krinsky's if it `leaps`, or Krylov's if it `forgives`."""
    states = np.eye(actions * depth)
    action, level = np.divmod(np.arange(len(states)), depth)
    success = states[action * depth + (depth - 1 if leaps else np.minimum(level + 1, depth - 1))]
    failure = states[np.where(level > 0, action * depth + level - 1, (action + 1) % actions * depth)]
    return [success, (success + failure) / 2 if forgives else failure, np.eye(actions)[action]]
