"""Packs the many records that made one, so that they fit in few transactions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from etlog._values import encode

_PER_STORE = 20_000
_RANGE = re.compile(r'"?\s*(\d+)\s*(?:-\s*(\d+))?\s*"?')


def flatten(records: Any, numbered: bool) -> Iterator[Any]:
    """Yields the single records in lists, arrays and series. Text such as "2,5-9" is a list of numbered ones."""
    if isinstance(records, str) and numbered:
        yield from records.split(",")
    elif (
        (isinstance(records, range) and records.step == 1)
        or isinstance(records, str | bytes)
        or not isinstance(records, Iterable)
        or _is_key(records)
    ):
        yield records
    else:
        for record in records:
            if type(record) is int:
                yield record
            else:
                yield from flatten(record, numbered)


def is_series_of_records(value: Any) -> bool:
    """Tells a pandas column from a row, whose labels are the names of key columns."""
    return hasattr(value, "first_valid_index") and value.ndim == 1 and value.index.inferred_type != "string"


def _is_key(record: Any) -> bool:
    return hasattr(record, "keys") or hasattr(record, "_asdict")


def pack(records: Iterable[Any]) -> list[Any]:
    """Joins the lines among some records into texts such as "2,5-9", and leaves the others as they are."""
    spans, others = [], []
    for record in records:
        if type(record) is int:
            spans.append((record, record))
        elif isinstance(record, range) and record:
            spans.append((record[0], record[-1]))
        elif not _is_key(record) and (found := _RANGE.fullmatch(encode(record))):
            spans.append((int(found[1]), int(found[2] or found[1])))
        else:
            others.append(record)
    return [*texts(_joined(spans)), *others]


def texts(spans: Sequence[object]) -> list[str]:
    """Returns lines and ranges of them as lists that each fit in a store."""
    return [",".join(map(str, spans[start : start + _PER_STORE])) for start in range(0, len(spans), _PER_STORE)]


def _joined(spans: list[tuple[int, int]]) -> list[str]:
    joined: list[list[int]] = []
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1] + 1:
            joined[-1][1] = max(joined[-1][1], last)
        else:
            joined.append([first, last])
    return [f"{first}" if first == last else f"{first}-{last}" for first, last in joined]
