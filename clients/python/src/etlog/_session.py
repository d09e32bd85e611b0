"""A run as the log sees it: a name, a script, a start, an end, and transactions in between."""

import atexit
import copy
import os
import signal
import threading
import time
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any, Literal, TypeAlias, TypeVar

from etlog import _destinations, _facets, _script, _sigterm
from etlog._batcher import Batcher
from etlog._burst import transactions
from etlog._form import Rows
from etlog._outbox import Outbox
from etlog._spool import Spool
from etlog._summary import Summary
from etlog._values import encode

Status: TypeAlias = Literal["complete", "failed", "aborted"]

_EVENTS = {"complete": "COMPLETE", "failed": "FAIL", "aborted": "ABORT"}

_Self = TypeVar("_Self", bound="Session")


def describe(caller: Mapping[str, Any], script: str | None, version: str | None) -> dict[str, str]:
    """Returns a transaction's `script`. What is not given is that of the module with these globals."""
    version = version or os.environ.get("ETLOG_SCRIPT_VERSION")
    if not script:
        script, found = _script.find(caller)
        version = version or found
    return {"uri": script, "version": version} if version else {"uri": script}


def now() -> int:
    """Returns the time in microseconds, as transactions have it."""
    return time.time_ns() // 1000


class Session:
    """Threads may share one, and other processes may inherit it or be sent it. Only the first process ends it."""

    def __init__(
        self,
        id: str | None,
        script: dict[str, str],
        to: _destinations.Destination,
        spool: str | os.PathLike[str] | None,
    ) -> None:
        self.id = str(id or uuid.uuid4()).lower()
        self._script, self._to, self._spool = script, to, Spool(spool, to.log)
        self._head = self._head_of(script)
        self._parent = _facets.parent()
        self._started = now()
        self._terminated = self._shared = False
        self._enter_process()
        self._batcher: Batcher | None = Batcher(Outbox(to, self._spool), drafts=False)
        _open[self] = None
        _sigterm.watch(_on_sigterm)
        self._batcher.add(self._event("START", self._started))

    def flush(self) -> bool:
        """Waits until all writes so far are logged or spooled, and returns False if some are neither."""
        batcher = self._batcher or self._borrow()
        batcher.flush()
        return not batcher.outbox.reporter.summary.lost

    def close(self, status: Status = "complete", error: BaseException | None = None) -> None:
        """Records how the run ended, with the exception that ended it, and sends what is left."""
        event = _EVENTS[status]
        if self._batcher is None or self not in _open or not self._ending.acquire(blocking=False):
            self.flush()  # it has ended, or is another process's
            return
        try:
            self._finish(status)
            self._last_event = self._event(event, max(now(), self._started), error)
            self._batcher.add(self._last_event)
            self._batcher.close()
        finally:
            del _open[self]
        self._batcher.outbox.reporter.finish(self._spool.folder if self._spool.waiting() else None)

    @property
    def summary(self) -> Summary:
        """What became of the writes so far."""
        summary = copy.deepcopy((self._batcher or self._borrow()).outbox.reporter.summary)
        summary.rows = self._rows
        return summary

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        exits = isinstance(error, SystemExit)
        if error is not None and self._terminated:  # the job's own handler has cut it short
            self.close("aborted", None if exits else error)
        elif error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        elif exits or isinstance(error, Exception):
            self.close("failed", error)
        else:
            self.close("aborted")

    def _finish(self, status: Status) -> None:
        """Logs what had to wait for the run's end."""

    def _held(self) -> list[str]:
        """Returns the transactions that the batcher does not have yet. It must take no lock."""
        return []

    def _head_of(self, script: Mapping[str, str]) -> str:
        """Returns the start of a transaction."""
        return f'{{"script":{encode(script)},"run":{encode(self.id)}'

    def _head_since(self, started: int) -> str:
        return f'{self._head},"started":{started}'

    def _transactions(self, count: int, writes: Iterable[Rows], head: str = "") -> Iterator[tuple[str, int]]:
        """Numbers and stamps some rows, and yields each of their transactions with the number of its rows."""
        batcher = self._batcher or self._borrow()
        with batcher.lock:
            first, micros = self._rows + 1, max(now(), self._started)
            self._rows += count
            batcher.end_burst()
        return transactions(f'{head or self._head},"timestamp":{micros}', first, writes, batcher.outbox)

    def _send(self, lines: Iterable[tuple[str, int]]) -> None:
        batcher = self._batcher or self._borrow()
        for line, rows in lines:
            batcher.add(line, rows)

    def _event(self, event: str, micros: int, error: BaseException | None = None) -> str:
        """Returns an OpenLineage event. It names no dataset, or it would count as a write of every record."""
        uri = self._script["uri"]
        location = {"url": uri, "version": self._script.get("version", "")}
        job = {"namespace": "", "name": uri, "facets": {"sourceCodeLocation": location}}
        run = {"runId": self.id, "facets": self._parent | ({} if error is None else _facets.failure(error))}
        return encode({"eventType": event, "eventTime": micros, "run": run, "job": job})

    def _enter_process(self) -> None:
        self._batcher, self._rows, self._last_event = None, 0, ""
        self._ending: threading.Lock = threading.Lock()
        _known.add(self)

    def _borrow(self) -> Batcher:
        """Returns this process's batcher for the runs of others. A pool kills its workers, so it keeps drafts."""
        with _borrowing:
            if self._spool.folder not in _borrowed:
                _borrowed[self._spool.folder] = Batcher(Outbox(self._to, self._spool), drafts=True)
            self._batcher = _borrowed[self._spool.folder]
            return self._batcher

    def __getstate__(self) -> dict[str, Any]:
        self._shared = True
        return {name: value for name, value in vars(self).items() if name not in ("_batcher", "_ending")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._enter_process()


_open: dict[Session, None] = {}  # the runs that this process must end
_known: "weakref.WeakSet[Session]" = weakref.WeakSet()
_borrowed: dict[object, Batcher] = {}
_borrowing = threading.Lock()

_LAST_TRY = 3  # how many seconds a job that is stopped gives the log, once all is in the spool


def _on_sigterm(fatal: bool) -> bool:
    """Spools all that open runs have not sent. It may interrupt any code of theirs, so it waits for no lock."""
    outboxes = []
    for session in list(_open):
        session._terminated = True
        if session._batcher:
            ending = [*session._held(), session._last_event or session._event("ABORT", now())] if fatal else []
            outboxes.append(session._batcher.rescue(ending))
    senders = [threading.Thread(target=outbox.send_spool, daemon=True) for outbox in outboxes]
    deadline = time.monotonic() + _LAST_TRY
    for sender in senders:
        sender.start()
        sender.join(max(deadline - time.monotonic(), 0))
    return bool(outboxes)


def _before_fork() -> None:
    for session in list(_open):
        session._shared = True


def _after_fork() -> None:
    """The parent's threads are gone, and its batches are for it to send."""
    global _borrowing
    _borrowing = threading.Lock()
    _open.clear()
    _borrowed.clear()
    _sigterm.unwatch()
    for known in list(_known):
        known._enter_process()


@atexit.register
def _at_exit() -> None:
    for unclosed in list(_open):
        unclosed.close("aborted")
    for batcher in list(_borrowed.values()):
        batcher.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

# Only the main thread can install a handler, and a job may open all its runs in others.
if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
    _sigterm.watch(_on_sigterm)
