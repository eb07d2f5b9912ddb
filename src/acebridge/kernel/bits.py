"""Bit operations on 64-bit words. The compiler puts the CPU's own instructions for them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acebridge.kernel.struct import Ints


def as_word(lane: Any) -> int:
    """A narrow unsigned lane as a signed word. Compiled, `int` would keep its type."""
    return int(lane)


def popcount(word: int) -> int:
    return (int(word) % 2**64).bit_count()


def lowest_bit(word: int) -> Any:
    """The word must not be zero."""
    return np.int64((int(word) & -int(word)).bit_length() - 1)


def highest_bit(word: int) -> Any:
    """The word must not be zero."""
    return np.int64((int(word) % 2**64).bit_length() - 1)


def float_bits(number: float) -> Any:
    return np.float64(number).view(np.int64)


def bits_float(word: int) -> Any:
    return np.int64(word).view(np.float64)


def set_bits(words: Ints, start: int, end: int) -> Iterator[Any]:
    """The places of the set bits in `words[start:end]`, which holds at least one word.

    Compiled, it reads each word when the loop reaches it, so the loop must not change later ones.
    """
    return iter(np.unpackbits(words[start:end].view(np.uint8), bitorder="little").nonzero()[0])
