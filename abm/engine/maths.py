"""Arithmetic for rules that gives the same bits for one run and in lanes."""

import math

import numpy as np

from abm.engine.lanes import bits_of, from_bits, multiply_add, where
from abm.engine.rules import rule

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to a whole k, and leaves k + 1023 in the lowest bits


@rule
def larger(a: float, b: float) -> float:
    return where(a > b, a, b)


@rule
def smaller(a: float, b: float) -> float:
    return where(a < b, a, b)


@rule
def exp(x: float) -> float:
    """e**x to a relative error below 1e-7. It is 0 from -709 down, and stops growing at 709."""
    within = smaller(larger(x, -709.0), 709.0)
    # e**x = 2**k * e**r, where |r| <= ln(2) / 2. This polynomial has the least maximum error there.
    rounded = multiply_add(within, 1 / _LN2, _ROUNDER)
    r = multiply_add(rounded - _ROUNDER, -_LN2, within)
    series = multiply_add(r, 0.008290314985985224, 0.041897929325336626)
    series = multiply_add(r, multiply_add(r, series, 0.16667636190297405), 0.49999149530464165)
    series = multiply_add(r, multiply_add(r, series, 0.9999997071911104), 1.0)
    return series * from_bits(bits_of(rounded) << np.uint64(52))


@rule
def log(x: float) -> float:
    """The natural logarithm of a positive normal number, to about 1e-15."""
    # x = 2**k * m, where m is within a factor of √2 of 1, and log(m) = 2 * atanh((m - 1) / (m + 1)).
    k = from_bits((bits_of(x * math.sqrt(2)) >> np.uint64(52)) | bits_of(2.0**52)) - (2.0**52 + 1023)
    m = x * from_bits(bits_of(_ROUNDER - k) << np.uint64(52))
    z, series = (m - 1) / (m + 1), 0.0
    for power in range(19, 0, -2):
        series = 1 / power + z * z * series
    return k * _LN2 + 2 * z * series


@rule
def sine(x: float) -> float:
    """For x from -π/2 to π/2, to about 1e-15."""
    series = 1.0
    for power in range(20, 0, -2):
        series = 1 - x * x * (1 / (power * (power + 1))) * series
    return x * series
