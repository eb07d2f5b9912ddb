"""The decorators that put a function into the kernel. Only the compiler acts on them."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

MARKED: dict[Callable[..., Any], bool] = {}
"""Each function of the kernel, and whether it is copied into its callers."""


def compiled(function: F) -> F:
    """A function for the kernel to call, by position and without recursion.

    It cannot allocate, and division by zero gives inf or nan.
    """
    MARKED[function] = False
    return function


def inline(function: F) -> F:
    """A small `compiled` function that is copied into its callers."""
    MARKED[function] = True
    return function
