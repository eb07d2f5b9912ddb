"""The cost of a choice of one among literals, as a variable of its own.

A sum over Booleans sees no cost until they are set. Where exactly one of a group must hold, the
cheapest that is left is a bound at once, and the dearest can be removed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acebridge.kernel.bounds import exclude, lower, restrict, upper
from acebridge.kernel.domains import write
from acebridge.kernel.registry import Layout, Posting, Trait, encoder, propagator
from acebridge.kernel.state import State
from acebridge_problems import Constraint


@dataclass(frozen=True, slots=True)
class ChoiceCost(Constraint):
    """On `(cost, *booleans)`: the cost is `costs[i]` where `booleans[i] == values[i]`.

    Another constraint must say that exactly one literal holds. The costs are in rising order.
    """

    values: tuple[int, ...]
    costs: tuple[int, ...]

    def allows(self, values: Sequence[int]) -> bool:
        literals = zip(values[1:], self.values, self.costs, strict=True)
        return all(values[0] == cost for taken, value, cost in literals if taken == value)


@propagator(traits=Trait.INCREMENTAL, rank=20)
def propagate_choice_cost(s: State, c: int) -> bool:
    """Its cells are the first and the last literal that may hold, and its data their costs."""
    cost, literals, cell = s.member[s.scope_start[c]], s.scope_start[c] + 1, s.cell_start[c]
    for end in range(2):
        place, step = s.cells[cell + end], 1 - 2 * end
        while s.cells[cell] <= place <= s.cells[cell + 1]:
            x, value = s.member[literals + place], s.member_number[literals + place]
            if lower(s, x) <= value <= upper(s, x):
                if lower(s, cost) <= s.data[s.data_start[c] + place] <= upper(s, cost):
                    break
                if not exclude(s, x, value):
                    return False
            place += step
            s.work += 3
        if not s.cells[cell] <= place <= s.cells[cell + 1]:
            return False
        write(s, cell + end, place)
    cheapest, dearest = s.data_start[c] + s.cells[cell], s.data_start[c] + s.cells[cell + 1]
    return restrict(s, cost, s.data[cheapest], s.data[dearest])


@encoder(ChoiceCost)
def encode(choice: ChoiceCost, layout: Layout) -> Iterator[Posting]:
    numbers, cells = (0, *choice.values), (0, len(choice.values) - 1)
    yield Posting(propagate_choice_cost, choice.scope, 0, numbers, choice.costs, cells)
