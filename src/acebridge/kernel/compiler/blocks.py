"""The instructions behind `kernel.simd`. LLVM maps them to whatever vectors the CPU has."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model

from acebridge.kernel import simd
from acebridge.kernel.compiler.functions import declare
from acebridge.kernel.compiler.words import WORD, instruction
from acebridge.kernel.simd import BLOCK_BITS, LANES


class Block(types.Type):
    def __init__(self, lane: Any) -> None:
        self.lane = lane
        super().__init__(f"block({lane})")


@register_model(Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Block) -> None:
        lane = manager.lookup(kind.lane).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, BLOCK_BITS // kind.lane.bitwidth))


def _same(first: Any, *_: Any) -> Any:
    return first


def _shuffle(builder: Any, block: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(block, block, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _fill(builder: Any, like: Any, number: Any) -> Any:
    if isinstance(number.type, ir.VectorType):
        return number
    if number.type != like.type.element:
        number = builder.trunc(number, like.type.element)
    one = builder.insert_element(like.type(None), number, WORD(0))
    return _shuffle(builder, one, [0] * like.type.count)


def _overload(symbol: Any, name: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, *right = arguments
        return getattr(builder, name)(left, *(_fill(builder, left, other) for other in right))

    declare(symbol, lambda left, *_: left if isinstance(left, Block) else None)
    lower_builtin(symbol, Block, types.VarArg(types.Any))(lower)


_overload(operator.or_, "or_")
_overload(operator.and_, "and_")
_overload(operator.invert, "not_")
_overload(operator.lshift, "shl")
_overload(operator.add, "fadd")
_overload(operator.sub, "fsub")
_overload(operator.mul, "fmul")
_overload(operator.truediv, "fdiv")


def _block_at(builder: Any, lanes: Any, index: Any) -> Any:
    lane = lanes.type.pointee
    block = ir.VectorType(lane, BLOCK_BITS // getattr(lane, "width", 64))
    return builder.gep(builder.bitcast(lanes, block.as_pointer()), [index])


def _load(builder: Any, lanes: Any, index: Any) -> Any:
    return builder.load(_block_at(builder, lanes, index), align=1)


def _store(builder: Any, lanes: Any, index: Any, block: Any) -> None:
    builder.store(block, _block_at(builder, lanes, index), align=1)


def _call(builder: Any, name: str, result: Any, block: Any) -> Any:
    name = f"llvm.{name}.v{block.type.count}i{block.type.element.width}"
    kind = ir.FunctionType(result, [block.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [block])


def _compare(builder: Any, relation: str, left: Any, right: Any) -> Any:
    real = isinstance(left.type.element, ir.DoubleType)
    compare = builder.fcmp_ordered if real else builder.icmp_unsigned
    return compare(relation, left, _fill(builder, left, right))


def _where(relation: str) -> Callable[..., Any]:
    return lambda b, x, y: b.sext(_compare(b, relation, x, y), x.type)


def _extreme(relation: str) -> Callable[..., Any]:
    return lambda b, x, y: b.select(_compare(b, relation, x, y), x, _fill(b, x, y))


def _narrowed(width: int) -> Callable[..., Any]:
    return lambda builder, words: builder.bitcast(words, ir.IntType(width).as_pointer())


def _floats(builder: Any, block: Any) -> Any:
    return builder.sitofp(block, ir.VectorType(ir.DoubleType(), LANES))


def _load_from(builder: Any, lanes: Any, start: Any) -> Any:
    return _load(builder, builder.gep(lanes, [start]), WORD(0))


def _pick(builder: Any, bits: Any, chosen: Any, other: Any) -> Any:
    count = chosen.type.count
    mask = builder.bitcast(
        builder.trunc(bits, ir.IntType(count)), ir.VectorType(ir.IntType(1), count)
    )
    return builder.select(mask, chosen, _fill(builder, chosen, other))


def _halved(builder: Any, block: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (count := block.type.count) > 1:
        lanes = list(range(count))
        halves = lanes[: count // 2], lanes[count // 2 :]
        block = combine(*(_shuffle(builder, block, half) for half in halves))
    return builder.extract_element(block, WORD(0))


def _total(builder: Any, block: Any) -> Any:
    real = isinstance(block.type.element, ir.DoubleType)
    return _halved(builder, block, builder.fadd if real else builder.add)


def _greatest(builder: Any, block: Any) -> Any:
    return _halved(builder, block, lambda x, y: builder.select(_compare(builder, ">", x, y), x, y))


def _below(builder: Any, block: Any, bound: Any) -> Any:
    flags = _compare(builder, "<", block, bound)
    return builder.zext(builder.bitcast(flags, ir.IntType(block.type.count)), WORD)


def _smallest(builder: Any, block: Any) -> Any:
    return builder.zext(_call(builder, "vector.reduce.umin", block.type.element, block), WORD)


def _any(builder: Any, block: Any) -> Any:
    flags = _compare(builder, "!=", block, WORD(0))
    return cgutils.is_not_null(builder, builder.bitcast(flags, ir.IntType(block.type.count)))


instruction(simd.lanes16, types.CPointer(types.uint16), _narrowed(16))
instruction(simd.lanes32, types.CPointer(types.uint32), _narrowed(32))
instruction(simd.load, lambda array, _: Block(array.dtype), _load)
instruction(simd.load_from, lambda array, _: Block(array.dtype), _load_from)
instruction(simd.store, types.none, _store)
instruction(simd.filled, _same, _fill)
instruction(simd.pick, lambda _, chosen, other: chosen, _pick)
instruction(simd.where_equal, _same, _where("=="))
instruction(simd.where_greater, _same, _where(">"))
instruction(simd.smaller, _same, _extreme("<"))
instruction(simd.larger, _same, _extreme(">"))
instruction(simd.sizes, _same, lambda builder, block: _call(builder, "ctpop", block.type, block))
instruction(simd.floats, Block(types.float64), _floats)
instruction(simd.total, lambda block: block.lane, _total)
instruction(simd.greatest, lambda block: block.lane, _greatest)
instruction(simd.smallest, types.int64, _smallest)
instruction(simd.below, types.int64, _below)
instruction(simd.any_set, types.boolean, _any)
