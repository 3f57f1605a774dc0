"""The built-in games, from the two tutorials and from Wei and Luke (JMLR 17, 2016). README.md shows them."""

import numpy as np

from abm import InputError, require_memory
from abm.formats.game_table import GameTable

# A pair pays either amount, with equal chances.
CLIMBING: dict[str, list] = {
    "climbing": [[11, -30, 0], [-30, 7, 6], [0, 0, 5]],
    "climbing-partial": [[11, -30, 0], [-30, (14, 0), 6], [0, 0, 5]],
    "climbing-stochastic": [[(10, 12), (5, -65), (8, -8)], [(5, -65), (14, 0), (12, 0)], [(5, -5), (5, -5), (10, 0)]],
    "climbing-partial-2002": [[11, (0, -60), (0, -60)], [(0, -60), (14, 0), (8, 4)], [(5, -5), (5, -5), (7, 3)]],
    "climbing-stochastic-2002": [
        [(12, 10), (0, -60), (0, -60)],
        [(0, -60), (14, 0), (8, 4)],
        [(5, -5), (5, -5), (7, 3)],
    ],
}
# A pair is what the two players get.
BATTLE = [[(2, 1), (0, 0)], [(0, 0), (1, 2)]]
CONFLICTS = {
    "battle": (BATTLE, ("DVC", "MI")),
    "prisoners": ([[(-1, -1), (-10, 0)], [(0, -10), (-5, -5)]], ("stay silent", "betray")),  # minus the years in jail
    "pennies": ([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]], ("heads", "tails")),
}
FOR_ANY_NUMBER = ("guessing", "formation", "load-balancing")
NAMES = (*CLIMBING, "penalty", *CONFLICTS, "battle-coin", *FOR_ANY_NUMBER)


def built_in(name: str, players: int | None, penalty: float) -> GameTable:
    if name in FOR_ANY_NUMBER:
        return _for_any_number(name, players or (3 if name == "load-balancing" else 2))
    if name in CONFLICTS:
        payoffs, actions = CONFLICTS[name]
        return GameTable.of(payoffs, [actions] * 2)
    if name == "battle-coin":  # a strategy names a film for each side of a coin that both can see
        heads, tails = np.divmod(np.arange(4), 2)
        battle = np.array(BATTLE)
        expected = (battle[np.ix_(heads, heads)] + battle[np.ix_(tails, tails)]) / 2
        return GameTable.of(expected, [("DVC DVC", "DVC MI", "MI DVC", "MI MI")] * 2)
    rows = CLIMBING.get(name, [[10, 0, penalty], [0, 2, 0], [penalty, 0, 10]])
    either = np.array([[np.broadcast_to(cell, 2) for cell in row] for row in rows], dtype=float)
    return GameTable.of(either.mean(axis=2), [("a", "b", "c")] * 2, spread=np.ptp(either, axis=2) / 2)


def _for_any_number(name: str, players: int) -> GameTable:
    actions = players if name == "formation" else 3
    if players > 30:
        raise InputError(f"{name} with {players} players has too many joint actions for any memory", "players")
    require_memory(60 * players * actions**players, f"a table of {actions}**{players} joint actions", "players")
    choices = np.moveaxis(np.indices([actions] * players), 0, -1)
    sharing = (choices[..., None] == choices[..., None, :]).sum(axis=-1)  # how many chose as each player did
    if name == "guessing":
        payoffs = (sharing == players) * (choices + 1.0)
    elif name == "formation":
        payoffs = np.broadcast_to(5.0 * (sharing == 1).all(axis=-1, keepdims=True), choices.shape)
    else:  # machines of speed 1, 2 and 3, each divided among its users
        payoffs = (choices + 1.0) / sharing
    return GameTable.of(payoffs)
