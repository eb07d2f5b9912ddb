"""What an exported module calls to turn its data into objects. Users commit such modules, so
these names and the forms that they read must keep working."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import acebridge_problems
from acebridge.heuristic import Heuristic
from acebridge_problems import Array, InputError, Objective, Problem
from acebridge_problems.domains import domain_of


def heuristic_from(data: dict[str, Any]) -> Heuristic:
    """`data` is as in a heuristic file, but a group of Advisors may be `{"min: dom": weight}`."""
    return Heuristic.from_document(_with_groups_listed(data))


def _with_groups_listed(data: Any) -> Any:
    if isinstance(data, list):
        return [_with_groups_listed(item) for item in data]
    if not isinstance(data, dict):
        return data
    if data and all(key.startswith(("min: ", "max: ")) for key in data):
        return [
            {"direction": key[:3], "expression": key[5:], "weight": weight}
            for key, weight in data.items()
        ]
    return {key: _with_groups_listed(item) for key, item in data.items()}


def read_data(module: str | PathLike[str], name: str) -> Any:
    """The JSON file `name`, which lies beside the module."""
    path = Path(module).with_name(name)
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{module} needs {name}, as exported, beside it: {error}") from None


def problem_from(data: dict[str, Any]) -> Problem:
    problem = Problem(data["name"], auxiliary=set(data["auxiliary"]), pairwise=data["pairwise"])
    problem.objective = data["objective"] and Objective(**data["objective"])
    for array in data["arrays"]:
        problem.arrays[array["name"]] = Array(tuple(array["shape"]), tuple(array["members"]))
    problem.columns = {column["name"]: dict(column["numbers"]) for column in data["columns"]}
    for variable in data["variables"]:
        problem.names.append(variable["name"])
        values = range(*variable["range"]) if "range" in variable else variable["values"]
        problem.domains.append(domain_of(values))
    relations = [np.array(each["rows"], np.int64).reshape(each["shape"]) for each in data["tables"]]

    def field(value: Any) -> Any:
        if isinstance(value, dict):
            return relations[value["table"]]
        return tuple(map(field, value)) if isinstance(value, list) else value

    for constraint in data["constraints"]:
        [(kind, fields)] = constraint.items()
        if not hasattr(made := getattr(acebridge_problems, kind, None), "allows"):
            raise InputError(f"{problem.name}: unknown kind of constraint {kind!r}")
        problem.constraints.append(made(**{key: field(item) for key, item in fields.items()}))  # type: ignore[misc]
    return problem
