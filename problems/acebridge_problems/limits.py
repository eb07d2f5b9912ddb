"""Every limit on input. Each is checked before the memory or the time is spent."""

from dataclasses import dataclass

from acebridge_problems.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise InputError(f"{subject} is past the limit of {self.most:,} {self.unit}")


FILE_BYTES = Limit(2**28, "bytes after decompression")
XML_ELEMENTS = Limit(5_000_000, "XML elements")
NESTING = Limit(100, "levels of nesting")
BRACKETS = Limit(2_000, "open brackets")
OPERANDS = Limit(2_000_000, "operands")
BITS = Limit(4096, "bits")
LISTED = Limit(20_000_000, "items in all lists")
PARTS = Limit(2_000_000, "parts of decomposed constraints")
VARIABLES = Limit(2_000_000, "variables")
CONSTRAINTS = Limit(10_000_000, "constraints")
DOMAIN_SIZE = Limit(2**20, "values in a domain")
TOTAL_VALUES = Limit(100_000_000, "values in all domains")
TABLE_CELLS = Limit(100_000_000, "cells in all tables")
TABULATED = Limit(2**24, "combinations of values to tabulate")
CALLS = Limit(5_000_000, "combinations of values for a Python predicate")
MAGNITUDE = Limit(2**62, "in absolute value")
SQUARE_ORDER = Limit(150, "rows in a Latin square")

WIDE = 4096
"""A domain with more values than this is narrowed by its constraints before search."""
ATTEMPTS = 1000
"""Problems drawn in search of one that is `sat`, `unsat`, `unique` or `several`."""
DECIDING_SECONDS = 60
"""The work allowed to tell whether one of those is what was asked for."""
FLATTENING_SECONDS = 600
"""The time that the `minizinc` program gets for one model and its data."""
