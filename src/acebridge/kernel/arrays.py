"""Small numpy idioms for arrays that are cut into pieces."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from acebridge.kernel.struct import Ints
from acebridge_problems import ANY


def starts(lengths: ArrayLike) -> Ints:
    """Where each piece begins, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def pieces(lengths: Ints) -> tuple[Ints, Ints]:
    """For each item of all the pieces together: its piece, and its place in that piece."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - starts(lengths)[owner]


def union(first: Ints, second: Ints) -> Ints:
    """As `np.union1d`, whose hashing is many times slower than a sort on large arrays."""
    items = np.sort(np.concatenate([first, second]))
    return items.compress(np.diff(items, prepend=items[:1] - 1) != 0)


def groups_of(size: int, count: Any) -> Any:
    """How many groups of `size` it takes to hold `count` items."""
    return -(-count // size)


def pack(flags: NDArray[np.bool_]) -> Ints:
    """The last axis as the bits of at least one word."""
    *shape, count = flags.shape
    packed = np.zeros((*shape, 8 * max(groups_of(64, count), 1)), np.uint8)
    packed[..., : groups_of(8, count)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view("<i8")


def aligned(count: int, dtype: DTypeLike, fill: float | None = 0) -> NDArray[Any]:
    """An array that starts on a cache line, so that no block straddles two."""
    width = np.dtype(dtype).itemsize
    room = np.empty(count + 64 // width, dtype)
    if fill is not None:
        room.fill(fill)
    return room[-room.ctypes.data % 64 // width :][:count]


def empty(count: int) -> Ints:
    """The system commits only the pages that are used, so room for the worst case costs nothing."""
    return np.empty(count, np.int64)


def zeros(count: int) -> Ints:
    return np.zeros(count, np.int64)


def longest(start: Ints) -> int:
    """The length of the longest piece."""
    return int(np.diff(start).max(initial=0))


def grown(array: NDArray[Any], used: int, count: int) -> NDArray[Any]:
    """A longer array that starts with the `used` items of this one."""
    longer = np.empty(count, array.dtype)
    longer[:used] = array[:used]
    return longer


def places_in(universe: Ints, column: Ints) -> Ints:
    """Each value's place; `len(universe)` for `*`, and one more for a value outside."""
    size = len(universe)
    places = np.minimum(np.searchsorted(universe, column), size - 1)
    return np.where(universe[places] == column, places, size + (column != ANY))
