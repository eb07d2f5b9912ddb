"""The heuristic file: JSON that mirrors the dataclasses, with a format version."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from acebridge.heuristic.data import AnyHeuristic, HeuristicData
from acebridge.heuristic.model import require
from acebridge_problems import FileKind, InputError, write_atomically

FORMAT = "acebridge-heuristic"
VERSION = 2
_SINCE_VERSION_2 = ("phases", "decisions", "guided", "dives", "lns")
MAX_BYTES = 16 * 2**20


def _is_heuristic_file(content: bytes) -> bool:
    document = json.loads(content)
    return isinstance(document, dict) and document.get("format") == FORMAT


HEURISTIC_FILE = FileKind("a heuristic file", _is_heuristic_file)


def save(heuristic: HeuristicData, path: str | PathLike[str]) -> None:
    write_atomically(path, json.dumps(to_document(heuristic), indent=2) + "\n", HEURISTIC_FILE)


def load(kind: type[AnyHeuristic], path: str | PathLike[str]) -> AnyHeuristic:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
        require(len(content) <= MAX_BYTES, f"a heuristic file may have at most {MAX_BYTES} bytes")
        heuristic = from_document(kind, json.loads(content))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not a heuristic file, which is JSON: {error}") from None
    return replace(heuristic, name=heuristic.name or Path(path).stem)


def to_document(heuristic: HeuristicData) -> dict[str, Any]:
    """In the oldest format that holds it, so that a study knows a heuristic that it has run."""
    body, plain = _plain(heuristic), HeuristicData()
    if any(getattr(heuristic, name) != getattr(plain, name) for name in _SINCE_VERSION_2):
        return {"format": FORMAT, "version": VERSION, **body}
    older = {name: value for name, value in body.items() if name not in _SINCE_VERSION_2}
    return {"format": FORMAT, "version": 1, **older}


def from_document(kind: type[AnyHeuristic], document: Any) -> AnyHeuristic:
    require(isinstance(document, dict) and document.get("format") == FORMAT, "not a heuristic file")
    version = build(int, document.get("version"), "its format version")
    require(
        1 <= version <= VERSION,
        f"its format version is {version!r}, and this acebridge reads 1 to {VERSION}; upgrade it",
    )
    require("stages" in document, "it has no 'stages'")
    body = {key: value for key, value in document.items() if key not in ("format", "version")}
    return build(kind, body, "heuristic")  # type: ignore[no-any-return]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def build(kind: Any, value: Any, where: str) -> Any:
    """A value of the annotated type `kind` from JSON or TOML data; errors say `where`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (UnionType, Union):  # X | None
        return None if value is None else build(arguments[0], value, where)
    if origin is Literal:
        require(value in arguments, f"{where} must be one of {', '.join(map(str, arguments))}")
        return value
    if origin is tuple:
        require(isinstance(value, list), f"{where} must be a list")
        return tuple(build(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(value))
    if origin is Mapping:
        require(isinstance(value, dict), f"{where} must hold names and values")
        return {key: build(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if is_dataclass(kind):
        return _build_dataclass(kind, value, where)
    whole = kind is int and type(value) is float and value.is_integer()
    wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}[kind]
    fits = type(value) is kind or whole or (kind is float and type(value) is int)
    require(fits, f"{where} must be {wanted}, not {value!r:.60}")
    return kind(value)


def _build_dataclass(kind: Any, value: Any, where: str) -> Any:
    require(isinstance(value, dict), f"{where} must hold names and values")
    hints = get_type_hints(kind)
    for key in value:
        require(key in hints, f"{where} has an unknown key {key!r}; choose from {', '.join(hints)}")
    for each in fields(kind):
        optional = each.default is not MISSING or each.default_factory is not MISSING
        require(optional or each.name in value, f"{where} lacks {each.name!r}")
    return kind(**{key: build(hints[key], item, f"{where}.{key}") for key, item in value.items()})
