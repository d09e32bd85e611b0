"""The rule for calls that read from a database."""

import hashlib
import re

from etlog.pandas import _names
from etlog.pandas._call import Call, Rule
from etlog.pandas._read import Read, deliver

_NAME = r'(?:\w+|"\w+")'
_TABLE = re.compile(rf"(?is)\s*select\s+(?:\*|{_NAME}(?:\s*,\s*{_NAME})*)\s+from\s+(?:({_NAME})\.)?({_NAME})[\s;]*")
_LITERAL = re.compile(r"'(?:[^']|'')*'|\b\d[\d.]*|\s+")


def read_sql(call: Call) -> None:
    """A query's result is a dataset of its own, whose lineage the service works out from the text."""
    connection, sql = call.arg("con"), call.arg("sql", call.arg("table_name"))
    try:
        database = _names.database(connection)
    except LookupError as error:
        call.tracker.warn(call.loss().line, f"a read is not logged, since {error}")
        return
    if hasattr(sql, "compile"):  # a statement of SQLAlchemy
        sql = sql.compile(dialect=getattr(connection, "dialect", None))
    text = str(sql)
    plain = _TABLE.fullmatch(text)
    if plain or call.name == "read_sql_table" or re.fullmatch(r"\S+", text):
        schema, table = [name and name.strip('"') for name in plain.groups()] if plain else (call.arg("schema"), text)
        store = {"uri": database, "table": table} | ({"schema": schema} if schema else {})
        deliver(call, Read(call, store, [f"{schema}.{table}", table]))
        return
    # A query that differs from last night's only in its dates is the same dataset.
    digest = hashlib.sha256(f"{call.tracker.script} {database} {_LITERAL.sub(' ', text)}".encode(errors="replace"))
    result = {
        "dataset": f"query://{call.tracker.script.rpartition('/')[2]}/{digest.hexdigest()[:12]}",
        "type": "relational",
    }
    call.tracker.log_query(text, database, result)
    deliver(call, Read(call, result, re.findall(r'(?i)\b(?:from|join)\s+(?:[\w"]+\.)*"?(\w+)', text)))


RULES = dict.fromkeys(["read_sql", "read_sql_query", "read_sql_table"], Rule(read_sql, always=True))
