"""The arrays of a model that a search could take, and orders of them by the model's own data."""

import json
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any, Literal, NamedTuple

from acebridge_exporters.minizinc.own.source import Array, Source
from acebridge_problems.formats.flatzinc.program import run_minizinc

_MOST_ARRAYS, _MOST_KEYS = 5, 12


class Searchable(NamedTuple):
    name: str
    variables: str
    """As an array of one dimension."""
    kind: Literal["int", "bool"]
    orders: tuple[str, ...]
    """The same variables in other orders."""


def searchable_arrays(source: Source) -> list[Searchable]:
    """Those that the model's annotation names come first, and those that it defines last."""
    types = _types(source.path)
    named = " ".join(source.annotations).replace("(", " ").replace("[", " ").replace(",", " ")
    arrays = [
        array
        for array in source.arrays
        if array.is_variable and _kind(types, array) in ("int", "bool")
    ]
    arrays.sort(key=lambda array: (array.name not in named.split(), array.is_defined))
    data = [array for array in source.arrays if not array.is_variable]
    found = []
    for array in arrays[:_MOST_ARRAYS]:
        kind: Any = _kind(types, array)
        orders = tuple(dict.fromkeys(_orders(array, data, types)))
        found.append(Searchable(array.name, _flat(array), kind, orders))
    return found


def _types(path: Path) -> dict[str, Any]:
    output = run_minizinc(["--model-types-only", "-G", "std", str(path.absolute())])
    start = output.index("{", output.index('"vars"'))
    types: dict[str, Any] = json.JSONDecoder().raw_decode(output, start)[0]
    return types


def _kind(types: dict[str, Any], array: Array) -> str:
    own = types.get(array.name, {})
    if own.get("optional"):
        return "optional"
    return "set" if own.get("set") else str(own.get("type"))


def _flat(array: Array) -> str:
    return array.name if len(array.index_sets) == 1 else f"array1d({array.name})"


def _orders(array: Array, data: list[Array], types: dict[str, Any]) -> Iterator[str]:
    x = _flat(array)
    yield f"reverse({x})"
    if len(array.index_sets) == 2:
        x2 = array.name
        yield f"[{x2}[i, j] | j in index_set_2of2({x2}), i in index_set_1of2({x2})]"
    keys = [key for each in data for key in _keys(array, each, _kind(types, each))]
    if len(array.index_sets) == 1 and array.index_sets != ("int",):
        alike = [d.name for d in data if d.index_sets == array.index_sets and _is_number(types, d)]
        for p, q in permutations(alike[:3], 2):
            keys.append((f"{p}[i] / max(abs({q}[i]), 1) | i in index_set({p})", True))
    for key, fits in sorted(keys, key=lambda each: not each[1])[:_MOST_KEYS]:
        for listed in (f"[{key}]", f"[-{key}]"):
            given = f"array1d({array.name})"
            ordered = f"sort_by({given}, {listed})"
            if not fits:  # some data file may give the two other lengths
                ordered = f"if length({listed}) = length({x}) then {ordered} else {given} endif"
            yield ordered


def _is_number(types: dict[str, Any], array: Array) -> bool:
    return _kind(types, array) in ("int", "float")


def _keys(array: Array, data: Array, kind: str) -> Iterator[tuple[str, bool]]:
    """The insides of comprehensions with a number for each variable, and whether that is sure."""
    p, own = data.name, array.index_sets
    declared = "int" not in own
    if kind in ("int", "float", "set") and len(data.index_sets) == len(own):
        number = "card(v)" if kind == "set" else "v"
        yield f"{number} | v in {p}", declared and data.index_sets == own
    elif kind in ("int", "float") and len(own) == 1 and len(data.index_sets) == 2:
        rows, columns = f"i in index_set_1of2({p})", f"j in index_set_2of2({p})"
        if declared and data.index_sets[0] == own[0]:
            yield f"sum({columns})({p}[i, j]) | {rows}", True
        if declared and data.index_sets[1] == own[0]:
            yield f"sum({rows})({p}[i, j]) | {columns}", True
