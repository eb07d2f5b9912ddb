"""The kernel as a function of machine code, compiled once and then read from a file.

Numba's own cache needs numba, whose import takes longer than all the rest of a small run.
"""

import ctypes
import hashlib
import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import TypeAlias

import numpy as np
from llvmlite import binding

from acebridge.kernel.registry import write_dispatchers
from acebridge.kernel.struct import PLAIN

Entry: TypeAlias = Callable[..., bool]

_SYMBOL = "acebridge_kernel"
_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
"""Read on import: a file that is replaced later must not give its name to this one's code."""


class _Method(ctypes.Structure):
    """CPython's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_METHOD = _Method(_SYMBOL.encode(), None, 1)  # 1 is METH_VARARGS; CPython keeps its address


def load(function: Entry) -> Entry:
    """The compiled form of the kernel's entry, which takes integers."""
    if PLAIN:
        return _interpreted(function)
    name = f"{function.__name__}-{_fingerprint()}.bin"
    paths = [folder / name for folder in _cache_folders()]
    code = next(filter(None, map(_read, paths)), None)
    return _link(code or _compile(function, paths))


def _interpreted(function: Entry) -> Entry:
    write_dispatchers()

    def call(address: int, *arguments: int) -> bool:
        with np.errstate(all="ignore"):
            return bool(function(address, *map(np.int64, arguments)))

    return call


def _fingerprint() -> str:
    """Of all that the machine code depends on."""
    machine = [binding.get_process_triple(), binding.get_host_cpu_name(), binding.llvm_version_info]
    with suppress(RuntimeError):  # not every platform lists them
        machine.append(binding.get_host_cpu_features().flatten())
    settings = repr([machine, sys.implementation.cache_tag, *map(os.getenv, _SETTINGS)])
    return hashlib.sha256(_SOURCE + settings.encode()).hexdigest()[:16]


def _cache_folders() -> list[Path]:
    if chosen := os.getenv("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    users = os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(cache_from_source(__file__)).parent, Path(users, "acebridge")]


def _read(path: Path) -> bytes | None:
    """A file that is damaged, or that another process is still writing, counts as missing."""
    with suppress(OSError):
        content = path.read_bytes()
        if content[:32] == hashlib.sha256(content[32:]).digest():
            return content[32:]
    return None


def _write(path: Path, code: bytes) -> bool:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(code).digest() + code)
        return True
    return False


def _compile(function: Entry, paths: list[Path]) -> bytes:
    from acebridge.kernel.compiler import machine_code

    logging.getLogger("acebridge").warning("Compiling the solver; this happens once.")
    write_dispatchers()
    outcome: Future[bytes] = Future()

    def work() -> None:
        try:
            code = machine_code(function, _SYMBOL)
            any(_write(path, code) for path in paths)
            outcome.set_result(code)
        except Exception as error:
            outcome.set_exception(error)

    # In a thread, because LLVM would keep Ctrl-C waiting for seconds. It cannot be stopped, so an
    # exit or a fork that follows an interrupt waits for it.
    thread = threading.Thread(target=work)
    thread.start()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=thread.join)
    return outcome.result()


def _link(code: bytes) -> Entry:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    engine = binding.create_mcjit_compiler(
        binding.parse_assembly(""), target.create_target_machine(jit=True)
    )
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _METHOD.address = engine.get_function_address(_SYMBOL)
    engine.detach()  # the code lives as long as the process
    new_function = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
    return new_function(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.byref(_METHOD), None, None)
