"""A game in normal form as plain data, whatever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from abm.errors import InputError

LARGEST = 1e100  # so that sums over a run stay finite


@dataclass(frozen=True)
class GameTable:
    payoffs: np.ndarray  # [action of player 0, action of player 1, ..., player]: the mean
    spread: np.ndarray  # likewise: a coin that all share adds this, or subtracts it
    actions: tuple[tuple[str, ...], ...]  # [player][action]: its name

    @property
    def shape(self) -> tuple[int, ...]:
        return self.payoffs.shape[:-1]

    @classmethod
    def of(cls, payoffs: Any, actions: Sequence[Sequence[Any]] | None = None, spread: Any = None) -> "GameTable":
        """A matrix is what two players both get. Any other array ends with an axis for the players.

        With `actions`, which says how many players there are, the payoff may be common to any number of them.
        """
        table = _array(payoffs, "payoffs")
        players = len(actions) if actions else max(table.ndim - 1, 2)
        common = table.ndim == players
        if table.size == 0 or not (common or table.shape[players:] == (players,)):
            raise InputError(
                f"payoffs of shape {table.shape} are not a table for {players} players, with a payoff each"
            )
        coin = np.zeros_like(table) if spread is None else _array(spread, "spread")
        if coin.shape != table.shape or (coin < 0).any():
            raise InputError("the spread must have the shape of the payoffs, and be 0 or more")
        if common:
            table, coin = (np.repeat(array[..., None], players, axis=-1) for array in (table, coin))
        names: Any = actions or [range(count) for count in table.shape[:-1]]
        if (counts := tuple(map(len, names))) != table.shape[:-1]:
            raise InputError(f"the players have {counts} named actions, but payoffs for {table.shape[:-1]}")
        return cls(table, coin, tuple(tuple(map(str, own)) for own in names))


def _array(given: Any, name: str) -> np.ndarray:
    try:
        array = np.array(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the {name} must be numbers, in rows of equal length") from None
    if not (np.abs(array) <= LARGEST).all():
        raise InputError(f"the {name} must be finite, and within ±{LARGEST:g}")
    return array
