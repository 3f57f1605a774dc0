"""Seeded random streams: NumPy's SFC64, with its state in an array so that rules can step it inline."""

import math
import secrets
from typing import Any

import numpy as np
from numpy import uint64

from abm.engine.lanes import from_bits, square_root
from abm.engine.maths import log, sine
from abm.engine.rules import rule
from abm.errors import InputError

type Stream = np.ndarray

SEED_LIMIT = 2**53  # of those that we draw, so that they survive being stored as floats
_BITS_OF_ONE = uint64(0x3FF << 52)


def as_seed(rng: Any) -> int:
    """The whole number that was given, or one drawn from the operating system or from anything that NumPy can seed."""
    if rng is None:
        return secrets.randbelow(SEED_LIMIT)
    if type(rng) is int and rng >= 0:
        return rng
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"a seed is a whole number of at least 0, not {rng!r}", "rng") from None
    return int(rng if isinstance(rng, int | np.integer) else generator.integers(SEED_LIMIT))


def new_stream(seed: Any) -> Stream:
    """The four words of a stream. An array of seeds gives [word, seed], ready for lanes.

    SplitMix64 spreads the seed over the words, at a tiny part of the cost of a SeedSequence.
    """
    if isinstance(seed, int) and seed >= 2**64:
        seed = np.random.SeedSequence(seed).generate_state(1, uint64)[0]
    z = np.add.outer(np.arange(1, 5, dtype=uint64) * uint64(0x9E3779B97F4A7C15), np.asarray(seed, dtype=uint64))
    z = (z ^ (z >> 30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * uint64(0x94D049BB133111EB)
    return z ^ (z >> 31)


@rule
def words_of(stream: Stream) -> tuple:
    """A loop that does little but draw is quicker with these in variables, and writes them back at its end."""
    return stream[0], stream[1], stream[2], stream[3]


@rule
def after(words: tuple) -> tuple[uint64, tuple]:
    """The next word that is drawn, and the stream's words after that."""
    a, b, c, counter = words
    word = a + b + counter
    turned = (c << uint64(24)) | (c >> uint64(40))
    return word, (b ^ (b >> uint64(11)), c + (c << uint64(3)), turned + word, counter + uint64(1))


@rule
def next_word(stream: Stream) -> uint64:
    word, (stream[0], stream[1], stream[2], stream[3]) = after(words_of(stream))
    return word


@rule
def fraction(word: uint64) -> float:
    """From [0, 1): 52 of its bits behind the point of 1.0, less 1."""
    return from_bits((word >> uint64(12)) | _BITS_OF_ONE) - 1.0


@rule
def uniform(stream: Stream) -> float:
    """A draw from [0, 1)."""
    return fraction(next_word(stream))


@rule
def below(count: int, stream: Stream) -> int:
    """One of 0 to count - 1, all equally likely. Not for lanes."""
    return int(uniform(stream) * count)


@rule
def normal(stream: Stream) -> float:
    """A draw from N(0, 1), by Box and Muller's method. Half a turn gives the sine all its values."""
    return square_root(-2 * log(1 - uniform(stream))) * sine(math.pi * (uniform(stream) - 0.5))
