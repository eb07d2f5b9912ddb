"""The fields of the record, as compiled code reads and writes them."""

from typing import Any

from numba import config, from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from acebridge.kernel.commands import Record
from acebridge.kernel.compiler.words import WORD, instruction
from acebridge.kernel.struct import record_at

_CHECKED = bool(vars(config)["BOUNDSCHECK"])
"""Set NUMBA_BOUNDSCHECK=1 to compile a second, slower kernel that checks every index."""


class _Record(types.Type):
    pass


register_model(_Record)(models.OpaqueModel)
instruction(record_at, _Record("State"), lambda b, address: b.inttoptr(address, cgutils.voidptr_t))


def _field_type(name: str) -> Any:
    if name in Record._scalars:
        return types.float64 if Record._scalars[name] is float else types.int64
    item = from_dtype(Record._dtypes[name])
    return types.Array(item, 1, "C") if _CHECKED else types.CPointer(item)


def _cell(builder: Any, record: Any, offset: int, kind: Any) -> Any:
    cells = builder.bitcast(record, WORD.as_pointer())
    return builder.bitcast(builder.gep(cells, [WORD(offset)]), kind.as_pointer())


def _invariant(load: Any) -> Any:
    load.set_metadata("invariant.load", load.module.add_metadata([]))
    return load


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Record

    def generic_resolve(self, _: Any, name: str) -> Any:
        return _field_type(name) if name in Record._offsets else None


@lower_getattr_generic(_Record)
def _get(context: Any, builder: Any, _: Any, record: Any, name: str) -> Any:
    kind, offset = _field_type(name), Record._offsets[name]
    if name in Record._scalars:
        number = builder.load(_cell(builder, record, offset, context.get_value_type(kind)))
        return _invariant(number) if name in Record._constants else number
    item = context.get_data_type(kind.dtype)
    data = _invariant(builder.load(_cell(builder, record, offset, item.as_pointer())))
    if not _CHECKED:
        return data
    array, width = context.make_array(kind)(context, builder), context.get_abi_sizeof(item)
    length = builder.load(_cell(builder, record, offset + 1, WORD))
    context.populate_array(
        array, data=data, shape=[length], strides=[WORD(width)], itemsize=width, meminfo=None
    )
    return array._getvalue()


@lower_setattr_generic(_Record)
def _put(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    if name in Record._constants:
        raise AttributeError(f"{name} must not change during search")
    value = context.cast(builder, arguments[1], signature.args[1], _field_type(name))
    builder.store(value, _cell(builder, arguments[0], Record._offsets[name], value.type))
