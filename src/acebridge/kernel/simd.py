"""Blocks of 512 bits, as lanes of one type. The compiler maps them to the CPU's vectors.

Integer blocks take `| & ~ <<`, float blocks `+ - * /`. A number on the right fills every lane.
Sums run in a fixed order, so every CPU gets the same result.
"""

from typing import Any, TypeAlias

import numpy as np

Block: TypeAlias = Any

BLOCK_BITS = 512
LANES = 8
"""The words or floats in a block."""
_CHOSEN = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little") > 0


def lanes16(words: Any) -> Any:
    """An array of words, seen as narrower lanes."""
    return words.view(np.uint16)


def lanes32(words: Any) -> Any:
    return words.view(np.uint32)


def load(array: Any, index: int) -> Block:
    """The block with this index."""
    return load_from(array, index * (64 // array.itemsize))


def load_from(array: Any, start: int) -> Block:
    """The block that starts at `array[start]`."""
    return array[start : start + 64 // array.itemsize].copy()


def store(array: Any, index: int, block: Block) -> None:
    array[index * len(block) : (index + 1) * len(block)] = block


def filled(like: Block, number: float) -> Block:
    return np.full(len(like), number).astype(like.dtype)


def pick(bits: int, chosen: Block, other: Block) -> Block:
    """Lane i of `chosen` if bit i is set, for lanes of 64 bits."""
    return np.where(_CHOSEN[bits & 255], chosen, other)


def where_equal(block: Block, other: Block) -> Block:
    """All ones in the lanes where it holds."""
    return -(block == other).astype(block.dtype)


def where_greater(block: Block, other: Block) -> Block:
    return -(block > other).astype(block.dtype)


def smaller(block: Block, other: Block) -> Block:
    return np.fmin(block, other)


def larger(block: Block, other: Block) -> Block:
    return np.fmax(block, other)


def sizes(block: Block) -> Block:
    """The number of set bits in each lane."""
    return np.bitwise_count(block.view(f"u{block.itemsize}")).astype(block.dtype)


def floats(block: Block) -> Block:
    return block.astype(float)


def total(block: Block) -> Any:
    """Of lanes of 64 bits."""
    a, b, c, d = block[:4] + block[4:]
    return (a + c) + (b + d)


def greatest(block: Block) -> Any:
    return block.max()


def smallest(block: Block) -> int:
    """Of narrow lanes."""
    return int(block.min())


def below(block: Block, bound: float) -> int:
    """Bit i is set if float i is less, as `pick` takes it."""
    return int(np.packbits(block < bound, bitorder="little")[0])


def any_set(block: Block) -> bool:
    return bool(block.any())
