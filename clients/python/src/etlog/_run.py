"""One run of a job that logs its own writes."""

import os
import sys
from collections.abc import Iterable, Sequence
from time import time_ns
from typing import Any, Literal

from etlog import _burst, _destinations, _each
from etlog._batcher import Batcher
from etlog._errors import Error
from etlog._form import DELETE, Columns, Form, Inputs, Records, Rows
from etlog._session import Session, Status, describe
from etlog._stores import Dataset, Record, Store
from etlog._summary import logger

_IMMUTABLE = frozenset((int, str))


def run(
    source: Store | Sequence[Store] | None,
    target: Store,
    columns: Columns | None = None,
    *,
    action: str | None = None,
    mode: Literal["append", "replace"] = "append",
    script: str | None = None,
    version: str | None = None,
    code: str | None = None,
    id: str | None = None,
    url: str | None = None,
    key: str | None = None,
    queue: str | None = None,
    spool: str | os.PathLike[str] | None = None,
) -> "Run":
    """Starts a run, for use in a `with` block.

    Args:
        source: What the job reads: a dataset's name, a path or a store; a list of those; or None.
        target: What it writes.
        columns: The source fields that made each target field, or the names of fields that keep theirs.
        action: Free text, such as "upsert".
        mode: "replace" says that the run's rows are all that the target holds, once the run has completed.
        script: The script's URI. By default that of the calling file or notebook.
        version: Its version. By default $ETLOG_SCRIPT_VERSION, or else the calling file's commit or digest.
        code: The statement that does the work, such as SQL.
        id: The run's name, in lower case. By default a new UUID.
        url: The service. By default $ETLOG_URL.
        key: Its API key. By default $ETLOG_KEY.
        queue: The URL of an SQS queue to use instead. By default $ETLOG_QUEUE.
        spool: Where lineage waits while the log is away. By default $ETLOG_SPOOL, or ~/.local/state/etlog/spool.
    """
    if mode not in ("append", "replace"):
        raise ValueError(f'mode is "append" or "replace", not {mode!r}')
    described = describe(sys._getframe(1).f_globals, script, version) | ({"code": code} if code else {})
    sources: Sequence[Any] = source if isinstance(source, list | tuple) else [] if source is None else [source]
    form = Form([Dataset(store) for store in sources], Dataset(target), columns, action)
    return Run(id, described, form, mode == "replace", _destinations.choose(url, key, queue), spool)


