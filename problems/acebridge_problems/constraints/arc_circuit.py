"""One cycle, or routes from a depot, given by a literal for each arc."""

from collections.abc import Sequence
from dataclasses import dataclass

from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.constraints.circuit import Circuit, is_one_cycle
from acebridge_problems.constraints.conditional_linear import ConditionalLinear
from acebridge_problems.constraints.exactly_one import ExactlyOne
from acebridge_problems.structure import Structure
from acebridge_problems.terms import Call, Var


@dataclass(frozen=True, slots=True)
class ArcCircuit(Constraint):
    """Arc `i` leads from `tails[i]` to `heads[i]`, and is chosen if `scope[i] == values[i]`.

    The nodes are the numbers that occur in an arc, and arcs may be parallel. One chosen arc leaves
    each node and one enters it; a loop does both, and leaves the node out. The other chosen arcs,
    if there are any, form one cycle.

    With `multiple`, they form any number of cycles, each through node 0. That node alone may have
    any number of chosen arcs, but not a loop.
    """

    values: tuple[int, ...]
    tails: tuple[int, ...]
    heads: tuple[int, ...]
    multiple: bool = False

    @property
    def nodes(self) -> list[int]:
        """The nodes that one chosen arc leaves and one enters, in rising order."""
        nodes = {*self.tails, *self.heads}
        return sorted(nodes - {0} if self.multiple else nodes)

    def arcs_by(self, ends: Sequence[int]) -> dict[int, list[int]]:
        """For each of `nodes` its arcs: outgoing if `ends` is `tails`, incoming if `heads`."""
        arcs: dict[int, list[int]] = {node: [] for node in self.nodes}
        for arc, node in enumerate(ends):
            if node in arcs:
                arcs[node].append(arc)
        return arcs

    def allows(self, values: Sequence[int]) -> bool:
        arcs = zip(self.tails, self.heads, values, self.values, strict=True)
        chosen = [(tail, head) for tail, head, taken, value in arcs if taken == value]
        depot = 0 if self.multiple else None
        for end in (0, 1):
            if sorted(arc[end] for arc in chosen if arc[end] != depot) != self.nodes:
                return False
        moves = {tail: head for tail, head in chosen if tail not in (head, depot)}
        if not self.multiple:
            return is_one_cycle(moves)
        for node in [head for tail, head in chosen if tail == 0]:
            while node != 0:
                node = moves.pop(node)
        return not moves and (0, 0) not in chosen

    def describe(self, structure: Structure) -> None:
        structure.mark("arc", self.scope)
        for arcs in self.arcs_by(self.tails).values():
            structure.choices.append([(self.scope[arc], self.values[arc]) for arc in arcs])

    def decompose(self, d: Builder) -> None:
        d.expect(len(self.scope))
        for ends in (self.tails, self.heads):
            for arcs in self.arcs_by(ends).values():
                scope = tuple(self.scope[arc] for arc in arcs)
                d.add(ExactlyOne(scope, tuple(self.values[arc] for arc in arcs)))
        if self.multiple:
            self._count_steps(d)
        else:
            self._link_successors(d)

    def _link_successors(self, d: Builder) -> None:
        places = {node: place for place, node in enumerate(self.nodes)}
        successors = []
        for arcs in self.arcs_by(self.tails).values():
            successor = d.auxiliary([places[self.heads[arc]] for arc in arcs] or [0])
            successors.append(successor.x)
            for arc in arcs:
                unused = Call("ne", Var(self.scope[arc]), self.values[arc])
                d.post_clause([unused, Call("eq", successor, places[self.heads[arc]])])
        d.add(Circuit(tuple(successors), may_be_empty=True))

    def _count_steps(self, d: Builder) -> None:
        """A node's rank is its distance from node 0 along its route, or 0 if it is left out."""
        nodes = self.nodes
        ranks = {node: d.auxiliary(range(len(nodes) + 1)).x for node in nodes}
        for x, value, tail, head in zip(
            self.scope, self.values, self.tails, self.heads, strict=True
        ):
            if tail == head == 0:
                d.post(Call("ne", Var(x), value))
            elif tail in (0, head):
                d.add(ConditionalLinear((x, ranks[head]), (value,), (1,), "==", int(tail == 0)))
            elif head != 0:
                d.add(ConditionalLinear((x, ranks[head], ranks[tail]), (value,), (1, -1), "==", 1))
