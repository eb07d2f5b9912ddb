"""Domains: a range where the values are consecutive, otherwise a sorted tuple."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from acebridge_problems import limits

Domain: TypeAlias = range | tuple[int, ...]
"""Distinct integers in rising order. A range has step 1."""
Integers: TypeAlias = NDArray[np.int64]


def domain_of(values: Iterable[int]) -> Domain:
    if isinstance(values, range) and values.step == 1:
        domain: Domain = values
    else:
        domain = tuple(sorted(set(values)))
    if not domain:
        return ()
    limits.MAGNITUDE.check(magnitude(domain) + 1, "a value")
    low, high = domain[0], domain[-1]
    return range(low, high + 1) if high - low + 1 == len(domain) else domain


def magnitude(domain: Domain) -> int:
    return max(-domain[0], domain[-1]) if domain else 0


def contains(domain: Domain, value: int) -> bool:
    return bool(between(domain, value, value))


def between(domain: Domain, low: int, high: int) -> Domain:
    return domain[bisect_left(domain, low) : bisect_right(domain, high)] or ()


def as_array(domain: Domain) -> Integers:
    limits.DOMAIN_SIZE.check(len(domain), "a variable that its constraints do not narrow")
    if isinstance(domain, range):
        return np.arange(domain.start, domain.stop)
    return np.array(domain, dtype=np.int64)


def kept(domain: Domain, values: Iterable[int]) -> Domain:
    return domain_of(value for value in values if contains(domain, value))


def middle(domain: Domain) -> float:
    return (domain[0] + domain[-1]) / 2
