"""The file that a call reads, as it stood before."""

import io
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import pandas as pd

from etlog import _revision
from etlog.pandas import _names, _text
from etlog.pandas._call import Call
from etlog.pandas._read import Read
from etlog.pandas._rowmap import Loss
from etlog.pandas._skiprows import Answers
from etlog.pandas._trail import NotUnderstood

_T = TypeVar("_T")


class _Before:
    """How a file stood before it was read."""

    def __init__(self, call: Call) -> None:
        place = call.subject
        self.address: str | None = None
        self.stamp: _revision.Stamp | None = None
        self.is_from_start = True
        self.revision: Callable[[], str | None] = lambda: None
        self.line_count: Callable[[], int] | None = None
        try:
            place = getattr(place, "_io", place) if isinstance(place, pd.ExcelFile) else place
            self.address = _names.file(place)
            self.stamp = _revision.stamp(self.address) if self.address else None
            self.is_from_start = not (self.address and isinstance(place, io.IOBase)) or place.tell() == 0
        except (OSError, ValueError):
            self.is_from_start = False


def prepare(call: Call) -> None:
    if not call.args:
        call.subject = next((call.kwargs[name] for name in _PATH_ARGUMENTS if name in call.kwargs), None)
    before = call.kept = _Before(call)
    if callable(skiprows := call.kwargs.get("skiprows")):
        call.kwargs["skiprows"] = Answers(skiprows)
    if stamp := before.stamp:
        before.revision = _meanwhile(stamp, stamp.revision)


def prepare_csv(call: Call) -> None:
    prepare(call)
    stamp, options = call.kept.stamp, _text.options_for(call.subject, call.kwargs)
    if stamp and not any(options.get(name) for name in ("nrows", "chunksize", "iterator")):
        call.kept.line_count = _meanwhile(stamp, lambda: _text.count(stamp.path, options))


def _meanwhile(file: _revision.Stamp, work: Callable[[], _T]) -> Callable[[], _T]:
    """Starts work on a large file beside pandas' reading of it, and returns a function that gives the result."""
    if file.size < 1 << 20:
        return work
    results: list[_T] = []

    def attempt() -> None:
        with suppress(Exception):  # it is then done again, where its fault is handled
            results.append(work())

    thread = threading.Thread(target=attempt, name="etlog", daemon=True)
    thread.start()

    def result() -> _T:
        thread.join()
        return results[0] if results else work()

    return result


_PATH_ARGUMENTS = ("filepath_or_buffer", "path", "path_or_buf", "io")


def start_read(call: Call) -> tuple[Read, Path | None]:
    """Returns the read of a file, and its path if it can be read again."""
    before: _Before = call.kept
    if before.address is None:
        if not call.registry.has_escaped:
            call.tracker.warn(call.loss().line, f"`{call.name}` of a buffer has no sources: give it the file's path")
        raise NotUnderstood
    revision = before.revision() if before.stamp and before.stamp.is_current() else None
    store = {"uri": before.address} | ({"revision": revision} if revision else {})
    read = Read(call, store, [before.address, before.address.rpartition("/")[2]])
    path = before.stamp.path if before.stamp and before.is_from_start else None
    if path is None:
        read.loss = Loss(call.loss().line, f"`{call.name}` of what is not a whole local file")
    return read, path
