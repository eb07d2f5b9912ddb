"""The function through which Python enters the machine code."""

import gc
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from acebridge.kernel.compiler.functions import LIBRARY, build, link_marked, require_private


@global_compiler_lock
@cache  # for a caller that was interrupted and asks again
def machine_code(function: Callable[..., bool], symbol: str) -> bytes:
    """An object file in which `symbol` is `function` of integers, as a C extension has one."""
    LIBRARY.enable_object_caching()
    link_marked()
    users_setting = vars(config)["DISABLE_JIT"]  # it is meant for the user's own code
    vars(config)["DISABLE_JIT"] = 0
    collecting = gc.isenabled()
    gc.disable()  # numba makes millions of objects, and looking through them takes seconds
    try:
        built = build(function, *[types.int64] * function.__code__.co_argcount)
    finally:
        vars(config)["DISABLE_JIT"] = users_setting
        if collecting:
            gc.enable()
    LIBRARY.add_ir_module(_wrapper(built, symbol))
    LIBRARY.finalize()
    require_private("_optimize_final_module" in LIBRARY.overrides_called, "_optimize_final_module")
    return LIBRARY._get_compiled_object()


def _wrapper(built: Any, symbol: str) -> Any:
    """It releases the GIL while the kernel runs."""
    context, module = cpu_target.target_context, LIBRARY.create_ir_module(symbol)
    kind = ir.FunctionType(cgutils.voidptr_t, [cgutils.voidptr_t] * 2)
    builder = ir.IRBuilder(ir.Function(module, kind, symbol).append_basic_block())
    python, signature = context.get_python_api(builder), built.signature
    places = [cgutils.alloca_once(builder, ir.IntType(64)) for _ in signature.args]
    pattern = context.insert_const_string(module, "L" * len(places))
    parsed = python.parse_tuple(builder.function.args[1], pattern, *places)
    with builder.if_then(cgutils.is_null(builder, parsed), likely=False):
        builder.ret(python.get_null_object())
    thread = python.save_thread()
    status, result = context.call_conv.call_function(
        builder,
        context.declare_function(module, built.fndesc),
        signature.return_type,
        signature.args,
        [builder.load(place) for place in places],
    )
    python.restore_thread(thread)
    with builder.if_then(status.is_error, likely=False):
        python.err_set_string("PyExc_IndexError", "a check in the kernel failed")
        builder.ret(python.get_null_object())
    builder.ret(python.bool_from_bool(result))
    return module
