"""A Markov game as checked plain data, whatever it was read from. With one agent it is a decision process."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from abm.engine.table import row_starts
from abm.errors import InputError
from abm.memory import require_memory

SLACK = 1e-4  # chances that sum to within this of 1 are rounded ones, and are scaled to sum to 1
LARGEST = 1e100  # reward, so that sums over a run stay finite
MOST_AGENTS = 30
MOST_WRITTEN = 5_000_000  # entries in a file, where one short line with wildcards can stand for any number

type Names = tuple[str, ...]


class Moves(NamedTuple):
    """Each thing that can happen. Those of one state and joint action may come in any order."""

    state: np.ndarray  # [move]
    actions: np.ndarray  # [move, agent]
    next_state: np.ndarray
    chance: np.ndarray
    reward: np.ndarray  # [move, agent]; one column serves if all get the same


@dataclass(frozen=True, eq=False, repr=False)
class DecisionProblem:
    """Make one with `from_arrays`, or read one from a file.

    A *slot* is an agent and something that it can see, and so has one automaton. A *choice* is a slot and an action
    that is available there. A *row* is a state and a choice by each agent, the last agent's varying fastest.
    """

    states: Names
    actions: tuple[Names, ...]  # [agent][action]
    start: np.ndarray  # [state]: the chance of starting there
    terminal: np.ndarray  # [state]: an episode ends here, and the next step leads to a start
    slot: np.ndarray  # [agent, state]
    views: Names  # [slot]: what the agent sees
    first_choice: np.ndarray  # [slot]
    action: np.ndarray  # [choice]
    first_row: np.ndarray  # [state]
    choice: np.ndarray  # [agent, row]
    first_move: np.ndarray  # [row]
    next_state: np.ndarray  # [move]
    chance: np.ndarray
    reward: np.ndarray  # [move, agent], or one column for all

    @property
    def agents(self) -> int:
        return len(self.actions)

    @property
    def owner(self) -> np.ndarray:
        """[slot]: the agent."""
        return np.repeat(np.arange(self.agents), np.ptp(self.slot, axis=1) + 1)

    @property
    def row_state(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.states)), np.diff(self.first_row))

    @property
    def fully_observed(self) -> bool:
        return len(self.views) == self.agents * len(self.states)

    @functools.cached_property
    def transitions(self) -> Any:
        """Sparse, [row, next state]."""
        shape = len(self.first_move) - 1, len(self.states)
        return sparse.csr_array((self.chance, self.next_state, self.first_move), shape, copy=True)

    @functools.cached_property
    def mean_reward(self) -> np.ndarray:
        """[row, agent]"""
        mean = np.add.reduceat(self.chance[:, None] * self.reward, self.first_move[:-1])
        return np.broadcast_to(mean, (len(mean), self.agents))

    def choices(self, slot: int) -> slice:
        return slice(*self.first_choice[slot : slot + 2])

    def action_names(self, slot: int) -> list[str]:
        names = self.actions[np.searchsorted(self.slot.max(axis=1), slot)]
        return [names[action] for action in self.action[self.choices(slot)]]

    def in_full_view(self) -> "DecisionProblem":
        """The same problem, for agents that all see the state."""
        row = np.repeat(np.arange(len(self.first_move) - 1), np.diff(self.first_move))
        moves = Moves(self.row_state[row], self.action[self.choice].T[row], self.next_state, self.chance, self.reward)
        available = [np.zeros((len(self.states), len(names)), bool) for names in self.actions]
        for own, choice in zip(available, self.choice, strict=True):
            own[self.row_state, self.action[choice]] = True
        return assemble(self.states, self.actions, moves, self.start, self.terminal, None, available)


def assemble(
    states: Names,
    actions: tuple[Names, ...],
    moves: Moves,
    start: np.ndarray,
    terminal: np.ndarray,
    sees: Sequence[Sequence[Any]] | None = None,
    available: Sequence[np.ndarray] | None = None,
) -> DecisionProblem:
    """`sees` is [agent][state], and `available` [agent][state, action]. The moves' indices must be in range.

    Moves from terminal states, and by unavailable actions, are left out.
    """
    if not ((start >= 0).all() and abs(start.sum() - 1) <= SLACK):
        raise InputError(f"the chances of the start must be 0 or more and sum to 1, not {start.sum():.6g}")
    start = start / start.sum()
    require_room(len(states), actions)
    given = available or [np.ones((len(states), len(names)), bool) for names in actions]
    offered = [np.where(terminal[:, None], np.arange(own.shape[1]) == 0, own) for own in given]
    slot, views, offers = _slots(states, terminal, sees or [states] * len(actions), offered)
    first_choice = row_starts(np.concatenate([own.sum(axis=1) for own in offers]))
    action = np.concatenate([own.nonzero()[1] for own in offers])
    first_row, choice = _rows(slot, first_choice)

    def describe(row: int) -> str:
        chosen = " ".join(names[action[own[row]]] for names, own in zip(actions, choice, strict=True))
        return f"in state {states[np.searchsorted(first_row, row, 'right') - 1]!r} after action {chosen!r}"

    row, next_state, chance, reward = _by_row(moves, first_row, offered, start, terminal)
    for wrong in row[~((chance >= 0) & (chance <= 1 + SLACK))][:1]:
        raise InputError(f"{describe(wrong)}, a chance is not between 0 and 1")
    for wrong in row[~(np.abs(reward) <= LARGEST).all(axis=1)][:1]:
        raise InputError(f"{describe(wrong)}, a reward is not a number within ±{LARGEST:g}")
    sums = np.bincount(row, chance, first_row[-1])
    if len(bad := np.flatnonzero(np.abs(sums - 1) > SLACK)):
        listed = "; ".join(f"{describe(wrong)} they sum to {sums[wrong]:.6g}" for wrong in bad[:3])
        more = f"; and so in {len(bad) - 3:,} more rows" * (len(bad) > 3)
        hint = " If an action cannot be taken, say so under `available`." * (not sums[bad].all())
        raise InputError(f"the chances of the next state must sum to 1, but {listed}{more}.{hint}")
    first_move = row_starts(np.bincount(row))
    layout = slot, views, first_choice, action, first_row, choice, first_move
    return DecisionProblem(states, actions, start, terminal, *layout, next_state, chance / sums[row], reward)


def names_of(given: Any, what: str) -> Names:
    """From a list of names, or from how many there are."""
    if isinstance(given, int | np.integer) and not isinstance(given, bool) and given > 0:
        require_memory(200 * min(int(given), 10**18), f"so many {what}")
        return tuple(map(str, range(given)))
    listed = given.tolist() if isinstance(given, np.ndarray) else given
    if not (
        isinstance(listed, list | tuple | range) and listed and not any(isinstance(n, list | dict) for n in listed)
    ):
        raise InputError(f"give the {what} as a list of names, or as a count of at least 1")
    names = tuple(map(str, listed))
    if len(set(names)) < len(names):
        distinct, counts = np.unique(names, return_counts=True)
        raise InputError(f"two of the {what} are called {str(distinct[counts.argmax()])!r}")
    return names


def actions_of(given: Any) -> tuple[Names, ...]:
    """From a count or a list of names for each agent. One agent's may stand alone."""
    several = isinstance(given, list | tuple) and given and not any(isinstance(own, str) for own in given)
    return tuple(names_of(own, "actions") for own in (given if several else [given]))


