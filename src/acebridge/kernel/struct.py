"""A record of named scalars and arrays that Python and compiled code share.

Compiled code gets one pointer, however many fields there are, and sees each array as a bare
pointer: it can index one, and nothing else. Compared with a tuple of arrays this compiles several
times as fast and costs nothing to pass. Only Python may replace an array.
"""

from typing import Any, ClassVar, Self, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Bytes: TypeAlias = NDArray[np.int8]

_SCALARS = (int, bool, float)
_ARRAYS: dict[Any, Any] = {Ints: np.int64, Floats: np.float64, Bytes: np.int8}


class Struct:
    """Declare fields as annotations: int, bool, float, Ints, Floats or Bytes. All start at zero."""

    _offsets: ClassVar[dict[str, int]]
    _dtypes: ClassVar[dict[str, np.dtype[Any]]]
    _scalars: ClassVar[dict[str, type]]
    address: int

    def __init_subclass__(cls) -> None:
        inherited = get_type_hints(Struct)
        hints = {name: hint for name, hint in get_type_hints(cls).items() if name not in inherited}
        # Two cells a field: an array has an address and a length.
        cls._offsets = {name: 2 * place for place, name in enumerate(hints)}
        cls._scalars = {name: hint for name, hint in hints.items() if hint in _SCALARS}
        cls._dtypes = {
            name: np.dtype(_ARRAYS[hint]) for name, hint in hints.items() if hint in _ARRAYS
        }
        for name, kind in cls._scalars.items():
            setattr(cls, name, _scalar(cls._offsets[name], "_floats" if kind is float else "_ints"))

    def __init__(self, **fields: object) -> None:
        cells = np.zeros(2 * len(self._offsets), np.int64)
        floats = cells.view(np.float64)
        vars(self).update(address=cells.ctypes.data, _ints=cells.data, _floats=floats.data)
        self.update(**fields)

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        own, offset = vars(self), self._offsets[name]
        if name in self._dtypes:
            own[name] = array = np.ascontiguousarray(value, self._dtypes[name]).reshape(-1)
            own["_ints"][offset] = array.ctypes.data
            own["_ints"][offset + 1] = array.size
        elif self._scalars[name] is float:
            own["_floats"][offset] = value
        else:
            own["_ints"][offset] = int(value)

    def copy(self) -> Self:
        """A record with its own scalars and the same arrays."""
        twin = type(self)()
        vars(twin)["_ints"][:] = vars(self)["_ints"]
        vars(twin).update(vars(self) | vars(twin))
        return twin


def _scalar(offset: int, view: str) -> property:
    return property(lambda self: self.__dict__[view][offset])
