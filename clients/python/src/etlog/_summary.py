"""What became of a run's writes."""

import logging
import threading
from dataclasses import dataclass, field
from pathlib import Path

logger = logging.getLogger("etlog")

_SHOWN = 10


@dataclass(frozen=True)
class Reject:
    row: int | None
    """Which of its run's writes it was, from 1."""
    field: str
    message: str


@dataclass
class Summary:
    rows: int = 0
    """The writes of this process, whatever became of them."""
    rejected: int = 0
    """Those that are no transaction, with any found in the spool. A queue's are known only to `etlog rejects`."""
    rejects: list[Reject] = field(default_factory=list)
    """The first of those."""
    spool: Path | None = None
    """The folder in which lineage waits, if any does once the run has ended."""
    lost: str | None = None
    """Why some lineage was neither sent nor spooled."""


class Reporter:
    """Hears of whatever goes wrong, and tells the logger `etlog`."""

    def __init__(self) -> None:
        self.summary = Summary()
        self._lock = threading.RLock()  # a signal's handler may report

    def reject(self, reject: Reject, rows: int = 1) -> None:
        with self._lock:
            self.summary.rejected += rows
            if len(self.summary.rejects) == _SHOWN:
                return
            self.summary.rejects.append(reject)
        what = f"row {reject.row}" if reject.row else "a value"
        logger.warning("etlog: %s was rejected: %s", what, reject.message)

    def lose(self, why: str) -> None:
        if not self.summary.lost:
            self.summary.lost = why
            logger.error("etlog: lineage is being lost: %s", why)

    def finish(self, spool: Path | None) -> None:
        self.summary.spool = spool
        if self.summary.rejected:
            logger.warning("etlog: %d rejected in all: see `etlog rejects`", self.summary.rejected)
        if spool:
            logger.warning("etlog: lineage waits for the next run to this log, or for `etlog ingest %s`", spool)
