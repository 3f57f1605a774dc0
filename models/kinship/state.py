"""What the kinship population's rules act on."""

from typing import Any, NamedTuple

import numpy as np

from abm.engine.log import Log
from abm.engine.streams import Stream
from abm.kit.population import Population

type Record = Any  # one row of `individuals`. Rules read and write its fields as attributes.

NOBODY = 0  # the id of a founder's parents
GENES = ("altruist", "tax_rate", "allowance", "poll_amount", "hunt_stake", "mating_stake")  # and the features

INDIVIDUAL = np.dtype(
    [
        ("id", np.int64),
        ("energy", np.float64),
        ("born", np.int64),  # the day; 0 for a founder
        ("mother", np.int64),  # there are no sexes: this is the parent who courted
        ("father", np.int64),
        ("grandparents", np.int64, 4),
        ("features", np.uint64),  # a bit each
        ("tax_rate", np.float64),
        ("allowance", np.float64),
        ("poll_amount", np.float64),
        ("hunt_stake", np.float64),
        ("mating_stake", np.float64),
        ("family", np.int32),  # the founder at the top of its line of mothers
        ("offspring", np.int32),
        ("memories", np.int16),  # how many relatives it remembers
        ("next_memory", np.int16),
        ("altruist", np.int32),  # 1 or 0
    ]
)
RELATIVE = np.dtype([("id", np.int64), ("row", np.uint32)])
LIFE = np.dtype([("individual", INDIVIDUAL, 1), ("died", np.int64)])
GIFT = np.dtype(
    [(name, np.int64) for name in ("day", "giver", "receiver")]
    + [(name, np.float64) for name in ("amount", "perceived_kinship", "true_kinship")]
)


class State(NamedTuple):
    clock: np.ndarray
    stream: Stream
    population: Population
    place: np.ndarray  # [row]: its cell. A well-mixed population lives in one cell.
    individuals: np.ndarray  # [row]
    relatives: np.ndarray  # [row, memory]
    residents: np.ndarray  # rows by cell, as at dawn: cell c has those from first_resident[c] to first_resident[c + 1]
    first_resident: np.ndarray
    strips: np.ndarray  # [cell]: its neighbourhood, in a form that is quick to count; see meeting.py
    crowd: np.ndarray  # [cell]: how many lived in its neighbourhood at dawn
    nearby: np.ndarray  # each cell and the cells around it, from first_nearby[c] to first_nearby[c + 1]
    first_nearby: np.ndarray
    params: Any
    sharing: Any  # a Choice
    kinship: Any
    lives: Log  # of the dead
    gifts: Log
