"""The kernel's functions, compiled into one LLVM module that is optimised once.

Left to itself, numba optimises every function again inside each of its callers, which for this
call graph takes over ten minutes.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding
from numba import __version__, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from acebridge.kernel.marks import MARKED


class _Library(JITCodeLibrary):
    inner_functions: set[str] = set()  # noqa: RUF012
    overrides_called: set[str] = set()  # noqa: RUF012

    def _optimize_functions(self, module: Any) -> None:
        self.overrides_called.add("_optimize_functions")
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        self.overrides_called.add("_optimize_final_module")
        for name in self.inner_functions:
            self._final_module.get_function(name).linkage = "internal"
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_interleaving = False  # our loops are short
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)
        for each in self._final_module.functions:
            if each.is_declaration and each.name.startswith(("numba", "NRT_")):
                raise TypeError(f"the kernel runs without numba, so it cannot use {each.name}")


def require_private(present: bool, name: str) -> None:
    """A renamed method would silently not be overridden, and compiling would take many minutes."""
    if not present:
        raise RuntimeError(f"numba {__version__} no longer has or uses {name}; install numba 0.68")


for _name in ("_optimize_functions", "_optimize_final_module", "_get_compiled_object"):
    require_private(hasattr(JITCodeLibrary, _name), _name)
LIBRARY = _Library(cpu_target.target_context.codegen(), "kernel")
for _owner, _name in (
    (LIBRARY, "_final_module"),
    (LIBRARY.codegen, "_tm"),
    (LIBRARY.codegen, "_data_layout"),
):
    require_private(hasattr(_owner, _name), _name)


def declare(function: Any, result: Callable[..., Any]) -> None:
    """Give numba the result type of `function` from its argument types; None declines them."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = [types.unliteral(argument) for argument in arguments]
            kind = None if keywords else result(*arguments)
            return None if kind is None else signature(kind, *arguments)

    infer_global(function, types.Function(Template))


@cache
def build(function: Callable[..., Any], *arguments: Any) -> Any:
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.no_rewrites = True  # they are for whole arrays
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", MARKED[function]
    contexts = cpu_target.typing_context, cpu_target.target_context
    built = compiler.compile_extra(*contexts, function, arguments, None, flags, {}, LIBRARY)
    require_private("_optimize_functions" in LIBRARY.overrides_called, "_optimize_functions")
    LIBRARY.inner_functions.add(built.fndesc.mangled_name)
    return built


def _make_callable(function: Callable[..., Any]) -> None:
    def call(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        described = build(function, *called.args).fndesc
        return context.call_internal(builder, described, called, arguments)

    declare(function, lambda *arguments: build(function, *arguments).signature.return_type)
    lower_builtin(function, types.VarArg(types.Any))(call)


def link_marked() -> None:
    """Let compiled code call each marked function."""
    for function in MARKED:
        _make_callable(function)
