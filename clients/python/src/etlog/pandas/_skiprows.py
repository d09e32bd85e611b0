"""The rows that `skiprows` leaves out, counted from 0."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from etlog._integers import Ints
from etlog.pandas._trail import NotUnderstood


class Skipped:
    def __init__(self, flags: bytearray) -> None:
        self._flags = flags

    def __contains__(self, row: int) -> bool:
        return row < len(self._flags) and bool(self._flags[row])

    def settled_from(self, row: int) -> int:
        """Returns for how many rows from one on the answer is known."""
        return sys.maxsize

    def drop(self, lines: Ints, offset: int) -> Ints:
        """Returns those of some rising lines that are not skipped. A line's row is its number less the offset."""
        if not len(lines) or lines[0] - offset >= len(self._flags):
            return lines
        flags = np.frombuffer(self._flags[lines[0] - offset : lines[-1] - offset + 1] + b"\0", bool)
        return lines.compress(~flags.take(lines - lines[0], mode="clip"))


class Answers(Skipped):
    """Stands in for a job's function and notes what it tells pandas. It may draw lots, so it is never asked again."""

    def __init__(self, function: Callable[[int], Any]) -> None:
        super().__init__(bytearray())
        self._function, self._has_wavered = function, False

    def __call__(self, row: int) -> bool:
        answer, flags = bool(self._function(row)), self._flags
        if row > len(flags):  # pandas keeps the rows that it does not ask about
            flags.extend(bytes(row - len(flags)))
        if row == len(flags):
            flags.append(answer)
        elif flags[row] != answer:
            self._has_wavered = True
        return answer

    def __contains__(self, row: int) -> bool:
        return self.settled_from(row) > 0 and super().__contains__(row)

    def settled_from(self, row: int) -> int:
        if self._has_wavered:
            raise NotUnderstood
        return max(len(self._flags) - row, 0)


def skipped(skiprows: Any) -> Skipped:
    if isinstance(skiprows, Answers):
        return skiprows
    if isinstance(skiprows, Iterator):  # pandas has used it up
        raise NotUnderstood
    if not pd.api.types.is_list_like(skiprows):
        return Skipped(bytearray([True]) * int(skiprows or 0))
    rows = np.fromiter(skiprows, np.int64)
    flags = np.zeros(rows.max(initial=-1) + 1, bool)
    flags[rows[rows >= 0]] = True
    return Skipped(bytearray(flags.data))
