"""Records as rows of a table or a data frame."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from acebridge_problems import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{key}_")
        elif isinstance(value, list):
            items = (item if isinstance(item, str) else json.dumps(item) for item in value)
            yield prefix + key, "; ".join(items)
        else:
            yield prefix + key, value


def data_frame(records: Iterable[Mapping[str, Any]]) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("a data frame needs pandas: pip install 'acebridge[reports]'") from None
    return pandas.DataFrame([dict(flat(record)) for record in records])
