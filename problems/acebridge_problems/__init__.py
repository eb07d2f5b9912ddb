"""Constraint problems: the model, seeded generators and file formats."""

from acebridge_problems.classes import FAMILIES, CountSolutions, ProblemClass, is_class, parse_class
from acebridge_problems.constraints import (
    ANY,
    AllDifferent,
    ArcCircuit,
    Automaton,
    Builder,
    Cardinality,
    Circuit,
    Clause,
    ConditionalLinear,
    Constraint,
    Cumulative,
    Division,
    Element,
    ExactlyOne,
    Inverse,
    Lex,
    Linear,
    Maximum,
    Minimum,
    Modulo,
    NoOverlap,
    NoOverlap2D,
    Opaque,
    Product,
    Table,
)
from acebridge_problems.copies import fingerprint, shuffled
from acebridge_problems.domains import Domain
from acebridge_problems.errors import InputError
from acebridge_problems.files import (
    FileKind,
    check_writable,
    make_folder,
    write_atomically,
    write_errors,
)
from acebridge_problems.formats import instance_files, read_problem, write_xcsp3
from acebridge_problems.formats.flatzinc.model import FlatModel, MiniZincModel
from acebridge_problems.formats.flatzinc.program import read_minizinc
from acebridge_problems.lowering import lower
from acebridge_problems.model import Array, Objective, Origin
from acebridge_problems.narrowing import narrowed
from acebridge_problems.problem import Problem

__all__ = [
    "ANY",
    "FAMILIES",
    "AllDifferent",
    "ArcCircuit",
    "Array",
    "Automaton",
    "Builder",
    "Cardinality",
    "Circuit",
    "Clause",
    "ConditionalLinear",
    "Constraint",
    "CountSolutions",
    "Cumulative",
    "Division",
    "Domain",
    "Element",
    "ExactlyOne",
    "FileKind",
    "FlatModel",
    "InputError",
    "Inverse",
    "Lex",
    "Linear",
    "Maximum",
    "MiniZincModel",
    "Minimum",
    "Modulo",
    "NoOverlap",
    "NoOverlap2D",
    "Objective",
    "Opaque",
    "Origin",
    "Problem",
    "ProblemClass",
    "Product",
    "Table",
    "check_writable",
    "fingerprint",
    "instance_files",
    "is_class",
    "lower",
    "make_folder",
    "narrowed",
    "parse_class",
    "read_minizinc",
    "read_problem",
    "shuffled",
    "write_atomically",
    "write_errors",
    "write_xcsp3",
]
