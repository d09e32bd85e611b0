"""The questions."""

from __future__ import annotations

import itertools
import json
import warnings
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from etlog._errors import Error, Expired, Truncated
from etlog._http import Service
from etlog._stores import Dataset, keys_of
from etlog._values import encode

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from datetime import date

    from typing_extensions import Unpack

    from etlog._stores import Record, Store

Answer: TypeAlias = dict[str, Any]
"""An object of the HTTP API. Numbers with a fraction are Decimals."""


class Window(TypedDict, total=False):
    since: date | str | None
    until: date | str | None


class Filter(Window, total=False):
    script: str | None
    version: str | None


class Selection(Filter, total=False):
    """A part that is left out covers everything. `key` and `row` mean the same."""

    key: Record
    row: Record
    line: Record
    bytes: int | str | None
    sheet: int | str | None
    column: int | str | Sequence[int | str] | None
    chars: int | str | None
    path: str | Sequence[str] | None


_TIMEOUT = 120
_PAGE = 1000
_RECORDS, _FIELDS = ("key", "row", "line"), ("column", "path")


class Client:
    """Asks a service: by default $ETLOG_URL, with the key in $ETLOG_KEY.

    Lists are iterators, which fetch pages as they go. `limit` ends one after so many items.
    """

    def __init__(self, url: str | None = None, key: str | None = None) -> None:
        self._service = Service(url, key)

    def sources(self, dataset: Store, *, limit: int | None = None, **selection: Unpack[Selection]) -> Iterator[Answer]:
        """The distinct stores that fed a selection."""
        return self._list("sources", _query(dataset, selection), limit)

    def targets(self, dataset: Store, *, limit: int | None = None, **selection: Unpack[Selection]) -> Iterator[Answer]:
        """The distinct stores that a selection fed."""
        return self._list("targets", _query(dataset, selection), limit)

    def records(self, dataset: Store, *, limit: int | None = None, **selection: Unpack[Selection]) -> Iterator[Answer]:
        """The logged records of a selection, each with its sources."""
        return self._list("records", _query(dataset, selection), limit)

    def history(
        self,
        dataset: Store,
        *,
        order: Literal["asc", "desc"] | None = None,
        limit: int | None = None,
        **selection: Unpack[Selection],
    ) -> Iterator[Answer]:
        """The transactions that wrote a selection, by time."""
        return self._list("history", _query(dataset, selection, order=order), limit)

    def datasets(
        self, q: str | None = None, *, prefix: str | None = None, limit: int | None = None, **window: Unpack[Window]
    ) -> Iterator[Answer]:
        """The datasets whose names hold some words and start with a prefix, of those read or written in a window."""
        return self._list("datasets", _query(None, window, q=q, prefix=prefix), limit)

    def runs(
        self,
        run: str | None = None,
        *,
        status: Literal["running", "complete", "failed", "aborted", "logged"] | None = None,
        limit: int | None = None,
        **only: Unpack[Filter],
    ) -> Iterator[Answer]:
        """Runs, newest first, or one with its descendants, as they stood before `until`."""
        return self._list("runs", _query(None, only, run=run, status=status), limit)

    def rejects(self, id: str | None = None, *, limit: int | None = None, **window: Unpack[Window]) -> Iterator[Answer]:
        """The input that was no transaction, newest first, or one reject with all its text."""
        return self._list("rejects", _query(None, window, id=id), limit)

    def why(self, dataset: Store, *, depth: int | None = None, **selection: Unpack[Selection]) -> Answer:
        """The graph of a selection's last write, and each source's own."""
        return self._graph("why", _query(dataset, selection, depth=depth))

    def trace(
        self,
        dataset: Store,
        *,
        direction: Literal["up", "down"] | None = None,
        depth: int | None = None,
        time: Literal["ordered", "any"] | None = None,
        slack: str | None = None,
        **selection: Unpack[Selection],
    ) -> Answer:
        """The graph of a selection over many hops."""
        query = _query(dataset, selection, direction=direction, depth=depth, time=time, slack=slack)
        return self._graph("trace", query)

    def impact(
        self,
        dataset: Store | None = None,
        *,
        run: str | None = None,
        depth: int | None = None,
        time: Literal["ordered", "any"] | None = None,
        slack: str | None = None,
        **selection: Unpack[Selection],
    ) -> Answer:
        """The graph of what a script, version or run wrote and all downstream of it, with the `plan` to rerun."""
        return self._graph("impact", _query(dataset, selection, run=run, depth=depth, time=time, slack=slack))

    def _graph(self, route: str, query: dict[str, str]) -> Answer:
        return dict(self._service.call(route, query, "nodes", _TIMEOUT))

    def _list(self, route: str, query: dict[str, str], limit: int | None) -> Iterator[Answer]:
        return itertools.islice(self._items(route, {**query, "limit": str(min(limit or _PAGE, _PAGE))}), limit)

    def _items(self, route: str, query: dict[str, str]) -> Iterator[Answer]:
        while True:
            page = self._service.call(route, query, "items", _TIMEOUT)
            if "expired_before" in page and "cursor" not in query:
                warnings.warn(f"record detail from before {page['expired_before']} has expired", Expired, stacklevel=2)
            yield from page["items"]
            if page.get("truncated"):
                raise Truncated("the service ran out of time, so the list is not whole: narrow the selection")
            if page.get("next") is None:
                return
            query["cursor"] = page["next"]


def _query(dataset: Store | None, selection: Mapping[str, object], **options: object) -> dict[str, str]:
    """Spells a store as a run does, with the selection's parts in place of its own. The service judges the rest."""
    given = {name: value for name, value in {**selection, **options}.items() if value is not None}
    if dataset is not None:
        keys = keys_of(dataset)
        record, *others = [given.pop(name) for name in _RECORDS if name in given] or [None]
        if others:
            raise Error("give only one of `key`, `row` and `line`")
        column = given.pop("column", None)
        replaced = (_RECORDS if record is not None else ()) + (_FIELDS if column is not None else ())
        keys = {name: value for name, value in keys.items() if name not in replaced}
        named = Dataset(keys | {name: given.pop(name) for name in ("bytes", "sheet", "chars", "path") if name in given})
        given["store"] = named.store(record, "" if column is None else named.field(record, column))
    return {name: str(json.loads(encode(value))) for name, value in given.items()}
