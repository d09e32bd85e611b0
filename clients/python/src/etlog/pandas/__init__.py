"""Lineage by row and column from a pandas job that stays as it is.

with etlog.pandas.track(keys={"country_rev": ["country"]}):
    ...  # the job
"""

import os
import sys
from collections.abc import Mapping, Sequence

from etlog import _destinations
from etlog._session import describe
from etlog.pandas import _hooks
from etlog.pandas._tracker import Tracker

__all__ = ["Tracker", "track"]


def track(
    keys: Mapping[str, str | Sequence[str]] | None = None,
    *,
    script: str | None = None,
    version: str | None = None,
    id: str | None = None,
    url: str | None = None,
    key: str | None = None,
    queue: str | None = None,
    spool: str | os.PathLike[str] | None = None,
) -> Tracker:
    """Starts a run that logs what pandas reads and writes, for use in a `with` block.

    Args:
        keys: The key columns of tables, by their names. A table without any is logged by column. Files go by line.

    The other arguments are those of `etlog.run`.
    """
    tracker = _hooks.tracker
    if tracker is None:
        described = describe(sys._getframe(1).f_globals, script, version)
        tracker = Tracker(id, described, _destinations.choose(url, key, queue), spool)
    return tracker.use(keys or {})
