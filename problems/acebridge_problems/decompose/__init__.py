"""Expressions and a format's global constraints, turned into the constraints of a Problem.

No file format shows here. A reader builds terms with `call`, hands them to a `Decomposer` or to
the global constraints in this package, and ends with `Decomposer.finish`. Every auxiliary variable
is a function of the user's variables, so solutions keep their number.
"""

from acebridge_problems.decompose.decomposer import Decomposer
from acebridge_problems.terms import Call, Condition, Term, Var, call

__all__ = ["Call", "Condition", "Decomposer", "Term", "Var", "call"]
