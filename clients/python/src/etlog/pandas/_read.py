"""Starts the trail of a frame that was read."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from etlog._stores import Dataset
from etlog._summary import logger
from etlog.pandas import _names
from etlog.pandas._call import Call, running
from etlog.pandas._origin import Origin
from etlog.pandas._registry import FRAMES, Entry
from etlog.pandas._rowmap import HALF, Loss, RowMap, Whole
from etlog.pandas._trail import Input, Trail, coarse

if TYPE_CHECKING:
    from etlog._integers import Ints

Fields = list[list[str | int]]
"""For each column or index level, the fields that it may hold."""


class Read:
    """What one call reads, whole or chunk by chunk."""

    def __init__(self, call: Call, store: dict[str, Any], names: Sequence[str]) -> None:
        self.call, self.store = call, store
        self.keys = call.tracker.keys_for(names)
        self.revision: Callable[[], str | None] = lambda: None
        self.loss: Loss | None = None
        self.lines: Callable[[int], tuple[Ints, dict[int, int]] | None] = lambda _: None
        """Returns the lines of the next rows, given how many."""
        self.fields: Callable[[Any], Fields] = lambda labels: [[str(label)] for label in labels]
        self.index_fields: Callable[[Any], Fields] = lambda names: [[] if n is None else [str(n)] for n in names]
        self._shared: tuple[int, Origin] | None = None

    def start(self, frame: Any) -> None:
        """Gives the next chunk its trail."""
        rows = self._rows(frame)
        columns = self.fields([frame.name] if frame.ndim == 1 else frame.columns)
        is_numbered = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
        index: Fields = [[]] if is_numbered else self.index_fields(frame.index.names)
        columns_and_index = [
            tuple(frozenset(Input(rows, f) for f in fields) for fields in part) for part in (columns, index)
        ]
        self.call.registry.set(frame, Trail(len(frame), *columns_and_index))  # type: ignore[arg-type]
        if self.call.outer:  # whatever the callback makes of it is not followed
            everything = self.call.trail_of(frame).everything
            self.call.registry.escape(everything)
            self.call.outer.touched |= coarse(everything, self.call.outer.loss())

    def _rows(self, frame: Any) -> RowMap | Whole:
        tracker, dataset, revision = self.call.tracker, Dataset(self.store), self.revision

        def find_dataset() -> Dataset:  # it outlives the call, so it must not hold on to its frames
            return dataset.at(revision())

        keys = self._key_columns(frame)
        if keys is not None:
            number = tracker.add_origin(Origin(find_dataset, keys))
            return RowMap(frozenset([number]), np.arange(len(frame)) | number << HALF)
        if not self._shared:
            origin = Origin(find_dataset)
            self._shared = tracker.add_origin(origin), origin
        number, origin = self._shared
        try:
            found = self.lines(len(frame))
        except Exception:  # the file is not as pandas found it, or has a dialect of its own
            logger.debug("etlog: cannot find the lines of %s", dataset.address, exc_info=True)
            found, self.loss, self.lines = None, self.call.loss(), lambda _: None
        if found is None:
            return Whole(number, self.loss)
        origin.last_lines |= found[1]
        return RowMap(frozenset([number]), found[0] | number << HALF)

    def _key_columns(self, frame: Any) -> Any:
        if self.keys == [RECORD]:
            return pd.DataFrame({RECORD: np.arange(1, len(frame) + 1)})
        if not self.keys or frame.ndim == 1:
            return None
        labels = {*frame.columns, *frame.index.names}
        keys = _names.as_among(self.keys, labels)
        if not labels >= set(keys):
            return None
        columns = {key: frame[key] if key in frame.columns else frame.index.get_level_values(key) for key in keys}
        return pd.DataFrame({key: values.array for key, values in columns.items()}, copy=True)


RECORD = "record"
"""The key of a JSON document's records, which counts them from 1."""


class _Chunks(Entry):
    def __init__(self, read: Read) -> None:
        super().__init__(Trail(0, ()))
        self.read = read


def next_chunk(call: Call) -> None:
    if isinstance(call.entry, _Chunks):
        call.entry.read.start(call.result)


def deliver(call: Call, read: Read) -> None:
    if isinstance(call.result, FRAMES):
        read.start(call.result)
    elif hasattr(call.result, "read"):
        call.registry.add(call.result, _Chunks(read))
    elif isinstance(call.result, Iterator):
        call.result = _started(call, read, call.result)


def _started(call: Call, read: Read, chunks: Iterator[Any]) -> Iterator[Any]:
    for chunk in chunks:
        outer, running.call = running.call, call
        try:
            read.start(chunk)
        except Exception:
            logger.warning("etlog: lineage is missing after %s", call.loss().line, exc_info=True)
        finally:
            running.call = outer
        yield chunk
