"""The user's own function that builds a model of a given size."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Integral
from pathlib import Path
from typing import Any

from acebridge_problems import InputError

_NAMED = re.compile(r"(.+\.py)(?::([^:]*))?(?::([^:]*))?")


@dataclass(frozen=True)
class Builder:
    """A source of problems: the user's function that builds a model, and the sizes to build.

    Args:
        function: `function(size)` returns a model of any installed solver, or a Problem. If it
            has a parameter `seed`, each size gives as many different models as are wanted.
        sizes: Whole numbers above 0, in the function's own unit.
    """

    function: Callable[..., object]
    sizes: Sequence[int]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"a builder must be a function, not {self.function!r:.60}")
        listed = isinstance(self.sizes, list | tuple | range) and len(self.sizes) > 0
        if not (listed and all(isinstance(size, Integral) and size > 0 for size in self.sizes)):
            raise InputError(f"the sizes of {self} must be a list of whole numbers above 0")

    def __str__(self) -> str:
        return getattr(self.function, "__name__", "the builder")

    def models(self, seeds: range) -> Iterator[tuple[str, object]]:
        """Each model, after the call that made it."""
        seeded = "seed" in inspect.signature(self.function).parameters
        for seed in seeds if seeded else seeds[:1]:
            for size in self.sizes:
                call = f"{self}({size}, seed={seed})" if seeded else f"{self}({size})"
                try:
                    model = self.function(size, seed=seed) if seeded else self.function(size)
                except Exception as error:
                    raise InputError(f"{call} raised {error!r}") from error
                yield call, model


def file_named(text: str) -> Path:
    """The file of `FILE.py:FUNCTION`, or any other text as a path."""
    return Path(match[1] if (match := _NAMED.fullmatch(text)) else text)


def named_builder(text: str) -> Builder | str:
    """The Builder of `FILE.py:FUNCTION[:SIZE,...]`, or any other text as it is.

    This runs the file. So it is only for what the user typed, and never for text from a file.
    """
    if not (match := _NAMED.fullmatch(text)):
        return text
    path, name, listed = Path(match[1]), match[2], match[3]
    if not name:
        raise InputError(f"name the function that builds a model, as in {path}:build")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if listed is not None and not re.fullmatch(r"\s*\d{1,9}(\s*,\s*\d{1,9})*\s*", listed):
        raise InputError(f"cannot read the sizes {listed!r}; write {path}:{name}:10,20,40")
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    try:
        module = _run(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{path}: running it raised {error!r}") from error
    if name not in module:
        raise InputError(f"{path} defines no {name}")
    if listed is None and "SIZES" not in module:
        raise InputError(f"give the sizes, as in {text}:10,20,40, or define SIZES in {path}")
    return Builder(module[name], [*map(int, listed.split(","))] if listed else module["SIZES"])


def _run(path: Path) -> dict[str, Any]:
    spec = spec_from_file_location(f"_builder_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)  # dataclasses look it up there
    spec.loader.exec_module(module)
    return vars(module)
