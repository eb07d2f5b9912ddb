"""A binary min-heap of integers. The caller keeps the count."""

from acebridge.kernel.marks import inline
from acebridge.kernel.struct import Ints


@inline
def push(heap: Ints, count: int, key: int) -> None:
    place = count
    while place > 0 and heap[(place - 1) >> 1] > key:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = key


@inline
def pop(heap: Ints, count: int) -> int:
    top, key, place = heap[0], heap[count - 1], 0
    while 2 * place + 2 < count:
        child = 2 * place + 1
        child += heap[child + 1] < heap[child]
        if key <= heap[child]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = key
    return top
