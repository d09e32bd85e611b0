"""Answers, which are the API's objects and show as trees and tables in a notebook."""

from __future__ import annotations

import html
import itertools
import json
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

from etlog._errors import Error

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

Answer: TypeAlias = dict[str, Any]
"""An object of the HTTP API. Numbers with a fraction are Decimals."""

_SHOWN_ROWS, _SHOWN_LINES, _SHOWN_CHARACTERS = 50, 500, 200
_PARTS = ("sheet", "row", "line", "bytes", "key", "column", "chars", "path")
_MARKS = ("indirect", "coarser", "derived", "looked_up", "superseded")


class Items(Iterator[Answer]):
    """A list that fetches its pages as it is read. Showing it uses none of it up."""

    def __init__(self, items: Iterator[Answer], remarks: Answer) -> None:
        self._items, self._ahead = items, deque[Answer]()
        self.remarks = remarks
        """The `notes` and `unknown` of the pages so far."""

    def __next__(self) -> Answer:
        return self._ahead.popleft() if self._ahead else next(self._items)

    def to_frame(self) -> Any:
        """Returns the items that are left as a pandas frame, with columns such as `row.id`."""
        self._ahead.extend(self._items)
        return _frame(self._ahead)

    def _repr_html_(self) -> str:
        self._ahead.extend(itertools.islice(self._items, max(_SHOWN_ROWS + 1 - len(self._ahead), 0)))
        return _table(self._ahead) + "".join(f"<p>{html.escape(note)}</p>" for note in _notes(self.remarks))


class Report(dict[str, Any]):
    """An answer with a list that makes its table."""

    def __init__(self, reply: Answer, rows: Iterable[Answer]) -> None:
        super().__init__(reply)
        self._rows = list(rows)

    def to_frame(self) -> Any:
        return _frame(self._rows)

    def _repr_html_(self) -> str:
        return _table(self._rows) + "".join(f"<p>{html.escape(note)}</p>" for note in _notes(self))


class Graph(dict[str, Any]):
    """The reply of `why`, `trace` or `impact`."""

    def __init__(self, reply: Answer, is_upstream: bool) -> None:
        super().__init__(reply)
        self._near, self._far = ("to", "from") if is_upstream else ("from", "to")

    def to_frame(self) -> Any:
        """Returns a pandas frame with a row for each edge, and the stores at its ends in `from.*` and `to.*`."""
        stores = {node["id"]: node["store"] for node in self["nodes"]}
        return _frame(edge | {"from": stores[edge["from"]], "to": stores[edge["to"]]} for edge in self["edges"])

    def tree(self) -> str:
        lines = list(itertools.islice(self._lines(), _SHOWN_LINES + 1))
        if len(lines) > _SHOWN_LINES:
            lines[-1] = "… and more: see to_frame()"
        steps = [f"Rerun {n}: {step.get('uri', 'SQL')}" for n, step in enumerate(self.get("plan") or (), 1)]
        return "\n".join(map(_printable, [*lines, *steps, *_notes(self)]))

    def _lines(self) -> Iterator[str]:
        nodes = {node["id"]: node for node in self["nodes"]}
        leaving: dict[str, list[Answer]] = {}
        for edge in self["edges"]:
            leaving.setdefault(edge[self._near], []).append(edge)
        waiting = [(node, "", "") for node in reversed(self["nodes"]) if node.get("start")]
        seen = set()
        while waiting:
            node, branch, indent = waiting.pop()
            edges = [] if node["id"] in seen else leaving.get(node["id"], [])
            again = " (see above)" if node["id"] in seen and node["id"] in leaving else ""
            yield f"{branch}{_store(node['store'])}{_present_value(node)}{again}"
            if node["id"] not in seen:
                yield from (f"{indent}{'│' if edges else ' '} {remark}" for remark in _remarks(node))
            seen.add(node["id"])
            for n, edge in enumerate(reversed(edges)):
                fork, stem = ("├─ ", "│  ") if n else ("└─ ", "   ")
                waiting.append((nodes[edge[self._far]], f"{indent}{fork}{_hop(edge)}: ", indent + stem))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.tree())}</pre>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self.tree())


