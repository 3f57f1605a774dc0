"""A Markov game from NumPy arrays or SciPy's sparse matrices."""

import logging
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError
from abm.formats.decision_problem import DecisionProblem, Moves, actions_of, assemble, names_of
from abm.formats.table import Table
from abm.memory import require_memory


def from_arrays(
    transitions: Any,
    rewards: Any = None,
    *,
    first_axis: Literal["state", "action"] | None = None,
    own_rewards: Sequence[Any] | None = None,
    states: Sequence[Any] | None = None,
    actions: Any = None,
    start: Any = 0,
    terminal: Sequence[int] = (),
    sees: Sequence[Sequence[Any]] | None = None,
    available: Any = None,
) -> DecisionProblem:
    """`transitions` is [state, action of agent 1, action of agent 2, ..., next state], or a sparse matrix with all but
    the last axis run together. For several agents, that needs `actions`: a count or a list of names for each.

    `rewards` is what all get, and `own_rewards` a list with a table for each agent. A table is shaped like the
    transitions, or lacks their last axis. `start` is a state's number, or the chance of each state. `sees` is
    [agent][state], and `available` is [agent][state, action]; one agent's may stand alone.

    With `first_axis="action"`, the arrays are pymdptoolbox's: [action, state, next state], or a sparse matrix for each
    action. Its rewards are shaped likewise, or are [state, action] or [state].
    """
    if first_axis not in (None, "state", "action"):
        raise InputError(f'first_axis is "state" or "action", not {first_axis!r}')
    if first_axis == "action" or (first_axis is None and _is_sparse_by_action(transitions)):
        transitions, rewards = _with_states_first(transitions, rewards)
    table: Any = transitions if sparse.issparse(transitions) else _numbers(transitions, "transitions")
    if first_axis is None and table.ndim == 3:
        _check_first_axis(table, named=states is not None and actions is not None)
    count = table.shape[-1] if table.ndim > 1 else 0
    if not count or table.shape[0] % count or not table.shape[0] or (table.ndim > 2 and table.shape[0] != count):
        raise InputError(f"transitions of shape {table.shape} are not [state, action, ..., next state]")
    counts = table.shape[1:-1] or (table.shape[0] // count,)
    names = actions_of(list(counts) if actions is None else actions)
    shape = (count, *map(len, names))
    if table.shape[:-1] not in (shape, (math.prod(shape),)):
        raise InputError(f"transitions of shape {table.shape} do not fit {count} states and {shape[1:]} actions")
    state_names = names_of(count if states is None else states, "states")
    if len(state_names) != count:
        raise InputError(f"{len(state_names)} states are named, but the transitions have {count}")
    for_each = isinstance(own_rewards, list | tuple) and len(own_rewards) == len(names)
    if not (for_each if rewards is None else own_rewards is None):
        raise InputError(f"give either rewards, or own_rewards: a list of one table for each of {len(names)} agents")

    size = table.nnz if sparse.issparse(table) else int(np.count_nonzero(table))
    require_memory(size * (150 + 30 * len(names)), f"{size:,} transitions")
    entries = sparse.coo_array(table.reshape(-1, count), dtype=float)
    row, next_state = entries.row.astype(np.int64), entries.col.astype(np.int64)
    state, *chosen = np.unravel_index(row, shape)
    paid = [_paid(one, shape, row, next_state) for one in ([rewards] if own_rewards is None else own_rewards)]
    moves = Moves(state, np.stack(chosen, axis=1), next_state, entries.data, np.stack(paid, axis=1))
    first = _marked([start], count, "start") * 1.0 if np.isscalar(start) else _numbers(start, "start")
    if first.shape != (count,):
        raise InputError(f"the start must be a state's number, or a chance for each of the {count} states")
    seen = None if sees is None else _for_each_agent(sees, 1)
    offered = None if available is None else [_numbers(own, "available") != 0 for own in _for_each_agent(available, 2)]
    if offered is not None and [own.shape for own in offered] != [(count, own) for own in shape[1:]]:
        raise InputError("`available` needs a table [state, action] for each agent")
    return assemble(state_names, names, moves, first, _marked(terminal, count, "terminal"), seen, offered)


def from_table(moves: pd.DataFrame) -> DecisionProblem:
    """For one agent: a row for each state, action and next state. A state with no rows of its own ends an episode."""
    table = Table.of(moves)
    wanted = ("state",), ("action",), ("next", "nextstate"), ("chance", "probability", "prob", "p"), ("reward",)
    state, action, following, chance, reward = (
        None if (at := table.find(*names)) is None else table.columns[at] for names in wanted
    )
    if not (state and action and following and reward) or "" in [*state, *action, *following]:
        raise InputError("each row needs a state, an action, a next state and a reward, and may have a probability")
    if chance is None and len(table.header) > 4:
        raise InputError("call the column of chances `probability`, or leave out the columns that are not needed")
    places, states = pd.factorize(pd.Series(map(str, state + following)))
    chosen, actions = pd.factorize(pd.Series(map(str, action)))
    origins, targets = places.reshape(2, -1)
    values = table.numbers([chance or [1] * len(table), reward], "number")
    available = np.zeros((len(states), len(actions)), bool)
    available[origins, chosen] = True
    terminal = ~available.any(axis=1)
    listed = Moves(origins, chosen[:, None], targets, values[:, 0], values[:, 1:])
    names = names_of(list(states), "states"), actions_of(list(actions))
    return assemble(*names, listed, np.eye(1, len(states))[0], terminal, None, [available])


def _is_sparse_by_action(given: Any) -> bool:
    is_list = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim == 1)
    return is_list and len(given) > 0 and all(map(sparse.issparse, given))