class Run(Session):
    """Logs what a job writes. Its methods hardly wait, and report faults to the logger `etlog` instead of raising.

    Threads may share a run, and other processes may inherit it or be sent it. Only the first process ends it.

    A write names its records with `line` and `key`: the source's line and the target's key, or the reverse
    where tables are written to a file. `source` and `target` name any record of either side.
    """

    def __init__(
        self,
        id: str | None,
        script: dict[str, str],
        form: Form,
        is_snapshot: bool,
        to: _destinations.Destination,
        spool: str | os.PathLike[str] | None,
    ) -> None:
        self._form, self._is_snapshot = form, is_snapshot
        # The target is not finished, so it has no revision, even if it is a source too.
        self._stamps = [None if source.address == form.target.address else source.stamp() for source in form.sources]
        super().__init__(id, script, to, spool)

    def row(
        self,
        *,
        line: Record = None,
        key: Record = None,
        source: Records = None,
        target: Record = None,
        value: object = None,
        action: str | None = None,
    ) -> None:
        """Logs that a record of the source became one of the target."""
        self._log(line, key, source, target, () if value is None and action is None else (action, value))

    def rows(self, *, line: Any = None, key: Any = None, source: Any = None, target: Any = None) -> None:
        """Logs many rows at once. It takes a column of values wherever `row` takes one.

        A column is a list, a range, or an array or series of NumPy, pandas, Polars or Arrow. Key columns are a
        mapping of those, a data frame or a table.
        """
        form = self._revised()
        try:
            source, target = self._sides(line, key, source, target)
            sources, target = [_each.side_of(side) for side in form.per_source(source)], _each.side_of(target)
            count = _each.length([*sources, target])
        except Exception as error:
            self._write(1, [Rows(0, 1, [], error)])
        else:
            self._write(count, form.each(sources, target), is_whole=target is None)

    def cell(
        self,
        column: str | int,
        *,
        line: Record = None,
        key: Record = None,
        source: Records = None,
        target: Record = None,
        inputs: Inputs | None = None,
        value: object = None,
        action: str | None = None,
    ) -> None:
        """Logs a write of one column of a record. `inputs` made it, where the run's `columns` do not say so."""
        self._log(line, key, source, target, (action, value, column, inputs))

    def delete(self, *, line: Record = None, key: Record = None, source: Records = None, target: Record = None) -> None:
        """Logs that a record of the target was deleted."""
        self._log(line, key, source, target, (DELETE,))

    def whole(self) -> None:
        """Logs that all of the sources went into all of the target, as in INSERT ... SELECT."""
        self._log(None, None, None, None, ())

    def _log(self, line: Record, key: Record, source: Records, target: Record, more: tuple[Any, ...]) -> None:
        """`more` holds the further arguments of Form.write."""
        batcher = self._batcher or self._borrow()
        form = self._revised() if self._stamps else self._form
        try:
            source, target = self._sides(line, key, source, target)
            if not more and batcher.is_lingering and self._join_burst(batcher, source, target):
                return
            write = Rows(0, 1, form.write(source, target, *more) if more else form.row(source, target))
        except Exception as error:
            write = Rows(0, 1, [], error)
        self._write(1, [write], is_whole=target is None)

    def _write(self, count: int, writes: Iterable[Rows], is_whole: bool = False) -> None:
        """A write of the whole target has lasted since the run began."""
        head = self._head_since(self._started) if is_whole else self._head
        self._send(self._transactions(count, writes, head))

    def _sides(self, line: Any, key: Any, source: Any, target: Any) -> tuple[Any, Any]:
        if self._form.is_export and (source is None or key is None):
            line, key = key, line
        if (line is not None and source is not None) or (key is not None and target is not None):
            raise Error("a side has two records: give `source` and `target` alone")
        return source if line is None else line, target if key is None else key

    def _join_burst(self, batcher: Batcher, source: Any, target: Any) -> bool:
        """Adds a row to those just before it, unless its records are more than a line or plain key columns."""
        shapes: tuple[_burst.Shape, _burst.Shape]
        micros = time_ns() // 1000
        if type(target) is dict and type(source) is int:
            shapes, values = (int, tuple(target)), (micros, source, *target.values())
        elif type(target) is dict and type(source) is dict:
            shapes, values = (tuple(source), tuple(target)), (micros, *source.values(), *target.values())
        elif type(target) is int and type(source) is dict:
            shapes, values = (tuple(source), int), (micros, *source.values(), target)
        elif type(target) is int and type(source) is int:
            shapes, values = (int, int), (micros, source, target)
        else:
            return False
        if () in shapes or len(self._form.sources) != 1 or not _IMMUTABLE.issuperset(map(type, values)):
            return False
        with batcher.lock:
            burst = batcher.burst
            if not burst or burst.shapes != shapes or len(burst.rows) == _burst.MAX_ROWS:
                batcher.end_burst()
                burst = batcher.burst = _burst.Burst(self._head, self._form, shapes, self._rows + 1)
            burst.rows.append(values)
            self._rows += 1
        if not batcher.is_lingering:  # another thread has just ended the run
            batcher.flush()
        return True

    def _revised(self) -> Form:
        """Gives local sources their revisions. That waits for the first write, since a job may fetch them first."""
        stamps, form = self._stamps, self._form
        if any(stamps):
            sources = [
                source.at(stamp and stamp.revision()) for source, stamp in zip(form.sources, stamps, strict=True)
            ]
            self._form = Form(sources, form.target, form.columns, form.action)
        self._stamps = []
        return self._form

    def _finish(self, status: Status) -> None:
        if status != "complete":
            return
        if self._is_snapshot:
            self._log_snapshot()
        elif self._form.columns and not self._rows and not self._shared:
            logger.warning("etlog: the run has `columns` but no writes, so it logs no lineage: call row() or whole()")

    def _log_snapshot(self) -> None:
        """Says that all other rows are gone, which is true only if the log has every row of a whole run."""
        if self._terminated or not self.flush() or self.summary.rejected:
            logger.warning("etlog: the run may have rows that were not logged, so it does not replace earlier ones")
            return
        self._write(0, [Rows(0, 1, [self._form.snapshot()])], is_whole=True)

    def __getstate__(self) -> dict[str, Any]:
        self._revised()
        return super().__getstate__()
