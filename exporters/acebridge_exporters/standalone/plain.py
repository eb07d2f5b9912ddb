"""What a module without numba has in place of the kernel's record, loader and powers."""

from collections.abc import Callable
from typing import Any, Self, get_type_hints

import numpy as np
from numpy.typing import NDArray

_ITEMS: dict[Any, Any] = {
    NDArray[np.int64]: np.int64,
    NDArray[np.float64]: np.float64,
    NDArray[np.int8]: np.int8,
}


class Struct:
    """Fields are numpy's numbers, which overflow and divide by zero as compiled ones do."""

    _types: Any

    def __init_subclass__(cls) -> None:
        cls._types = {}
        for name, hint in get_type_hints(cls).items():
            if hint in (int, bool, float):
                cls._types[name] = np.float64 if hint is float else np.int64
                setattr(cls, name, cls._types[name](0))
            elif not name.startswith("_"):
                cls._types[name] = _flat(_ITEMS[hint])

    def __init__(self, **fields: object) -> None:
        self.update(**fields)

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__[name] = self._types[name](value)

    def copy(self) -> Self:
        return type(self)(**vars(self))

    @property
    def address(self) -> Self:
        return self


def _flat(dtype: Any) -> Callable[[Any], Any]:
    return lambda value: np.ascontiguousarray(value, dtype).reshape(-1)


def load(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(s: Struct, command: int, x: int, a: int) -> Any:
        with np.errstate(all="ignore"):
            return function(s, command, x, np.int64(a))

    return call


def raise_all(r: Any, out: int, bases: int, exponents: int, count: int) -> None:
    r[out : out + count] = r[bases : bases + count] ** r[exponents : exponents + count]