def _with_states_first(transitions: Any, rewards: Any) -> tuple[Any, Any]:
    def stacked(given: Any, name: str) -> Any:
        matrices = given if _is_sparse_by_action(given) else np.atleast_1d(_numbers(given, name))
        if (
            len({one.shape for one in matrices}) != 1
            or matrices[0].shape != matrices[0].shape[:1] * 2
            or not matrices[0].ndim
        ):
            raise InputError(
                f"with the action first, `{name}` needs a square matrix [state, next state] for each action"
            )
        rows = sparse.vstack([sparse.csr_array(one) for one in matrices], format="csr")
        return rows[np.arange(rows.shape[0]).reshape(len(matrices), -1).T.ravel()]

    table = stacked(transitions, "transitions")
    if rewards is None or sparse.issparse(rewards):
        return table, rewards
    if _is_sparse_by_action(rewards) or (rewards := _numbers(rewards, "rewards")).ndim == 3:
        return table, stacked(rewards, "rewards")
    return table, np.repeat(rewards, len(transitions)) if rewards.shape == table.shape[1:] else rewards


def _check_first_axis(table: np.ndarray, named: bool) -> None:
    """With as many actions as states, pymdptoolbox's arrays look just like ours."""
    first, second, count = table.shape
    cure = 'If they are [action, state, next state], as in pymdptoolbox, give from_arrays first_axis="action"'
    if first != second == count:
        raise InputError(f"transitions of shape {table.shape} are not [state, action, next state]. {cure}.")
    if first == second == count and not np.array_equal(table, table.swapaxes(0, 1)):
        doubt = f'transitions of shape {table.shape} can be read in two ways. {cure}, and otherwise first_axis="state".'
        if not named:
            raise InputError(doubt)
        logging.getLogger("abm").warning(f"The {doubt} They are read with the state first.")


def _paid(given: Any, shape: tuple[int, ...], row: np.ndarray, next_state: np.ndarray) -> np.ndarray:
    table: Any = given if sparse.issparse(given) else _numbers(given, "rewards")
    rows = math.prod(shape)
    if table.shape in (shape, (rows,)):
        return np.ravel(table.toarray() if sparse.issparse(table) else table)[row].astype(float)
    if table.shape in ((*shape, shape[0]), (rows, shape[0])):
        return sparse.csr_array(table.reshape(rows, -1), dtype=float)[row, next_state] if len(row) else np.zeros(0)
    raise InputError(f"rewards of shape {table.shape} are neither {shape} nor shaped like the transitions")


def _numbers(given: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"`{name}` must be numbers in rows of equal length, or one sparse matrix") from None


def _marked(numbers: Any, count: int, name: str) -> np.ndarray:
    listed = numbers if isinstance(numbers, list | tuple | range) else np.atleast_1d(numbers).tolist()
    if not all(isinstance(n, int | np.integer) and not isinstance(n, bool) and 0 <= n < count for n in listed):
        raise InputError(f"`{name}` takes the numbers of states, from 0 to {count - 1}")
    return np.isin(np.arange(count), listed)


def _for_each_agent(given: Any, depth: int) -> list[Any]:
    """Tables with `depth` axes: several, or one alone."""
    try:
        return list(given) if np.ndim(given[0]) == depth else [list(given)]
    except (TypeError, ValueError, LookupError):
        raise InputError("`sees` and `available` need a table for each agent") from None
