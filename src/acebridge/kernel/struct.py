"""A record of named scalars and arrays that Python and compiled code share.

Compiled code gets one pointer, however many fields there are, and sees each array as a bare
pointer: it can index one, and nothing else. Compared with a tuple of arrays this compiles several
times as fast and costs nothing to pass. Only Python may replace an array.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, get_type_hints

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from acebridge.kernel.compiler import CHECKED

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Bytes: TypeAlias = NDArray[np.int8]

_SCALARS = {int: types.int64, bool: types.int64, float: types.float64}
_ARRAYS: dict[Any, Any] = {Ints: np.int64, Floats: np.float64, Bytes: np.int8}
_CELL = ir.IntType(64)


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


def _invariant(load: Any) -> Any:
    load.set_metadata("invariant.load", load.module.add_metadata([]))
    return load


S = TypeVar("S", bound=Struct)


def expose(record: type[S], *constant: type[Struct]) -> Callable[[int], S]:
    """Teach numba the fields of `record`. Returns the compiled function from an address to one.

    Compiled code cannot set the scalars of the `constant` bases, so LLVM need read each only once.
    """
    constants = {name for base in constant for name in base._scalars}

    class RecordType(types.Type):
        pass

    record_type = RecordType(record.__name__)
    register_model(RecordType)(models.OpaqueModel)

    def field_type(name: str) -> Any:
        if name in record._scalars:
            return _SCALARS[record._scalars[name]]
        item = from_dtype(record._dtypes[name])
        return types.Array(item, 1, "C") if CHECKED else types.CPointer(item)

    def cell(builder: Any, value: Any, offset: int, kind: Any) -> Any:
        cells = builder.bitcast(value, _CELL.as_pointer())
        return builder.bitcast(builder.gep(cells, [_CELL(offset)]), kind.as_pointer())

    @infer_getattr
    class Fields(AttributeTemplate):
        key = RecordType

        def generic_resolve(self, _: Any, name: str) -> Any:
            return field_type(name) if name in record._offsets else None

    @lower_getattr_generic(RecordType)
    def get(context: Any, builder: Any, _: Any, value: Any, name: str) -> Any:
        kind, offset = field_type(name), record._offsets[name]
        if name in record._scalars:
            number = builder.load(cell(builder, value, offset, context.get_value_type(kind)))
            return _invariant(number) if name in constants else number
        item = context.get_data_type(kind.dtype)
        data = _invariant(builder.load(cell(builder, value, offset, item.as_pointer())))
        if not CHECKED:
            return data
        array, width = context.make_array(kind)(context, builder), context.get_abi_sizeof(item)
        length = builder.load(cell(builder, value, offset + 1, _CELL))
        context.populate_array(
            array, data=data, shape=[length], strides=[_CELL(width)], itemsize=width, meminfo=None
        )
        return array._getvalue()

    @lower_setattr_generic(RecordType)
    def put(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
        if name in constants:
            raise AttributeError(f"{name} must not change during search")
        value = context.cast(builder, args[1], signature.args[1], field_type(name))
        builder.store(value, cell(builder, args[0], record._offsets[name], value.type))

    def at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(record_type))

        return record_type(types.int64), generate

    return intrinsic(at)
