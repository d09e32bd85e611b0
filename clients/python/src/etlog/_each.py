"""Many rows in one transaction: the member `each`."""

import json
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from etlog._errors import Error
from etlog._values import encode

Column: TypeAlias = Sequence[Any]
"""A list, a range, Naturals or Ranges."""

Side: TypeAlias = Column | Mapping[str, Column] | None
"""The records of one store: its lines, its key columns, or None for the whole dataset."""

MAX_ROWS = 20_000
MAX_STORES = 1_000_000  # over all the rows of a transaction

_PLAIN = frozenset((int, str))
_SHORT_FLOAT = re.compile(r"(?i)(half)?float(16|32)?($|\[)")


class Ranges(list[str]):
    """Texts such as "2,5-9" that this package has spelled, so they need no checks and no escapes."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Ranges(found) if isinstance(index, slice) else found


def side_of(records: Any) -> Side:
    """Reads a list, range, array or series; or a mapping, data frame or table of those."""
    if records is None:
        return None
    if hasattr(type(records), "levels"):  # a MultiIndex of pandas
        records = records.to_frame(index=False)
    names: Any
    if isinstance(records, Mapping):
        names = list(records)
    elif hasattr(records, "column_names"):  # Arrow
        names = records.column_names
    elif hasattr(type(records), "columns"):  # pandas and Polars
        names = list(records.columns)
    else:
        names = getattr(getattr(records, "dtype", None), "names", None)  # NumPy's records
    if names is None:
        return _column_of(records)
    if not names:
        raise Error("a line or key is empty")
    return {name: _column_of(records[name]) for name in names}


def _column_of(values: Any) -> Column:
    if isinstance(values, range | list):
        return values
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise Error("`rows` takes a column of values where `row` takes one")
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind in ("i", "u"):
        from etlog._integers import Naturals  # it needs NumPy, which such a column has loaded

        if (naturals := Naturals.of(values)) is not None:
            return naturals
    if _SHORT_FLOAT.match(str(getattr(values, "dtype", getattr(values, "type", "")))):
        import numpy

        return list(numpy.asarray(values))  # as Python's floats they would gain digits
    if kind == "M":  # NumPy's list would count nanoseconds
        return list(values)
    for method in "to_pylist", "to_list", "tolist":
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def length(sides: Iterable[Side]) -> int:
    lengths = {len(column) for side in sides for column in _columns(side)}
    if len(lengths) != 1:
        raise Error("the columns of `rows` must be of one length" if lengths else "`rows` needs lines or keys")
    return lengths.pop()


def least_size(sides: Iterable[Side]) -> int:
    """Returns a lower bound of the columns' size as JSON, without the cost of spelling them."""
    texts = (column for side in sides for column in _columns(side) if type(column[0]) is str)
    return sum(sum(map(operator.length_hint, column)) for column in texts)


def cut(side: Side, start: int, stop: int) -> Side:
    if isinstance(side, Mapping):
        return {name: column[start:stop] for name, column in side.items()}
    return None if side is None else side[start:stop]


def first(side: Side) -> Any:
    """Returns the first row's record, as `row` takes it."""
    if isinstance(side, Mapping):
        return {name: column[0] for name, column in side.items()}
    if side is not None and side[0] is None:
        raise Error("a line or key is empty")
    return None if side is None else side[0]


def _columns(side: Side) -> Iterable[Column]:
    return side.values() if isinstance(side, Mapping) else [] if side is None else [side]


def keys(column: Column) -> str | None:
    """Returns a column as an array, or None if the service might refuse it for one of its values."""
    if isinstance(column, range) or _PLAIN.issuperset(map(type, column)):
        text = json.dumps(list(column), separators=(",", ":"))
    else:
        text = f"[{','.join(map(encode, column))}]"
    if "\\ud" in text:
        try:
            json.dumps(json.loads(text), ensure_ascii=False).encode()
        except UnicodeError:  # a lone surrogate
            return None
    return text


def lines(column: Column) -> str | None:
    """Returns lines as a range or an array, or None if one of them is none."""
    if isinstance(column, Ranges):
        return '["{}"]'.format('","'.join(column))
    if hasattr(column, "ranges"):
        return _range(column) if column.least() > 0 else None  # type: ignore[attr-defined]
    kinds = {int} if isinstance(column, range) else set(map(type, column))
    if kinds == {int}:
        return _range(column) or keys(column) if min(column) > 0 else None
    return keys(column) if kinds <= _PLAIN and all(column) else None


def key_column(column: Column) -> str | None:
    return _range(column) or keys(column)


def _range(column: Column) -> str | None:
    if hasattr(column, "ranges"):
        return f'"{column.ranges()}"'
    first, last = column[0], column[-1]
    if type(first) is not int or type(last) is not int or first < 0 or last - first + 1 != len(column) or last >> 62:
        return None
    is_range = list(column) == list(range(first, last + 1)) and set(map(type, column)) == {int}
    return f'"{first}-{last}"' if is_range else None


class Transaction:
    """A line of a batch, read back. Only what the log refuses is."""

    def __init__(self, line: str) -> None:
        try:
            value = json.loads(line, parse_float=Decimal)
        except ValueError:
            value = None
        self._value: dict[str, Any] = value if isinstance(value, dict) else {}
        self.ordinal: int | None = self._value.get("ordinal")
        self.rows = _count(self._value.get("each")) or 1

    def halves(self) -> list[str]:
        """Returns two transactions that stand for the same rows as this one, which has several."""
        half = self.rows // 2
        return [self._part(0, half), self._part(half, self.rows)]

    def _part(self, start: int, stop: int) -> str:
        each = _slice(self._value["each"], start, stop)
        ordinal = {} if self.ordinal is None else {"ordinal": self.ordinal + start}
        return encode(self._value | ordinal | {"each": each})


def _values(node: Any) -> Column | None:
    """Returns the values of a node of `each`, unless it only holds other nodes."""
    if isinstance(node, str):
        ends = (part.split("-") for part in node.split(","))
        return [number for pair in ends for number in range(int(pair[0]), int(pair[-1]) + 1)]
    is_column = isinstance(node, list) and not all(isinstance(item, dict) for item in node)
    return node if is_column else None


def _count(node: Any) -> int:
    values = _values(node)
    if values is not None:
        return len(values)
    return max(map(_count, node.values() if isinstance(node, dict) else node or ()), default=0)


def _slice(node: Any, start: int, stop: int) -> Any:
    values = _values(node)
    if values is not None:
        return list(values[start:stop])
    if isinstance(node, dict):
        return {name: _slice(child, start, stop) for name, child in node.items()}
    return [_slice(child, start, stop) for child in node]
