"""The instructions behind `kernel.bits` and `kernel.reals`."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import models, register_model

from acebridge.kernel import bits, reals
from acebridge.kernel.compiler.functions import declare

WORD = ir.IntType(64)


def instruction(function: Callable[..., Any], result: Any, generate: Callable[..., Any]) -> None:
    """Compile calls of `function` to `generate(builder, *arguments)`.

    `result` is the numba type that it returns, or a function of the argument types. An array
    reaches `generate` as a pointer, and an integer as a word.
    """

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(signature.args, arguments, strict=True)
        value = generate(builder, *(_plain(context, builder, *pair) for pair in typed))
        return context.get_dummy_value() if value is None else value

    declare(function, (lambda *_: result) if isinstance(result, types.Type) else result)
    lower_builtin(function, types.VarArg(types.Any))(lower)


def _plain(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    return value


def _highest_bit(builder: Any, word: Any) -> Any:
    return builder.sub(WORD(63), builder.ctlz(word, cgutils.true_bit))


instruction(bits.as_word, types.int64, lambda _, word: word)
instruction(bits.popcount, types.int64, lambda builder, word: builder.ctpop(word))
instruction(bits.lowest_bit, types.int64, lambda b, word: b.cttz(word, cgutils.true_bit))
instruction(bits.highest_bit, types.int64, _highest_bit)
instruction(bits.float_bits, types.int64, lambda builder, number: builder.bitcast(number, WORD))
instruction(bits.bits_float, types.float64, lambda b, word: b.bitcast(word, ir.DoubleType()))


def _real(name: str) -> Callable[..., Any]:
    def generate(builder: Any, number: Any) -> Any:
        real = builder.sitofp(number, ir.DoubleType()) if number.type == WORD else number
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", [real.type]), [real])

    return generate


for _function in (reals.log, reals.exp, reals.sqrt):
    instruction(_function, types.float64, _real(_function.__name__))


class _Cursor(types.SimpleIteratorType):
    """Points at the first word, their number, the current one's index and what is left of it."""


class _Bits(types.SimpleIterableType):
    pass


_CURSOR = _Cursor("bit_cursor", types.int64)
_FIELDS = ir.LiteralStructType([WORD.as_pointer(), WORD, WORD, WORD])
register_model(_Cursor)(models.OpaqueModel)


@register_model(_Bits)
class _BitsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(
            manager, kind, [("first", types.CPointer(types.int64)), ("count", types.int64)]
        )


def _span(builder: Any, words: Any, start: Any, end: Any) -> Any:
    return cgutils.make_anonymous_struct(
        builder, [builder.gep(words, [start]), builder.sub(end, start)]
    )


instruction(bits.set_bits, _Bits("set_bits", _CURSOR), _span)


@lower_builtin("getiter", _Bits)
def _begin(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first, count = cgutils.unpack_tuple(builder, arguments[0], 2)
    fields = cgutils.make_anonymous_struct(builder, [first, count, WORD(0), builder.load(first)])
    return builder.bitcast(cgutils.alloca_once_value(builder, fields), cgutils.voidptr_t)


@lower_builtin("iternext", _Cursor)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    cursor = builder.bitcast(arguments[0], _FIELDS.as_pointer())
    first, count, index, word = (cgutils.gep_inbounds(builder, cursor, 0, i) for i in range(4))
    first, count = builder.load(first), builder.load(count)
    test, advance, load, found, done = (builder.append_basic_block() for _ in range(5))
    result.set_exhausted()
    builder.branch(test)
    with builder.goto_block(test):
        builder.cbranch(cgutils.is_null(builder, builder.load(word)), advance, found)
    with builder.goto_block(advance):
        following = builder.add(builder.load(index), WORD(1))
        builder.store(following, index)
        builder.cbranch(builder.icmp_signed("<", following, count), load, done)
    with builder.goto_block(load):
        builder.store(builder.load(builder.gep(first, [following])), word)
        builder.branch(test)
    with builder.goto_block(found):
        left = builder.load(word)
        builder.store(builder.and_(left, builder.sub(left, WORD(1))), word)
        place = builder.cttz(left, cgutils.true_bit)
        result.yield_(builder.add(builder.shl(builder.load(index), WORD(6)), place))
        result.set_valid()
        builder.branch(done)
    builder.position_at_end(done)
