"""Datasets and their records, as the stores of the transaction format."""

import os
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from etlog import _each, _revision
from etlog._errors import Error
from etlog._values import encode, members

Store: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""A dataset's name, a path, or a store as the transaction format has it."""

Record: TypeAlias = int | range | str | Mapping[str, Any] | None
"""A line, lines, a row's key columns or the key of a key/value store. None is the whole dataset."""

_ROOTED = re.compile(r"(~|\.\.?)([/\\]|$)")
_DATA_FILE = re.compile(
    r"(?i)([^./]+/.*|[^/]*)\.([ctp]sv|txt|log|dat|jsonl?|ndjson|xml|xlsx?|ods|parquet|avro|orc|gz|bz2|zst|zip)"
)
_FILES = re.compile(r"(?i)/|[a-z]:[/\\]|(file|s3[an]?|gs|hdfs|dbfs|abfss?|wasbs?|https?|s?ftp):")
_TABLES = re.compile(
    r"(?i)jdbc:|arn:aws:glue|bigquery/|(postgres|postgresql|mysql|mariadb|mssql|sqlserver|oracle|db2|teradata|redshift"
    r"|snowflake|bigquery|clickhouse|cassandra|trino|presto|hive|spark|awsathena|duckdb|sqlite)(\+\w+)?://"
)
_WORKBOOK = re.compile(r"(?i)\.(xlsx?|ods)$")


def _is_path(name: str) -> bool:
    """Tells a relative path from names such as warehouse.users and example.com/users.csv."""
    first = name.partition("/")[0]
    if not first or ":" in first:
        return False
    if _ROOTED.match(name) or _DATA_FILE.fullmatch(name):
        return True
    return os.path.exists(name) if "/" in name else os.path.isfile(name)  # noqa: PTH110, PTH113 (Path's may raise)


def _absolute(name: object) -> object:
    text = str(name)
    if not (_is_path(text) if isinstance(name, str) else isinstance(name, os.PathLike) and "://" not in text):
        return name
    path = os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111 (resolve would follow links)
    return path + "/" if text.endswith("/") else path  # it says that a name goes below


def keys_of(store: Store) -> dict[str, Any]:
    return dict(store) if isinstance(store, Mapping) and store else {"dataset": store}


class Dataset:
    """A dataset, ready to be written with any record."""

    def __init__(self, store: Store) -> None:
        keys = keys_of(store)
        keys.update({name: _absolute(keys[name]) for name in ("dataset", "uri") if name in keys})
        address, kind = str(keys.get("dataset") or keys.get("uri")), keys.get("type")
        self.address = address
        self._keys, self._head = keys, encode(keys)[:-1]
        self._untyped_file = bool(_FILES.match(address)) and not kind and "table" not in keys
        self._document = address.startswith("mongodb") or kind in ("document", "mongodb") or "collection" in keys
        self.has_lines = self._untyped_file or kind in ("text", "delimited", "spreadsheet")
        if kind == "keyvalue" or address.startswith(("redis", "memcached")):
            scalar = "key"
        elif kind == "spreadsheet" or "sheet" in keys or _WORKBOOK.search(address):
            scalar = "row"
        elif "table" in keys or _TABLES.match(address):
            scalar = "row"  # a table has no lines, and as a row the service says so
        else:
            scalar = "line"
        self._scalar, self.is_numbered = scalar, scalar != "key"
        self.before_scalar = f'{self._head},"{scalar}":'
        self.before_key = f'{self._head},"row":{{'

    def store(self, record: object, more: str = "") -> str:
        """Returns the store of a record, with more members that each follow a comma."""
        if type(record) is int:
            return f"{self.before_scalar}{record}{more}}}"
        if type(record) is dict and record:
            return f"{self.before_key}{members(record)}}}{more}}}"
        if record is None:
            return f"{self._head}{more}}}"
        if isinstance(record, range):
            record = f"{record.start}-{record.stop - 1}" if record.step == 1 else list(record)
        text = encode(record)
        if text in ("null", '""', "{}", "[]"):  # the service would take it for the whole dataset
            raise Error("a line or key is empty")
        return f'{self._head},"row":{text}{more}}}' if text[0] == "{" else f"{self.before_scalar}{text}{more}}}"

    def each(self, records: _each.Side) -> str:
        """Returns this store's part of `each`, or nothing if some record must be sent alone."""
        if records is None:
            return "{}"
        if not isinstance(records, Mapping):
            text = _each.lines(records) if self.is_numbered else _each.keys(records) if all(records) else None
            return f'{{"{self._scalar}":{text}}}' if text else ""
        columns = {encode(f"{name}"): _each.key_column(column) for name, column in records.items()}
        if None in columns.values():
            return ""
        return f'{{"row":{{{",".join(f"{name}:{text}" for name, text in columns.items())}}}}}'

    def stamp(self) -> _revision.Stamp | None:
        """Notes how a local file stands, unless its store gives a revision."""
        if "revision" in self._keys or "table" in self._keys:
            return None
        whole = _revision.stamp(self.address)
        return whole or (_revision.stamp(f"{self.address}/{self._keys['name']}") if "name" in self._keys else None)

    def whole(self) -> "Dataset":
        """Returns the dataset without a sheet or header."""
        return Dataset({name: value for name, value in self._keys.items() if name not in ("sheet", "header")})

    def at(self, revision: str | None) -> "Dataset":
        return Dataset(self._keys | {"revision": revision}) if revision else self

    def field(self, record: object, name: object) -> str:
        """Returns the member that narrows the store of a record to a field."""
        is_path = self._document or (self._untyped_file and hasattr(record, "keys"))
        return f',"{"path" if is_path else "column"}":{encode(name)}'
