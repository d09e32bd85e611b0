"""Judges the lineage of a pandas job by what happens to its output when one cell of its input changes."""

import csv
import io
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import etlog.pandas

# Jobs compute with the first columns, and filter, sort, join and group by the others.
VALUES = {"amount", "qty", "note", "rate"}

PRELUDE = 'df = pd.read_csv("orders.csv", comment="#")\nusers = pd.read_csv("users.csv")\n'


def tables(seeded):
    def number():
        return round(seeded.uniform(1, 99), 3)

    orders = [
        {
            "id": id,
            "user": seeded.randint(1, 4),
            "kind": seeded.choice("aab"),
            "rank": rank,
            "day": f"2024-0{seeded.randint(1, 2)}-1{id}",
            "tags": seeded.choice(["x", "x;y", "y;z"]),
            "amount": number(),
            "qty": number(),
            "note": seeded.choice(["plain", 'a "b", c', "two\nlines"]),
        }
        for id, rank in enumerate(seeded.sample(range(9), 9), 1)
    ]
    users = [
        {"user": user, "country": country, "rate": number()} for user, country in [(3, "DE"), (1, "GB"), (2, "DE")]
    ]
    return {"orders.csv": orders, "users.csv": users}


def save(name, rows):
    """Writes a file with blank lines and comments, and returns the first line of each row."""
    text = io.StringIO()
    writer, lines = csv.writer(text, lineterminator="\n"), []
    writer.writerow(rows[0])
    for index, row in enumerate(rows):
        if name == "orders.csv":
            text.write({2: "\n", 5: "# a comment\n"}.get(index, ""))
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow(row.values())
    Path(name).write_text(text.getvalue())
    return lines


def numbers(ranges):
    spans = [part.split("-") for part in str(ranges).split(",")]
    return [n for span in spans for n in range(int(span[0]), int(span[-1]) + 1)]


def _changed(column, value):
    if isinstance(value, float):
        return value * 100 + 7
    other = {"user": 3 if value != 3 else 1, "kind": "b" if value == "a" else "a", "day": "2024-03-01", "country": "FR"}
    return other.get(column, value + 50 if isinstance(value, int) else f"q{value}q")


def _run(code):
    scope = {"pd": pd, "np": np}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(PRELUDE + code, "generated.py", "exec"), scope)
    return scope["df"]


def _cells(frame, keys):
    rows = frame.round(6).to_dict("records")
    return {(tuple(row[key] for key in keys), str(name)): repr(row[name]) for row in rows for name in row}


def _named(log, table, key, column, data, lines):
    """Returns the input cells that `why` names, and whether it names all rows of some column."""
    cells, is_coarse = set(), False
    for node in log.why(table, key=key, column=column, depth=1, expand=True)["nodes"][1:]:
        store, name = node["store"], node["store"]["dataset"].rpartition("/")[2]
        is_coarse = is_coarse or "line" not in store
        fields = store.get("column", list(data[name][0]))
        for field in fields if isinstance(fields, list) else str(fields).split(","):
            rows = [i for i, line in enumerate(lines[name]) if "line" not in store or line in numbers(store["line"])]
            cells |= {(name, row, field) for row in rows}
    return cells, is_coarse


def judge(log, data, code, keys, exact=True, table="out"):
    """Runs a job that leaves `df`, and wants `why` to miss no cell that matters and, if exact, to name no other."""
    lines = {name: save(name, rows) for name, rows in data.items()}
    plain = _run(code)
    with etlog.pandas.track({table: keys}) as run, closing(sqlite3.connect("out.db")) as db:
        tracked = _run(code)
        tracked.to_sql(table, db, index=False)
    assert (tracked.to_csv(), list(tracked.dtypes)) == (plain.to_csv(), list(plain.dtypes))
    assert not run.summary.rejected

    before = _cells(plain, keys)
    assert len(before) == plain.size, "the keys must be unique"
    causes = {cell: set() for cell in before}
    for name, rows in data.items():
        for index, row in enumerate(rows):
            for column, value in row.items():
                save(name, [*rows[:index], row | {column: _changed(column, value)}, *rows[index + 1 :]])
                try:
                    after = _cells(_run(code), keys)
                except (
                    KeyError,
                    ValueError,
                    pd.errors.InvalidIndexError,
                ):  # the change has taken away what the job relies on
                    continue
                for cell in (cell for cell in before if after.get(cell) != before[cell]):
                    causes[cell].add((name, index, column))
        save(name, rows)

    store = {"uri": f"sqlite:///{Path('out.db').resolve()}", "table": table}
    answers = {(key, c): _named(log, store, dict(zip(keys, key, strict=True)), c, data, lines) for key, c in causes}
    for (key, column), true in causes.items():
        named, is_coarse = answers[key, column]
        of_key = set().union(*(answers[key, name][0] for name in keys))  # with another key, it is another row
        values = {cell for cell in true if cell[2] in VALUES}
        # A change of a key can also bring in a row that played no part, which no lineage could name.
        took_part = {cell[:2] for cell in values}
        where = f"{key} {column} of\n{code}"
        assert not {cell for cell in true if cell[:2] in took_part} - named - of_key, where
        if exact:
            assert not is_coarse, where
            assert {cell for cell in named if cell[2] in VALUES} == values, where
    return causes
