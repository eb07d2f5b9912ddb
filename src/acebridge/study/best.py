"""The best known objectives of a study's instances, from a CSV file or a mapping."""

import csv
import filecmp
import io
import math
import operator
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from acebridge.study.cases import Case
from acebridge_problems import InputError
from acebridge_problems.files import read_bytes, uncompressed_name

BestValues: TypeAlias = str | PathLike[str] | Mapping[str, float]
"""A CSV file with the columns `file` and `best`, or the same as a mapping."""

_NAME_COLUMNS = ("file", "instance", "name", "problem")
_VALUE_COLUMNS = ("best", "best known", "optimum", "objective")
_UNKNOWN = ("", "-", "?", "na", "n/a", "nan", "null", "none")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def best_known(best: BestValues, cases: Sequence[Case]) -> dict[int, float]:
    """By the place of the case, for those that are listed."""
    if isinstance(best, Mapping):
        source, folder, listed = "best", Path(), list(best.items())
        for name, value in listed:
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"the best value of {name} must be a number, not {value!r}")
    else:
        source, folder, listed = os.fspath(best), Path(best).parent, _read(Path(best))
    by_stem: dict[str, list[tuple[Path, float]]] = defaultdict(list)
    for name, value in listed:
        path = Path(str(name).replace("\\", "/"))
        by_stem[_stem(path)].append((folder / path, float(value)))
    found = {}
    for place, case in enumerate(cases):
        own = case.path or Path(case.name)
        values = _nearest(own, by_stem.get(_stem(own), []))
        if len(values) > 1:
            shown = " and ".join(f"{value:.15g}" for value in sorted(values))
            raise InputError(f"{source}: {case.name} is listed with both {shown}")
        if values:
            found[place] = values.pop()
    if not found:
        raise InputError(f"{source} lists none of the instances, such as {cases[0].name}")
    return found


def _stem(path: Path) -> str:
    """`la01.txt.gz` and `la01.pb` are both `la01`. The `.1` of `DSJC125.1` is no suffix."""
    return re.sub(r"\.[A-Za-z][A-Za-z0-9]*$", "", uncompressed_name(path).name).casefold()


def _nearest(own: Path, entries: list[tuple[Path, float]]) -> set[float]:
    """Of the entries with an instance's stem, the values of those whose path is most like its."""

    def likeness(path: Path) -> tuple[int, bool]:
        ours, theirs = (each.absolute().parent.parts[::-1] for each in (own, path))
        shared = takewhile(bool, map(operator.eq, ours, theirs))
        return sum(shared), path.name == own.name

    def is_another_file(path: Path) -> bool:
        comparable = path.name == own.name and os.path.isfile(path) and os.path.isfile(own)
        return comparable and not filecmp.cmp(path, own, shallow=False)

    ranked = [(likeness(path), value) for path, value in entries if not is_another_file(path)]
    return {value for rank, value in ranked if rank == max(ranked)[0]}


def _read(path: Path) -> list[tuple[str, float]]:
    try:
        text = read_bytes(path).decode("utf-8-sig")
        for delimiter in ",;\t":
            if (listed := _table(text, delimiter)) is not None:
                return listed
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it as CSV in UTF-8") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    raise InputError(f"{path}: no line names the columns `file` and `best`")


def _table(text: str, delimiter: str) -> list[tuple[str, float]] | None:
    """The rows below the header, or None if no line is a header with this delimiter."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        header = [" ".join(cell.lower().replace("_", " ").split()) for cell in row]
        names = [name for name in _NAME_COLUMNS if name in header]
        values = [name for name in _VALUE_COLUMNS if name in header]
        if names and values:
            break
    else:
        return None
    if header.count(values[0]) > 1:
        raise InputError(f"two columns are named {values[0]}")
    listed = []
    for row in rows:
        cells = dict(zip(header, map(str.strip, row), strict=False))
        name, value = cells.get(names[0], ""), cells.get(values[0], "")
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(f"line {rows.line_num} has more cells than the header")
        if name and value.lower() not in (*_UNKNOWN, values[0]):
            listed.append((name, _number(value, delimiter, rows.line_num)))
    return listed


def _number(text: str, delimiter: str, line: int) -> float:
    """Where commas do not separate the cells, one may be the decimal mark."""
    if _GROUPED.fullmatch(text) and ("," in text or delimiter != ","):
        raise InputError(
            f"line {line}: {text!r} could have a decimal mark or a thousands separator; "
            "write it without separators, or with a fourth decimal"
        )
    plain = text if delimiter == "," else text.replace(",", ".")
    plain = plain.replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise InputError(f"line {line}: {text[:40]!r} is not a plain number, such as 1234.5")
    return float(plain)
