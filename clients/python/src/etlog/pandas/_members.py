"""The members of a map's sets, spelled as the records of stores."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from etlog._each import Ranges
from etlog._integers import Ints
from etlog.pandas._origin import Origin, as_texts
from etlog.pandas._rowmap import HALF, LOW, RowMap

NONE, MIXED = -1, -2
_PER_TEXT = 20_000  # lines, so that a store stays small


class Members:
    """Each record is a key, or a text of many lines."""

    def __init__(self, rows: RowMap, origins: Sequence[Origin]) -> None:
        assert rows.sets
        ids, starts = rows.sets.arrays
        numbers, owners, records = [np.arange(0)], [np.arange(0)], []
        for origin, own, own_starts in _by_origin(ids, starts, rows.origins):
            of_sets, spelled = _spelled(origins[origin], own, own_starts)
            numbers.append(of_sets)
            owners.append(np.full(len(of_sets), origin))
            records += spelled
        sets = np.concatenate(numbers)
        order = np.argsort(sets, kind="stable")
        self._owners, self._records = np.concatenate(owners)[order], np.fromiter(records, object)[order]
        self._starts = np.searchsorted(sets[order], np.arange(len(starts)))
        self._keyed = [origin for origin in rows.origins if origins[origin].keys is not None]

    def origins(self, sets: Ints) -> Ints:
        """Returns the origin of each set that is one text. Any other is NONE or MIXED."""
        counts = np.append(np.diff(self._starts), 0)  # which a set of -1 takes
        owners = np.append(self._owners, NONE)[self._starts]
        return np.select([counts == 0, (counts > 1) | np.isin(owners, self._keyed)], [NONE, MIXED], owners)[sets]

    def texts(self, sets: Ints) -> Ranges:
        return Ranges(self._records[self._starts[sets]].tolist())

    def of(self, number: int) -> Iterator[tuple[int, Any]]:
        """Yields the records of one set with their origins."""
        own = slice(self._starts[number], self._starts[number + 1])
        return zip(self._owners[own].tolist(), self._records[own], strict=True)


def _by_origin(members: Ints, starts: Ints, origins: frozenset[int]) -> Iterator[tuple[int, Ints, Ints]]:
    """Yields each origin with its own records of all sets, and where each set starts among those."""
    if len(origins) == 1:
        yield min(origins), members & LOW, starts
        return
    for positions in alike([members >> HALF], len(members)):
        yield int(members[positions[0]] >> HALF), members[positions] & LOW, np.searchsorted(positions, starts)


def _spelled(origin: Origin, records: Ints, starts: Ints) -> tuple[Ints, list[Any]]:
    """Returns the keys of all sets, or the texts of their lines, and the number of each one's set."""
    sizes = np.diff(starts)
    if origin.keys is not None:
        columns: Any = origin.side(records)
        keys = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        return np.repeat(np.arange(len(sizes)), sizes), keys
    pieces = -(-sizes // _PER_TEXT)
    numbers = np.repeat(np.arange(len(pieces)), pieces)
    cuts = starts[numbers] + (np.arange(len(numbers)) - (np.cumsum(pieces) - pieces)[numbers]) * _PER_TEXT
    return numbers, as_texts(records, origin.lasts(records), cuts)


def alike(columns: Sequence[Ints], size: int) -> list[Ints]:
    """Returns the positions of the rows that are equal in all columns, group by group."""
    codes = np.zeros(size, np.int64)
    for column in columns:
        if size and column.min() != column.max():
            codes = pd.factorize(codes << HALF | column - MIXED)[0].astype(np.int64)
    if not codes.any():
        return [np.arange(size)] if size else []
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
