"""A record of named scalars and arrays that Python and compiled code share.

Compiled code gets one pointer, however many fields there are, and sees each array as a bare
pointer: it can index one, and nothing else. Compared with a tuple of arrays this compiles several
times as fast and costs nothing to pass. Only Python may replace an array.

The record is composed of parts. Each module declares the fields that it needs as a subclass of
the parts that it builds on, and annotates its functions with that class.
"""

import os
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar, get_args
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Bytes: TypeAlias = NDArray[np.int8]
Const: TypeAlias = Annotated[T, "constant"]
"""A scalar that compiled code cannot set, so that LLVM need read it only once."""

PLAIN = os.getenv("ACEBRIDGE_PLAIN", "0") != "0"
"""Run the kernel as ordinary Python, for a debugger."""
PARTS: list[type["Struct"]] = []
"""Each comes after those that it builds on."""

_ARRAYS: dict[Any, Any] = {Ints: np.int64, Floats: np.float64, Bytes: np.int8}
_RECORDS: WeakValueDictionary[int, Any] = WeakValueDictionary()


class Struct:
    """Declare fields as annotations: int, bool, float, Ints, Floats or Bytes. All start at zero.

    A part with a `need` is allocated only for the metrics, functions and propagators that use it.
    """

    need: ClassVar[str | None]
    _offsets: ClassVar[dict[str, int]]
    _dtypes: ClassVar[dict[str, np.dtype[Any]]]
    _scalars: ClassVar[dict[str, type]]
    _constants: ClassVar[set[str]]
    address: int
    source: Any
    """What Python made the record from."""

    def __init_subclass__(cls, need: str | None = None, whole: bool = False) -> None:
        cls.need = need
        if not whole:
            PARTS.append(cls)

    def __init__(self, **fields: object) -> None:
        cells = np.zeros(2 * len(self._offsets), np.int64)
        floats = cells.view(np.float64)
        vars(self).update(address=cells.ctypes.data, _ints=cells.data, _floats=floats.data)
        if PLAIN:  # numpy's numbers overflow and divide by zero as compiled ones do
            vars(self).update(_ints=cells, _floats=floats)
            _RECORDS[self.address] = self
        self.update(**fields)

    def allocate(self) -> None:
        """Make this part's own arrays for a new search."""

    def restart(self) -> None:
        """Update this part's own fields when the search goes back to its root."""

    def update(self, **fields: object) -> None:
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "source":
            vars(self)[name] = value
            return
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


def compose() -> Any:
    """The class of the record that has the fields of every part."""

    class Record(Struct, whole=True):
        pass

    # Machine code is kept between processes, so the layout must not follow the order of imports.
    PARTS.sort(key=lambda part: (len(part.__mro__), part.__module__, part.__name__))
    Record._offsets, Record._dtypes, Record._scalars, Record._constants = {}, {}, {}, set()
    for part in PARTS:
        for name, hint in vars(part).get("__annotations__", {}).items():
            if name in Record._offsets or hasattr(Struct, name):
                raise TypeError(f"{part.__name__} declares {name}, and that name is taken")
            offset = Record._offsets[name] = 2 * len(Record._offsets)  # an address and a length
            if hint in _ARRAYS:
                Record._dtypes[name] = np.dtype(_ARRAYS[hint])
                continue
            if get_args(hint):
                Record._constants.add(name)
            kind = Record._scalars[name] = (get_args(hint) or [hint])[0]
            setattr(Record, name, _scalar(offset, "_floats" if kind is float else "_ints"))
    return Record


def _scalar(offset: int, view: str) -> property:
    return property(lambda self: self.__dict__[view][offset])


def record_at(address: int) -> Any:
    """The record whose `address` this is. The compiler makes it a cast."""
    return _RECORDS[address]