def require_room(states: int, actions: tuple[Names, ...]) -> None:
    if len(actions) > MOST_AGENTS:
        raise InputError(f"there may be {MOST_AGENTS} agents, not {len(actions):,}")
    require_memory(states * sum(100 + 30 * len(names) for names in actions), "so many states and actions")


def _slots(
    states: Names, terminal: np.ndarray, sees: Sequence[Sequence[Any]], offered: list[np.ndarray]
) -> tuple[np.ndarray, Names, list[np.ndarray]]:
    """Each agent's slot in each state, the slots' names, and for each agent what its slots offer."""
    if len(sees) != len(offered) or any(len(seen) != len(states) for seen in sees):
        raise InputError(f"`sees` needs a list for each of the {len(offered)} agents, with an entry for each state")
    views: list[str] = []
    slots, offers = [], []
    for agent, (seen, own) in enumerate(zip(sees, offered, strict=True)):
        numbers: dict[tuple[bool, str], int] = {}  # all can tell that an episode has ended
        keys = ((end, name if end else str(view)) for end, name, view in zip(terminal, states, seen, strict=True))
        view = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        first = np.unique(view, return_index=True)[1]
        for state in np.flatnonzero(~own.any(axis=1))[:1]:
            raise InputError(f"agent {agent + 1} has no action in state {states[state]!r}. Is that state `terminal`?")
        for state in np.flatnonzero((own != own[first[view]]).any(axis=1))[:1]:
            raise InputError(
                f"agent {agent + 1} cannot tell {states[first[view[state]]]!r} from {states[state]!r}, "
                "so it must have the same actions available in both"
            )
        slots.append(len(views) + view)
        views += [name for _, name in numbers]
        offers.append(own[first])
    return np.array(slots), tuple(views), offers


def _rows(slot: np.ndarray, first_choice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = np.diff(first_choice)[slot]
    rows = counts.prod(axis=0, dtype=float).sum()
    require_memory(rows * (60 + 16 * len(slot)), f"{rows:,.0f} pairs of a state and a joint action")
    first_row = row_starts(counts.prod(axis=0))
    state = np.repeat(np.arange(slot.shape[1]), np.diff(first_row))
    rest, choice = np.arange(len(state)) - first_row[state], np.empty((len(slot), len(state)), np.int64)
    for agent in reversed(range(len(slot))):
        rest, rank = np.divmod(rest, counts[agent, state])
        choice[agent] = first_choice[slot[agent, state]] + rank
    return first_row, choice


def _by_row(
    moves: Moves, first_row: np.ndarray, offered: list[np.ndarray], start: np.ndarray, terminal: np.ndarray
) -> list[np.ndarray]:
    """The row, next state, chance and reward of the moves that can happen, restarts included, sorted by row."""
    kept, joint = (moves.chance != 0) & ~terminal[moves.state], 0
    for own, action in zip(offered, moves.actions.T, strict=True):
        kept &= own[moves.state, action]
        joint = joint * own.sum(axis=1)[moves.state] + own.cumsum(axis=1)[moves.state, action] - 1
    ends, starts = np.flatnonzero(terminal), np.flatnonzero(start)
    require_memory(100 * len(ends) * len(starts), "a move from each terminal state to each start")
    end, again = np.repeat(ends, len(starts)), np.tile(starts, len(ends))
    made = first_row[moves.state] + joint, moves.next_state, moves.chance, moves.reward
    restarts = first_row[end], again, start[again], np.zeros((len(end), moves.reward.shape[1]))
    columns = [np.concatenate([one[kept], other]) for one, other in zip(made, restarts, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]
