"""One read of a dataset."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from etlog import _each
from etlog._session import now
from etlog._stores import Dataset
from etlog.pandas._rowmap import Ints


@dataclass
class Origin:
    """Its records are lines, or with `keys` positions in that frame."""

    dataset: Dataset
    keys: Any = None
    last_lines: dict[int, int] = field(default_factory=dict)
    """Of the records that have several lines, by their first."""
    time: int = field(default_factory=now)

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
    lines: list[int | str] = firsts.tolist()
    if lasts is not firsts:
        for index in np.flatnonzero(lasts > firsts):
            lines[index] = f"{firsts[index]}-{lasts[index]}"
    return lines


def as_ranges(firsts: Ints, lasts: Ints, starts: Ints) -> list[str]:
    """Returns text such as "2,5-9" for each set of sorted lines. `starts` says where the sets begin; none is empty."""
    if not len(firsts):
        return []
    opens = np.ones(len(firsts), bool)
    opens[1:] = firsts[1:] != lasts[:-1] + 1
    opens[starts] = True
    lines = firsts
    if lasts is not firsts:  # a record of several lines gives its last as well, which continues its range
        counts = 1 + (lasts > firsts)
        places = np.cumsum(counts) - counts
        lines, continued = np.repeat(lasts, counts), np.zeros(counts.sum(), bool)
        lines[places], continued[places] = firsts, opens
        opens, starts = continued, places[starts]
    closes = np.roll(opens, -1)
    marks = np.where(closes, np.uint8(ord(",")), np.uint8(ord("-")))
    marks[starts - 1] = ord("\n")
    shown = opens | closes
    return _spelled(lines.astype(np.uint32)[shown], marks[shown]).split("\n")[:-1]


def _spelled(numbers: Any, marks: Any) -> str:
    """Returns the digits of each number, followed by its mark. This is several times as fast as `str`."""
    width = len(str(numbers.max()))
    characters = np.empty((width + 1, len(numbers)), np.uint8)
    characters[width] = marks
    for place in reversed(range(width)):
        rest = numbers // 10
        characters[place] = numbers - rest * 10
        characters[place] += (numbers > 0) * np.uint8(ord("0"))
        numbers = rest
    return str(characters.T.tobytes().replace(b"\0", b"").decode())
