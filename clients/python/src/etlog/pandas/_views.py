"""Before pandas 3, frames share memory, so a change to one in place may show in others."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from etlog.pandas._trail import Inputs, Trail, coarse

if TYPE_CHECKING:
    from etlog.pandas._call import Call


def share(call: Call, before: Trail, after: Trail) -> None:
    """Adds the new inputs of a frame's columns to all columns that are views of them."""
    if not pd.__version__.startswith("2.") or (before.size, len(before.columns)) != (after.size, len(after.columns)):
        return
    changed = call.result
    if not changed.index.equals(call.index):  # its rows have moved, to memory of their own
        return
    added = [
        (i, new - old) for i, (old, new) in enumerate(zip(before.columns, after.columns, strict=True)) if new - old
    ]
    for frame in call.registry.frames() if added else ():
        trail = call.trail_of(frame)
        columns = [inputs | _through(call, frame, i, added) for i, inputs in enumerate(trail.columns)]
        if frame is not changed:
            call.registry.set(frame, trail.with_columns(columns))


def _through(call: Call, frame: Any, column: int, added: list[tuple[int, Inputs]]) -> Inputs:
    memory = _memory(frame, column)
    found = frozenset().union(*(new for i, new in added if _overlap(memory, _memory(call.result, i))))
    return found if not found or frame.index.equals(call.index) else coarse(found, call.loss())


def _memory(frame: Any, column: int) -> Any:
    values = frame._values if frame.ndim == 1 else frame._get_column_array(column)
    return getattr(values, "_ndarray", getattr(values, "_data", values))


def _overlap(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.may_share_memory(a, b))
