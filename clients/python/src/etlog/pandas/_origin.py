"""One read of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from etlog import _each
from etlog._integers import Ints, Naturals, as_ranges
from etlog._session import now
from etlog._stores import Dataset


@dataclass
class Origin:
    """Its records are lines, or with `keys` positions in that frame."""

    find_dataset: Callable[[], Dataset]
    """It may have to wait for the checksum of a file."""
    keys: Any = None
    last_lines: dict[int, int] = field(default_factory=dict)
    """Of the records that have several lines, by their first."""
    time: int = field(default_factory=now)

    @cached_property
    def dataset(self) -> Dataset:
        return self.find_dataset()

    def side(self, records: Ints) -> _each.Side:
        """Returns some records as a column of lines, or as key columns."""
        if self.keys is not None:
            return _each.side_of(self.keys.take(records))
        return as_lines(records, self.lasts(records))

    def lasts(self, lines: Ints) -> Ints:
        if not self.last_lines:
            return lines
        return np.array([self.last_lines.get(line, line) for line in lines.tolist()], np.int64)


def as_lines(firsts: Ints, lasts: Ints) -> _each.Column:
    several = np.flatnonzero(lasts > firsts)
    if not len(several):
        return Naturals(firsts)
    lines: list[int | str] = firsts.tolist()
    for index in several:
        lines[index] = f"{firsts[index]}-{lasts[index]}"
    return lines


def as_texts(firsts: Ints, lasts: Ints, starts: Ints) -> list[str]:
    """Returns text such as "2,5-9" for each set of sorted records. `starts` says where the sets begin."""
    if lasts is firsts:
        return as_ranges(firsts, starts)
    counts = 1 + (lasts > firsts)  # a record of several lines gives its last as well
    places = np.cumsum(counts) - counts
    lines, continues = np.repeat(lasts, counts), np.ones(counts.sum(), bool)
    lines[places], continues[places] = firsts, False
    return as_ranges(lines, places[starts], continues)
