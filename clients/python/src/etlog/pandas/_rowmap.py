"""Which records of the sources each row of a frame came from.

A record's id is its origin's number in the high half, and its line or position in the low one. -1 is no record.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from etlog.pandas._meanwhile import meanwhile

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from etlog._integers import Ints

HALF = 32
LOW = (1 << HALF) - 1


class Whole(NamedTuple):
    """Any record of an origin, for every row."""

    origin: int
    loss: Loss | None = None


class Loss(NamedTuple):
    """Where and why the rows were lost."""

    line: str
    cause: str


class Sets:
    """Sorted sets of ids. They are worked out only when they are needed, since many groupings are never written."""

    def __init__(self, work_out: Callable[[], tuple[Ints, Ints]], size: int = 0) -> None:
        self._work_out: Callable[[], tuple[Ints, Ints]] | None = work_out
        self._size = size  # of what they are worked out from, in bytes

    def start(self) -> None:
        """Begins to work them out, since they will soon be needed."""
        if self._work_out:
            self._work_out, self._size = meanwhile(self._work_out, self._size), 0

    @cached_property
    def arrays(self) -> tuple[Ints, Ints]:
        """The ids of all sets, and where each set starts among them, followed by the end."""
        assert self._work_out
        arrays, self._work_out = self._work_out(), None
        return arrays


class RowMap:
    """`at` holds each row's id, or with `sets` the number of its set. It never changes."""

    def __init__(self, origins: frozenset[int], at: Ints, sets: Sets | None = None) -> None:
        self.origins, self.at, self.sets = origins, at, sets

    def take(self, positions: Ints) -> RowMap:
        """A position of -1 is a row that came from none."""
        at = self.at.take(positions) if len(self.at) else np.full(len(positions), -1)
        if positions.min(initial=0) < 0:
            at[positions < 0] = -1
        return RowMap(self.origins, at, self.sets)

    def group(self, codes: Ints, count: int) -> RowMap:
        """Returns a row for each group. `codes` holds each row's group, or -1."""
        size = 0 if self.sets else codes.nbytes  # sets of sets would share work between threads
        return RowMap(self.origins, np.arange(count), Sets(lambda: self._members(codes, count), size))

    def without_needless_sets(self) -> RowMap:
        """Returns a map of ids if no set has several, as for the table that a group's key was looked up in."""
        if not self.sets:
            return self
        members, starts = self.sets.arrays
        sizes = np.diff(starts)
        if sizes.max(initial=0) > 1:
            return self
        ids = np.full(len(starts), -1)  # the last is for rows without a set
        ids[:-1][sizes > 0] = members
        return RowMap(self.origins, ids[self.at])

    def _members(self, codes: Ints, count: int) -> tuple[Ints, Ints]:
        ids = self.at
        if len(ids) and min(codes.min(), ids.min()) < 0:
            present = (codes >= 0) & (ids >= 0)
            codes, ids = codes[present], ids[present]
        if self.sets:
            sets, own_starts = _sorted_by_group(codes, ids, count)
            members, starts = self.sets.arrays
            sizes = np.diff(starts)[sets]
            offsets = np.repeat(starts[sets] - (np.cumsum(sizes) - sizes), sizes)
            codes = np.repeat(np.repeat(np.arange(count), np.diff(own_starts)), sizes)
            ids = members[offsets + np.arange(len(offsets))]
        if len(self.origins) == 1:
            records, starts = _sorted_by_group(codes, ids, count)
            return np.bitwise_or(records, min(self.origins) << HALF, dtype=np.int64), starts
        distinct, ranks = np.unique(ids, return_inverse=True)
        ranks, starts = _sorted_by_group(codes, ranks, count)
        return distinct[ranks], starts


def _sorted_by_group(codes: Ints, values: Ints, count: int) -> tuple[Any, Ints]:
    """Returns the distinct low halves of each group's values in order, and where each group starts among them."""
    low = values.astype(np.uint32)
    bits = int(low.max(initial=0)).bit_length()
    kind: Any = np.uint32 if (count + 1) << bits <= LOW else np.int64  # the short kind sorts twice as fast
    pairs: Any = codes.astype(kind)
    pairs <<= bits
    pairs |= low
    pairs.sort()
    repeats = pairs[1:] == pairs[:-1]
    if repeats.any():
        pairs = pairs[np.concatenate([[True], ~repeats])]
    starts: Any = np.searchsorted(pairs, np.arange(count + 1, dtype=kind) << bits)
    pairs &= (1 << bits) - 1
    return pairs, starts


def stack(parts: Sequence[tuple[int, RowMap]], size: int) -> RowMap:
    """Returns one map that has each of some at its offset. Either all of those have sets, or none has."""
    at = np.full(size, -1)
    sets = [part.sets.arrays for _, part in parts if part.sets]
    before = 0
    for index, (offset, part) in enumerate(parts):
        at[offset : offset + len(part.at)] = np.where(part.at < 0, -1, part.at + before) if before else part.at
        before += len(sets[index][1]) - 1 if sets else 0
    origins = frozenset().union(*(part.origins for _, part in parts))
    return RowMap(origins, at, Sets(lambda: _joined(sets)) if sets else None)


def _joined(sets: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    sizes = np.concatenate([[0], *(np.diff(starts) for _, starts in sets)])
    return np.concatenate([members for members, _ in sets]), np.cumsum(sizes)


def representatives(maps: Iterable[RowMap]) -> dict[RowMap, RowMap]:
    """Returns for each map the first that equals it, as two do that were filtered alike but apart."""
    found: dict[RowMap, RowMap] = {}
    alike: dict[object, list[RowMap]] = {}
    for rows in maps:
        sample = rows.at[:: len(rows.at) // 64 + 1].tobytes()
        others = alike.setdefault((rows.origins, rows.sets, sample), [])
        found[rows] = next((other for other in others if np.array_equal(other.at, rows.at)), rows)
        if found[rows] is rows:
            others.append(rows)
    return found
