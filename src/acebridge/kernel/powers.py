"""Raising a register to a power, in a form that LLVM vectorises. It cannot do that for `pow`."""

from acebridge.kernel.bits import bits_float, float_bits
from acebridge.kernel.marks import compiled, inline
from acebridge.kernel.struct import Floats

_LN2 = 0.6931471805599453
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_ROUNDER = 1.5 * 2.0**52
"""Adding this leaves the nearest integer in the low bits."""


@compiled
def raise_all(r: Floats, out: int, bases: int, exponents: int, count: int) -> None:
    """To 42 bits, so that whole results are exact. It fills whole blocks."""
    for i in range((count + 7) & -8):
        r[out + i] = _log(r[bases + i]) * r[exponents + i]
    for i in range((count + 7) & -8):
        ordinary = (r[bases + i] > 1e-300) & (r[bases + i] < 1e300) & (abs(r[out + i]) < 100)
        power = bits_float((float_bits(_exp(r[out + i])) + (1 << 9)) >> 10 << 10)
        r[out + i] = power if ordinary else -1.0
    for i in range(count):
        if r[out + i] < 0:
            r[out + i] = r[bases + i] ** r[exponents + i]


@inline
def _log(x: float) -> float:
    """With x = m * 2**e and m near 1, log m = 2 atanh((m - 1)/(m + 1)), by its series."""
    e = (float_bits(x) - _ROOT_HALF_BITS) >> 52
    m = bits_float(float_bits(x) - (e << 52))
    t = (m - 1) / (m + 1)
    u = t * t
    v = u * u
    high = 1 / 9 + u * (1 / 11) + v * (1 / 13 + u * (1 / 15) + v * (1 / 17))
    return e * _LN2 + 2 * t * (1 + u * (1 / 3) + v * (1 / 5 + u * (1 / 7) + v * high))


@inline
def _exp(z: float) -> float:
    """With z = k log 2 + t and t near 0, exp z = 2**k exp t, by its series."""
    shifted = z * (1 / _LN2) + _ROUNDER
    t = z - (shifted - _ROUNDER) * _LN2
    u = t * t
    high = 1 / 40320 + t * (1 / 362880) + u * (1 / 3628800 + t * (1 / 39916800))
    middle = 1 / 24 + t * (1 / 120) + u * (1 / 720 + t * (1 / 5040) + u * high)
    series = 1 + t + u * (1 / 2 + t * (1 / 6) + u * middle)
    return bits_float(float_bits(series) + (float_bits(shifted) << 52))
