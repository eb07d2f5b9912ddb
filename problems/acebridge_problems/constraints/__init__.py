"""The kinds of constraint, each with its meaning and its decomposition in its own file.

Any subclass of `Constraint` works everywhere. The imports below only give short names.
"""

from acebridge_problems.constraints.all_different import AllDifferent
from acebridge_problems.constraints.arc_circuit import ArcCircuit
from acebridge_problems.constraints.arithmetic import Division, Modulo, Product
from acebridge_problems.constraints.automaton import Automaton
from acebridge_problems.constraints.base import Builder, Constraint
from acebridge_problems.constraints.cardinality import Cardinality
from acebridge_problems.constraints.circuit import Circuit
from acebridge_problems.constraints.clause import Clause
from acebridge_problems.constraints.conditional_linear import ConditionalLinear
from acebridge_problems.constraints.cumulative import Cumulative
from acebridge_problems.constraints.element import Element
from acebridge_problems.constraints.exactly_one import ExactlyOne
from acebridge_problems.constraints.extremum import Maximum, Minimum
from acebridge_problems.constraints.inverse import Inverse
from acebridge_problems.constraints.lex import Lex
from acebridge_problems.constraints.linear import Linear, Relation
from acebridge_problems.constraints.no_overlap import NoOverlap, NoOverlap2D
from acebridge_problems.constraints.opaque import Opaque
from acebridge_problems.constraints.table import ANY, FALSE, Table

__all__ = [
    "ANY",
    "FALSE",
    "AllDifferent",
    "ArcCircuit",
    "Automaton",
    "Builder",
    "Cardinality",
    "Circuit",
    "Clause",
    "ConditionalLinear",
    "Constraint",
    "Cumulative",
    "Division",
    "Element",
    "ExactlyOne",
    "Inverse",
    "Lex",
    "Linear",
    "Maximum",
    "Minimum",
    "Modulo",
    "NoOverlap",
    "NoOverlap2D",
    "Opaque",
    "Product",
    "Relation",
    "Table",
]
