"""Log where each row of a job came from, and ask about it.

with etlog.run(source="users.csv", target="postgres://db/app.public.users", columns={"email": [4]}) as run:
    run.row(line=5, key={"id": 38})

etlog.Client().why("postgres://db/app.public.users", key={"id": 38}, column="email")
"""

from etlog._answers import Graph, Items, Report
from etlog._client import Client
from etlog._errors import Error, Expired, Problem, Truncated
from etlog._run import Run, run
from etlog._summary import Reject, Summary

__all__ = [
    "Client",
    "Error",
    "Expired",
    "Graph",
    "Items",
    "Problem",
    "Reject",
    "Report",
    "Run",
    "Summary",
    "Truncated",
    "run",
]
