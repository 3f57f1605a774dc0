"""The three sharing functions and the three models of kinship (Kudenko and Kazakov 2002, slides 87 to 90).

A user's own function has the same form. `giver` and `receiver` are records: agents.py lists their fields.
"""

from typing import Any

from numpy import uint64

from abm import rule

type Record = Any  # one individual's values, which rules read and write as attributes

UNKNOWN = 0  # the id of a founder's parents

# Sharing: what the giver would give an identical twin.


@rule
def communism(giver: Record, receiver: Record, params: Any) -> float:
    return (giver.energy - receiver.energy) / 2


@rule
def progressive(giver: Record, receiver: Record, params: Any) -> float:
    return giver.tax_rate * max(giver.energy - giver.allowance, 0.0)


@rule
def poll(giver: Record, receiver: Record, params: Any) -> float:
    return giver.poll_amount


# Kinship: the share of its genes that the giver takes the receiver to have.


@rule
def royalty(giver: Record, receiver: Record, params: Any) -> float:
    """The family tree, two generations each way. Of several ties between an inbred pair, the closest counts."""
    shared_parents = is_parent(giver.mother, receiver) + is_parent(giver.father, receiver)
    half = is_parent(giver.id, receiver) | is_parent(receiver.id, giver) | (shared_parents == 2)
    quarter = _is_grandparent(giver.id, receiver) | _is_grandparent(receiver.id, giver) | (shared_parents == 1)
    return max(0.5 * half, 0.25 * quarter)


@rule
def prediction(giver: Record, receiver: Record, params: Any) -> float:
    """By default, the share of their visible features that are alike. Some are alike by chance, even in strangers."""
    return max(1 - _count_bits(giver.features ^ receiver.features) / params.stranger_difference, 0.0)


@rule
def unknown(giver: Record, receiver: Record, params: Any) -> float:
    return params.assumed_kinship


@rule
def is_parent(someone: int, child: Record) -> bool:
    return (someone != UNKNOWN) & ((someone == child.mother) | (someone == child.father))


@rule
def _is_grandparent(someone: int, child: Record) -> bool:
    elders = child.grandparents
    return (someone == elders[0]) | (someone == elders[1]) | (someone == elders[2]) | (someone == elders[3])


@rule
def _count_bits(word: uint64) -> int:
    count = 0
    while word:
        word &= word - uint64(1)
        count += 1
    return count
