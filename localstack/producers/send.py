"""Reports a run through OpenLineage's Python client: send.py NAME copies s3://etlog-e2e/in-NAME to out-NAME."""

import sys
from datetime import UTC, datetime

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.uuid import generate_new_uuid

name = sys.argv[1]
OpenLineageClient().emit(
    RunEvent(
        eventType=RunState.COMPLETE,
        eventTime=datetime.now(UTC).isoformat(),
        run=Run(runId=str(generate_new_uuid())),
        job=Job(namespace="e2e", name=name),
        inputs=[InputDataset(namespace="s3://etlog-e2e", name=f"in-{name}")],
        outputs=[OutputDataset(namespace="s3://etlog-e2e", name=f"out-{name}")],
    )
)
