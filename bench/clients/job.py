"""Logs rows to ETLOG_URL with the client, or by hand: job.py client|columns|naive consecutive|uuid ROWS."""

import json
import os
import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from urllib.request import urlopen

import etlog

SOURCE, TARGET = "s3://landing/users.csv", "postgres://db:5432/app.public.users"
COLUMNS = {"id": [1], "name": [2, 3], "email": [4], "country": [5], "plan": [6]}


def rows() -> Iterator[tuple[int, int | str]]:
    lines = range(2, int(sys.argv[3]) + 2)
    if sys.argv[2] == "uuid":
        return ((line, f"0197833d-6cec-7609-a80f-{line * 0x9E3779B97F4B % 2**48:012x}") for line in lines)
    return zip(lines, lines, strict=True)


def client() -> None:
    with etlog.run(SOURCE, TARGET, COLUMNS) as run:
        for line, key in rows():
            run.row(line=line, key={"id": key})


def columns() -> None:
    lines, keys = zip(*rows(), strict=True)
    with etlog.run(SOURCE, TARGET, COLUMNS) as run:
        run.rows(line=lines, key={"id": keys})


def naive() -> None:
    batch: list[str] = []
    for line, key in rows():
        transaction = {
            "timestamp": datetime.now(timezone.utc).isoformat(),
            "script": {"uri": "job.py", "version": "a32f87c"},
            "run": "nightly",
            "source": {"dataset": SOURCE, "line": line},
            "target": {"dataset": TARGET, "row": {"id": key}},
            "columns": COLUMNS,
        }
        batch.append(json.dumps(transaction) + "\n")
        if len(batch) == 1000:
            urlopen(os.environ["ETLOG_URL"] + "/v1/transactions", "".join(batch).encode()).close()
            batch.clear()


{"client": client, "columns": columns, "naive": naive}[sys.argv[1]]()
