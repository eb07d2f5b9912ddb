"""Metrics of the domains and the constraint graph."""

from acebridge.kernel.arrays import zeros
from acebridge.kernel.domains import first, integer
from acebridge.kernel.marks import inline
from acebridge.kernel.registry import metric, on_flip
from acebridge.kernel.state import State
from acebridge.kernel.struct import Ints


@inline
def is_live(s: State, link: int) -> bool:
    """Whether the constraint of an unassigned variable has another one unassigned."""
    return s.size[s.link_to[link]] > 1


@inline
def links(s: State, x: int) -> range:
    s.work += 4 + s.constraint_end[x] - s.link_start[x]
    return range(s.link_start[x], s.constraint_end[x])


@inline
def draw(s: State) -> float:
    """A number in [0, 1), from a linear congruential generator with Knuth's MMIX constants."""
    s.random_state = s.random_state * 6364136223846793005 + 1442695040888963407
    return (s.random_state >> 32 & 0xFFFFFFFF) / 4294967296


@metric()
def dom(s: State, x: int) -> float:
    """Values left in the domain."""
    return s.size[x]


@metric()
def deg(s: State, x: int) -> float:
    """Static degree: constraints on the variable."""
    return s.constraint_end[x] - s.link_start[x]


class Degrees(State, need="degrees"):
    live_arcs: Ints

    def allocate(self) -> None:
        self.live_arcs = zeros(self.variable_count)


@on_flip
def _count_arcs(s: Degrees, x: int, change: int) -> None:
    for arc in range(s.link_start[x], s.arc_end[x]):
        s.live_arcs[s.link_to[arc]] += change
    s.work += 12 + s.arc_end[x] - s.link_start[x]


@metric(reach=1, by_liveness=True)
def ddeg(s: Degrees, x: int) -> float:
    """Dynamic (forward) degree: live constraints, those with another unassigned variable."""
    live = s.live_arcs[x]
    for link in range(s.arc_end[x], s.constraint_end[x]):
        live += is_live(s, link)
    return live


@metric()
def index(s: State, x: int) -> float:
    """The variable's place in the problem, from 0."""
    return x


@metric(name="random", ages=True)
def random_variable(s: State, x: int) -> float:
    """A seeded random number between 0 and 1."""
    return draw(s)


@metric()
def value(s: State, x: int, a: int) -> float:
    """The value itself."""
    return integer(s, x, a)


@metric()
def common(s: State, x: int, a: int) -> float:
    """Variables that are assigned this value."""
    count = 0
    for y in range(s.variable_count):
        count += s.size[y] == 1 and integer(s, y, first(s, y)) == integer(s, x, a)
    s.work += 2 * s.variable_count
    return count


@metric(name="random")
def random_value(s: State, x: int, a: int) -> float:
    """A seeded random number between 0 and 1."""
    return draw(s)
