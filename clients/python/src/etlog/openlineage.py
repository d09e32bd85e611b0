"""An OpenLineage transport for etlog's SQS queue.

transport = {"type": "etlog.openlineage.SqsTransport", "queue": "https://sqs.eu-west-1.amazonaws.com/..."}
"""

import os
import time
from dataclasses import dataclass
from typing import Any

from openlineage.client.client import Event
from openlineage.client.serde import Serde
from openlineage.client.transport.transport import Config, Transport

from etlog._destinations import Queue
from etlog._outbox import Outbox
from etlog._spool import Batch, Spool

__all__ = ["SqsConfig", "SqsTransport"]


@dataclass
class SqsConfig(Config):
    queue: str | None = None
    """The queue's URL. By default $ETLOG_QUEUE."""
    spool: str | None = None
    """Where events wait while the queue is away. By default where a run's lineage does."""

    @classmethod
    def from_dict(cls, params: dict[str, Any]) -> "SqsConfig":
        return cls(params.get("queue"), params.get("spool"))


class SqsTransport(Transport):
    """Each event is queued or spooled before `emit` returns, since Airflow's task processes end without warning."""

    kind = "etlog-sqs"
    config_class = SqsConfig

    def __init__(self, config: SqsConfig) -> None:
        url = config.queue or os.environ.get("ETLOG_QUEUE")
        if not url:
            raise ValueError("etlog's SQS transport needs `queue`, or ETLOG_QUEUE")
        self._outbox = Outbox(Queue(url), Spool(config.spool, url))

    def emit(self, event: Event) -> None:
        self._outbox.deliver(Batch([Serde.to_json(event)], time.time_ns()))
        self._outbox.drain()

    def close(self, timeout: float = -1) -> bool:
        """Gives the spool one more try unless `timeout` is 0, and returns whether the queue has every event."""
        if timeout:
            self._outbox.retry()
            self._outbox.drain()
        return not self._outbox.spool.waiting() and not self._outbox.reporter.summary.lost
