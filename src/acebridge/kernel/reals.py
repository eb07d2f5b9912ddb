"""Real functions that give inf or nan where `math` would raise. LLVM has its own for each."""

from typing import Any

import numpy as np


def log(number: float) -> Any:
    return np.log(number)


def exp(number: float) -> Any:
    return np.exp(number)


def sqrt(number: float) -> Any:
    return np.sqrt(number)
