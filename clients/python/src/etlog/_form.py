"""What the transactions of a run share, and how a write completes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from etlog import _aggregate, _each
from etlog._errors import Error
from etlog._stores import Dataset, Record
from etlog._values import encode, members

Field: TypeAlias = str | int | Mapping[str, Any]
"""A name, a position from 1, or for one of several sources {"source": 1, "column": "x"}."""

Inputs: TypeAlias = Field | Sequence[Field]

Columns: TypeAlias = Mapping[str, Inputs] | Iterable[str]
"""The source fields that made each target field, or the names of fields that keep theirs."""

Records: TypeAlias = Record | list["Records"] | tuple["Records", ...]
"""One for each of a run's sources. Of a single source, the records that were combined."""

DELETE = "delete"

_LISTS = (list, tuple)  # but no named tuple, which is a key
_MAX_SIZE = 500_000  # of the part of a transaction that grows with its records, so that a queue takes it
_MAX_STORES = 1_000
_TIME_SIZE = 17
_ENTRY_SIZE = 40  # of an entry of `columns`, without its field


class Rows(NamedTuple):
    """Some of the rows that were given as columns."""

    start: int
    size: int
    parts: list[str]
    error: Exception | None = None
    """Why a row has no parts."""


class Form:
    """Its methods return the members of transactions: all but `script`, `run`, `timestamp` and `ordinal`."""

    def __init__(
        self, sources: Sequence[Dataset], target: Dataset, columns: Columns | None, action: str | None
    ) -> None:
        self.sources, self.target, self.action = sources, target, action
        self._source = sources[0] if len(sources) == 1 else None
        if not isinstance(columns, Mapping):
            names = [columns] if isinstance(columns, str) else [] if columns is None else columns
            columns = {name: name for name in names}
        self.columns = {name: _listed(inputs) for name, inputs in columns.items()}
        self._usual_end = _end(action, self.columns)
        self._before_line = f'"source":{self._source.before_scalar}' if self._source else ""
        self._before_key = f'}},"target":{target.before_key}'
        self.is_export = target.has_lines and not any(source.has_lines for source in sources)
        """The target has lines and the sources have keys."""

    def row(self, source: Records, target: Record) -> list[str]:
        """Returns a plain write."""
        if self._source and type(source) is int and type(target) is dict and target:  # the usual load, with few calls
            return [f"{self._before_line}{source}{self._before_key}{members(target)}}}}}{self._usual_end}"]
        return self.write(source, target)

    def write(
        self,
        source: Records,
        target: Record,
        action: str | None = None,
        value: object = None,
        column: str | int | None = None,
        inputs: Inputs | None = None,
    ) -> list[str]:
        """Returns any write, in parts if it has too many source records for one transaction."""
        more = "" if column is None else self.target.field(target, column)
        if value is not None:
            more += f',"value":{encode(value)}'
        written = self.target.store(target, more)
        columns = self.columns if inputs is None else {str(column): _listed(inputs)}
        parts = []
        for groups in _divide(self._groups(source), columns):
            mapped = columns
            if any(len(group) != 1 for group in groups):
                mapped = {name: _spread(fields, groups) for name, fields in columns.items()}
            end = self._usual_end if mapped is self.columns and not action else _end(action or self.action, mapped)
            stores = ",".join(store for group in groups for store in group)
            parts.append(f'"source":[{stores}],"target":{written}{end}')
        return parts

    def each(self, sources: Sequence[_each.Side], target: _each.Side, times: _each.Column = ()) -> Iterator[Rows]:
        """Yields the writes of columns of records. With `times`, each has a `timestamp` too."""
        sides = [*sources, target]
        count, step = _each.length(sides), min(_each.MAX_ROWS, _each.MAX_STORES // len(sides))
        for start in range(0, count, step):
            yield from self._fitted(sides, times, start, min(start + step, count))

    def _fitted(self, sides: Sequence[_each.Side], times: _each.Column, start: int, stop: int) -> Iterator[Rows]:
        """Halves the rows until they fit, and until one that cannot be logged stands alone."""
        spell = self._single if stop - start == 1 else self._several
        try:
            parts = spell([_each.cut(side, start, stop) for side in sides], times[start:stop])
        except Exception as error:
            if stop - start == 1:
                yield Rows(start, 1, [], error)
                return
            parts = []
        if parts:
            yield Rows(start, stop - start, parts)
        else:
            yield from self._fitted(sides, times, start, (start + stop) // 2)
            yield from self._fitted(sides, times, (start + stop) // 2, stop)

    def _single(self, sides: Sequence[_each.Side], times: _each.Column) -> list[str]:
        *sources, target = map(_each.first, sides)
        parts = self.row(sources[0] if self._source else sources, target)
        return [f'"timestamp":{times[0]},{part}' for part in parts] if times else parts

    def _several(self, sides: Sequence[_each.Side], times: _each.Column) -> list[str]:
        """Returns nothing if the rows cannot be one transaction."""
        if _each.least_size(sides) > _MAX_SIZE:
            return []
        texts = list(map(Dataset.each, [*self.sources, self.target], sides))
        if not all(texts) or sum(map(len, texts)) + len(times) * _TIME_SIZE > _MAX_SIZE:
            return []
        *read, written = texts
        each = f'"source":[{",".join(read)}],"target":{written}'
        if times:
            each += f',"timestamp":{_each.keys(times)}'
        shared, *more = self.write(None, None)
        return [] if more else [f'{shared},"each":{{{each}}}']

    def snapshot(self) -> str:
        """Returns the write that says that the target holds nothing but what was written since it `started`."""
        return f'"action":"snapshot","source":[],"target":{self.target.store(None)}'

    def per_source(self, source: Any) -> Sequence[Any]:
        count = len(self.sources)
        each = [source] * count if source is None or count == 1 else source
        if not isinstance(each, list | tuple) or len(each) != count:
            raise Error(f"the run has {count} sources, so `source` takes a list of {count} records")
        return each

    def _groups(self, source: Records) -> list[list[str]]:
        """Returns the stores of each source."""
        return list(map(_stores, self.sources, self.per_source(source)))


def _stores(dataset: Dataset, records: Any) -> list[str]:
    """Gives each record a store of its own, unless they are many."""
    listed = list(records) if _aggregate.is_series_of_records(records) else _listed(records)
    if len(listed) <= _MAX_STORES:
        stores = list(map(dataset.store, listed))
        if all(len(store) <= _MAX_SIZE for store in stores):
            return stores
    single = _aggregate.flatten(listed, dataset.is_numbered)
    return list(map(dataset.store, _aggregate.pack(single) if dataset.is_numbered else single))


def _divide(groups: list[list[str]], columns: Mapping[str, list[Any]]) -> Iterator[list[list[str]]]:
    """Shares out the stores of each source among as many transactions as they need."""
    is_usual = len(groups) < 10 and all(len(group) == 1 for group in groups)
    if is_usual and sum(len(group[0]) for group in groups) <= _MAX_SIZE:
        yield groups
        return
    entries = [0] * len(groups)  # what `columns` grows by with each store of a source
    for fields in columns.values():
        for field in filter(None, fields):
            entries[_source_of(field, len(groups))] += len(str(field)) + _ENTRY_SIZE
    part: list[list[str]] = [[] for _ in groups]
    size = count = 0
    for source, group in enumerate(groups):
        for store in group:
            cost = len(store) + entries[source]
            if count and (size + cost > _MAX_SIZE or count == _MAX_STORES):
                yield part
                part, size, count = [[] for _ in groups], 0, 0
            part[source].append(store)
            size += cost
            count += 1
    yield part


def _listed(value: Any) -> list[Any]:
    return list(value) if type(value) in _LISTS else [value]


def _end(action: str | None, columns: Mapping[str, list[Any]]) -> str:
    end = f',"action":{encode(action)}' if action else ""
    if columns and action != DELETE:
        end += ',"columns":' + encode({name: [f for f in fields if f is not None] for name, fields in columns.items()})
    return end


def _spread(fields: list[Any], groups: list[list[str]]) -> list[Any]:
    """Repeats each field for every store of its source."""
    spread = []
    for field in filter(None, fields):
        entry = field if isinstance(field, Mapping) else {"column": field}
        source = _source_of(entry, len(groups))
        first = sum(map(len, groups[:source]))
        spread += [{**entry, "source": first + i} for i in range(len(groups[source]))]
    return spread


def _source_of(field: Field, count: int) -> int:
    source = field.get("source") if isinstance(field, Mapping) else None
    if source is None and count == 1:
        return 0
    if not isinstance(source, int) or source not in range(count):
        raise Error(f'`columns` must say which of the {count} sources it means, as in {{"source": 0}}')
    return source
