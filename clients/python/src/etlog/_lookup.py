"""Looks rows up in a live database, where the service says that the log alone cannot follow them.

The service only names a table, columns and values. Names are quoted and values are bound here, so nothing in a log
can make a connection run anything but a SELECT.
"""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from etlog._errors import Error
from etlog._values import as_text

_MAX_ROWS = 10_000


class _Dialect(NamedTuple):
    quotes: str = '""'
    parts: int = 0
    """How many of a table's last names to give, if not all."""
    limit: str = "SELECT {body} LIMIT {rows}"
    text_type: str = ""
    """Given where a column must be cast to be compared with text."""


_FETCH_FIRST, _TOP = "SELECT {body} FETCH FIRST {rows} ROWS ONLY", "SELECT TOP {rows} {body}"
_DIALECTS = {
    **dict.fromkeys(["postgres", "redshift", "duckdb"], _Dialect(parts=2)),
    **dict.fromkeys(["mysql", "clickhouse", "hive", "spark", "databricks", "unitycatalog"], _Dialect("``")),
    **dict.fromkeys(["bigquery", "impala"], _Dialect("``", text_type="STRING")),
    **dict.fromkeys(["trino", "presto", "awsathena"], _Dialect(text_type="VARCHAR")),
    **dict.fromkeys(["oracle", "db2"], _Dialect(parts=2, limit=_FETCH_FIRST)),
    "sqlite": _Dialect(parts=1),
    "mssql": _Dialect("[]", limit=_TOP),
    "teradata": _Dialect(limit=_TOP),
}
_PLACEHOLDERS = {"qmark": "?", "numeric": ":{n}", "named": ":p{n}", "format": "%s", "pyformat": "%(p{n})s"}
# Some systems take a backslash for an escape even in a name, and some drivers look for placeholders there.
_UNSAFE_NAME = re.compile(r"^$|[\x00-\x1f\\`%?:]")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")


def prefix_of(table: str) -> str:
    """Returns the start that a table's name shares with the others of its database."""
    directory, _, name = table.rpartition("/")
    parts = name.split(".")
    return f"{directory}/{parts[0]}." if len(parts) > 2 else f"{directory}/"


def look_up(connections: Mapping[str, Any], lookup: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the result of one lookup for the service. A failure is a result too, which the answer then shows."""
    try:
        serving = [prefix for prefix in connections if _loose(lookup["dataset"]).startswith(_loose(prefix))]
        if not serving:
            raise Error("no connection was given for it")
        return {"id": lookup["id"], "rows": _rows(connections[max(serving, key=len)], lookup)}
    except Exception as error:  # each driver has errors of its own
        return {"id": lookup["id"], "error": (str(error).strip() or repr(error)).splitlines()[0][:500]}


def _loose(name: str) -> str:
    """Drops what the service adds to a name or changes in it."""
    return re.sub(r":\d+(?=/|$)|(?<=^postgres)ql|(?<=///)/", "", name.lower())


def _rows(connection: Any, lookup: Mapping[str, Any]) -> list[dict[str, str | None]]:
    style, columns = _parameter_style(connection), lookup["columns"]
    statement, values = select(lookup, style)
    parameters = {f"p{n}": value for n, value in enumerate(values, 1)} if style in ("named", "pyformat") else values
    with _undone(connection), contextlib.closing(connection.cursor()) as cursor:
        cursor.execute(statement, parameters)
        rows = [row.values() if isinstance(row, Mapping) else row for row in cursor.fetchall()]
    return [dict(zip(columns, map(as_text, row), strict=True)) for row in rows]


@contextlib.contextmanager
def _undone(connection: Any) -> Iterator[None]:
    """In PostgreSQL a SELECT opens a transaction, and one that fails spoils the caller's. Neither may last."""
    if not hasattr(getattr(connection, "info", None), "transaction_status") or connection.autocommit:
        yield
        return
    is_idle = connection.info.transaction_status == 0
    with contextlib.closing(connection.cursor()) as cursor:
        cursor.execute("SAVEPOINT etlog")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK TO etlog")
            cursor.execute("RELEASE etlog")
            if is_idle:
                connection.rollback()


def _parameter_style(connection: Any) -> str:
    for kind in type(connection).__mro__:
        module = kind.__module__.lstrip("_")
        while module:
            if hasattr(sys.modules.get(module), "paramstyle"):
                return str(sys.modules[module].paramstyle)
            module = module.rpartition(".")[0]
    raise Error(f"a {type(connection).__name__} is no DB-API connection")


def select(lookup: Mapping[str, Any], style: str) -> tuple[str, list[Any]]:
    """Returns a statement and its parameters. Values are compared as text, as keys are."""
    system = lookup["dataset"].partition("/")[0].removesuffix(":")
    dialect, values = _DIALECTS.get(system, _Dialect()), list[Any]()

    def quoted(name: str) -> str:
        if _UNSAFE_NAME.search(name):
            raise Error(f"the name {name!r} cannot be quoted safely")
        opening, closing = dialect.quotes[0], dialect.quotes[1]
        return opening + name.replace(closing, closing * 2) + closing

    def bound(value: Any) -> str:
        values.append(value)
        return _PLACEHOLDERS[style].format(n=len(values))

    table = ".".join(map(quoted, lookup["dataset"].rpartition("/")[2].split(".")[-dialect.parts :]))

    def column(name: str) -> str:  # SQLite takes a lone quoted name that it does not know for a string
        return "t." + quoted(name.upper() if system in ("snowflake", "oracle", "db2") else name)

    def condition(name: str, text: str | None) -> str:
        if text is None:
            return f"{column(name)} IS NULL"
        if system == "sqlite" and (_NUMBER.fullmatch(text) or text in ("true", "false")):  # 38 and '38' may differ
            return f"{column(name)} IN ({bound(json.loads(text))}, {bound(text)})"
        compared = f"CAST({column(name)} AS {dialect.text_type})" if dialect.text_type else column(name)
        return f"{compared} = {bound(text)}"

    body = f"{', '.join(map(column, lookup['columns']))} FROM {table} t"
    conditions = [condition(name, as_text(value)) for name, value in lookup["where"].items()]
    body += f" WHERE {' AND '.join(conditions)}" if conditions else ""
    return dialect.limit.format(body=body, rows=min(max(int(lookup["limit"]), 1), _MAX_ROWS)), values
