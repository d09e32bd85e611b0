"""The file that a call reads, as it stood before."""

import io
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from etlog import _revision
from etlog.pandas import _names, _text
from etlog.pandas._call import Call
from etlog.pandas._meanwhile import WORTH_A_THREAD, meanwhile
from etlog.pandas._read import Read
from etlog.pandas._rowmap import Loss
from etlog.pandas._skiprows import Answers
from etlog.pandas._trail import NotUnderstood

if TYPE_CHECKING:
    from etlog._integers import Ints


class _Before:
    """How a file stood before it was read."""

    def __init__(self, call: Call) -> None:
        place = call.subject
        self.address: str | None = None
        self.stamp: _revision.Stamp | None = None
        self.is_from_start = True
        self.revision: Callable[[], str | None] = lambda: None
        self.filled_lines: Callable[[], Ints] | None = None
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
        before.revision = meanwhile(stamp.revision, stamp.size)


def prepare_csv(call: Call) -> None:
    prepare(call)
    stamp, options = call.kept.stamp, _text.options_for(call.subject, call.kwargs)
    is_partial = any(options.get(name) for name in ("nrows", "chunksize", "iterator"))
    drops_empty_lines = options.get("skip_blank_lines", True) and not options.get("lineterminator")
    if stamp and drops_empty_lines and not is_partial:
        call.kept.filled_lines = meanwhile(lambda: _text.filled_lines(stamp.path, options), stamp.size)


_PATH_ARGUMENTS = ("filepath_or_buffer", "path", "path_or_buf", "io")


def start_read(call: Call) -> tuple[Read, Path | None]:
    """Returns the read of a file, and its path if it can be read again."""
    before: _Before = call.kept
    if before.address is None:
        if not call.registry.has_escaped:
            call.tracker.warn(call.loss().line, f"`{call.name}` of a buffer has no sources: give it the file's path")
        raise NotUnderstood
    read = Read(call, {"uri": before.address}, [before.address, before.address.rpartition("/")[2]])
    if before.stamp and before.stamp.is_current():
        read.revision = cache(before.revision)
        # The job may go on to change the file, but not before it has read a large one chunk by chunk.
        if before.stamp.size < WORTH_A_THREAD or not isinstance(call.result, Iterator):
            read.revision()
    path = before.stamp.path if before.stamp and before.is_from_start else None
    if path is None:
        read.loss = Loss(call.loss().line, f"`{call.name}` of what is not a whole local file")
    return read, path
