"""Finds the lines that a file's records are on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from etlog._integers import Ints
from etlog.pandas._text import Block, Text
from etlog.pandas._trail import NotUnderstood


class Record(NamedTuple):
    first: int
    last: int
    fields: Sequence[str] = ()


class Doubt(NamedTuple):
    """What pandas makes of the next record is not known, if that starts a batch of so many rows."""

    batch: int


Found: TypeAlias = Record | Doubt | Ints
"""An array stands for records of one line each."""


class Lines:
    """Gives the lines of a file's records in turn."""

    def __init__(self, records: Iterator[Found]) -> None:
        self._records = records
        self._left: Ints = np.zeros(0, np.int64)

    def take(self, count: int) -> tuple[Ints, dict[int, int]]:
        """Returns the first lines of the next records, and by those the last lines of the records that have several."""
        firsts, lasts, taken = np.empty(count, np.int64), {}, 0
        while taken < count:
            found = self._left if len(self._left) else next(self._records, None)
            if isinstance(found, Record):
                firsts[taken] = found.first
                taken += 1
                if found.last > found.first:
                    lasts[found.first] = found.last
            elif isinstance(found, np.ndarray):
                size = min(len(found), count - taken)
                firsts[taken : taken + size], self._left = found[:size], found[size:]
                taken += size
            elif found is None or taken % found.batch == 0:
                raise NotUnderstood
        return firsts, lasts

    def count_rest(self) -> int:
        sizes = (len(found) if isinstance(found, np.ndarray) else isinstance(found, Record) for found in self._records)
        return len(self._left) + sum(sizes)


def json_records(path: Path, options: Mapping[str, Any]) -> Iterator[Found]:
    def sort(block: Block) -> tuple[Any, Any]:
        return block.may_be_blank() & ~block.is_empty, block.is_empty

    text = Text(path, options)
    for line in text:
        if line.strip():
            yield Record(text.number, text.number)
        yield text.pass_plain(sort)
