"""From the kernel's Python to machine code. Nothing else imports numba.

This package uses numba's internals, so its version is pinned.
"""

from acebridge.kernel.compiler import blocks, record, words
from acebridge.kernel.compiler.entry import machine_code

__all__ = ["blocks", "machine_code", "record", "words"]
