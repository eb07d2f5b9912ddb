"""Constraint problems: the model, seeded generators and file formats."""

from acebridge_problems.classes import FAMILIES, CountSolutions, ProblemClass, is_class, parse_class
from acebridge_problems.constraints import (
    ANY,
    AllDifferent,
    Clause,
    Constraint,
    Element,
    Linear,
    Opaque,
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
from acebridge_problems.narrowing import narrowed
from acebridge_problems.problem import Origin, Problem

__all__ = [
    "ANY",
    "FAMILIES",
    "AllDifferent",
    "Clause",
    "Constraint",
    "CountSolutions",
    "Domain",
    "Element",
    "FileKind",
    "InputError",
    "Linear",
    "Opaque",
    "Origin",
    "Problem",
    "ProblemClass",
    "Table",
    "check_writable",
    "fingerprint",
    "instance_files",
    "is_class",
    "make_folder",
    "narrowed",
    "parse_class",
    "read_problem",
    "shuffled",
    "write_atomically",
    "write_errors",
    "write_xcsp3",
]