def _store(store: Mapping[str, Any]) -> str:
    parts = [f"{name} {_cell(store[name])}" for name in _PARTS if name in store]
    return " ".join([store["dataset"], ", ".join(parts)]).rstrip()


def _present_value(node: Answer) -> str:
    return f", now {_cell(node['now'])}" if "now" in node else ""


def _script(script: Mapping[str, Any]) -> str:
    name = str(script.get("uri", "SQL")).rpartition("/")[2]
    return f"{name}@{script['version'][:12]}" if script.get("version") else name


def _hop(edge: Answer) -> str:
    marks = [mark.replace("_", " ") for mark in _MARKS if edge.get(mark)] + ([edge["hop"]] if edge.get("hop") else [])
    return _script(edge["script"]) + (f" ({', '.join(marks)})" if marks else "")


def _write(write: Answer) -> str:
    state = f" ({write['hop']})" if write.get("hop") else ""
    return f"{_script(write['script'])} at {write['timestamp']}{state}"


def _remarks(node: Answer) -> Iterator[str]:
    if node.get("folded"):
        yield f"{node['folded']['records']:,} records"
    if node.get("absent_since"):
        yield f"absent since {_write(node['absent_since'])}"
    for write in node.get("writes") or ():
        yield write["summary"]["text"] if write.get("summary") else f"written by {_write(write)}"
    if node.get("tie"):
        yield "nothing orders these writes"
    for write in node.get("perhaps_since") or ():
        yield f"perhaps changed since by {_write(write)}"
    yield from node.get("notes") or ()


def _notes(reply: Mapping[str, Any]) -> Iterator[str]:
    yield from reply.get("notes") or ()
    for unknown in (item for item in reply.get("unknown") or () if "kind" in item):
        near = f": did you mean {', '.join(unknown['near'])}?" if unknown.get("near") else "."
        yield f"The {unknown['kind']} {unknown['name']} was never logged{near}"
    if reply.get("truncated"):
        yield f"This is not the whole answer: {reply.get('reason', 'it is cut')}"
    if reply.get("expired_before"):
        yield f"Record detail from before {reply['expired_before']} has expired."


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        text = ", ".join(f"{name}={_cell(part)}" for name, part in value.items())
    else:
        text = ", ".join(map(_cell, value)) if isinstance(value, list) else str(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def _flat(item: Mapping[str, Any], prefix: str = "") -> Answer:
    flat: Answer = {}
    for name, value in item.items():
        is_nested = isinstance(value, dict) and name not in ("columns", "value")
        flat |= _flat(value, f"{prefix}{name}.") if is_nested else {prefix + name: value}
    return flat


def _frame(items: Iterable[Answer]) -> Any:
    try:
        import pandas
    except ImportError:
        raise Error("to_frame needs pandas: install it, or this package's extra `pandas`") from None
    # As objects first, or a missing value would turn a column of long integer keys into floats.
    return pandas.DataFrame(list(map(_flat, items)), dtype=object).convert_dtypes()


def _table(items: Iterable[Answer]) -> str:
    rows = list(map(_flat, itertools.islice(items, _SHOWN_ROWS + 1)))
    names = list(dict.fromkeys(name for row in rows for name in row))

    def tr(tag: str, cells: Iterable[Any]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(_cell(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(tr("td", (row.get(name, "") for name in names)) for row in rows[:_SHOWN_ROWS])
    more = f"<p>The first {_SHOWN_ROWS}. to_frame() has all.</p>" if len(rows) > _SHOWN_ROWS else ""
    return f"<table>{tr('th', names)}{body}</table>{more}" if rows else "<p>Nothing.</p>"
