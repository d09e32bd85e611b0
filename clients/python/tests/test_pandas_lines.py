import csv
import gzip
import random
from pathlib import Path

import messy
import pandas as pd
import pytest
from conftest import places, table
from oracle import numbers

from etlog.pandas import track

# In each file, `at` holds the line that its record starts on.
FILES = {
    "blank lines": ("\n\nat,x\n4,a\n\n   \n7,b\n\n", {}),
    "CRLF and a byte order mark": ("\ufeffat,x\r\n2,a\r\n\r\n4,b", {}),
    "CR": ("at,x\r2,a\r\r4,b\r", {}),
    "quotes": ('at,x\n2,"a\n\nb"\n5,5" disk\n6,"say ""\n"""\n8,c\n', {}),
    "escapes": ('at,x\n2,"a\\"\nb"\n4,c\n', {"escapechar": "\\"}),
    "no quoting": ('at,x\n2,"a\n\n4,b"\n', {"quoting": 3}),
    "comments": ('# "title\nat,x\n3,a # more\n#\n5,b\n', {"comment": "#"}),
    "a quote in a comment": ('at,x\n2,a #,"b\n3,"#\n" # "\n5,c\n', {"comment": "#", "chunksize": 1}),
    "comments in Python's engine": ("at,x\n  # a\n3,a\n4,b\n", {"comment": "#", "engine": "python", "nrows": 2}),
    "a dialect": ("at\tx\n\n3\ta\n4\tb\n", {"dialect": "excel-tab"}),
    "a title": ("title\n\nat,x\n4,a\n5,b\n", {"skiprows": 2}),
    "a later header": ("title,\n\nat,x\n4,a\n5,b\n", {"header": 1}),
    "skipped rows": ("at,x\n2,a\n3,b\n4,c\n5,d\n", {"skiprows": [1, 3]}),
    "skipped by a function": ("at,x\n2,a\n3,b\n4,c\n5,d\n", {"skiprows": lambda row: row % 2}),
    "some rows": ("at,x\n\n3,a\n4,b\n5,c\n", {"nrows": 2}),
    "a footer": ("at;x\n2;a\n\n4;b\ntotal;2\n", {"skipfooter": 1, "sep": None, "engine": "python"}),
    "bad lines": ("at,x\n2,a\n3,b,c\n4,d\n", {"on_bad_lines": "skip"}),
    "chunks": ('at,x\n2,"a\nb"\n\n5,c\n6,d\n', {"chunksize": 2}),
    "spaces": ("at   x\n\n3\ta\n 4 b\n", {"sep": r"\s+"}),
    "an index": ("x,y,at\na,b,2\n\nc,d,4\n", {"index_col": 0, "usecols": ["x", "at"]}),
    "UTF-16": ("at,x\n\n3,\u0a0a\n4,b\n", {"encoding": "utf-16"}),
    "CR and an empty first field": ("x,at\r,2\r\ra,4\r,5\r", {"chunksize": 2}),
    "CR and skipped rows": ("at,x\r2,a\r3,b\r\r5,c\r6,d\r", {"skiprows": [1, 4], "nrows": 2}),
    "an escape in a skipped row": ('at,x\n2,"a\\"\n3,b\n4,"c"\n', {"skiprows": [1], "escapechar": "\\", "nrows": 2}),
    "#N/A in Python's engine": ("x,at\n#N/A,2\n# a\nb,4\n", {"comment": "#", "engine": "python", "chunksize": 9}),
    "bad lines in chunks": ("at,x\n2,a\n3,b,c\n4,d\n5,e\n", {"on_bad_lines": "skip", "chunksize": 2}),
    "a title for pyarrow": ('"title\n\nat,x\n4,a\n\n6,b\n', {"header": 2, "engine": "pyarrow"}),
    "gzip": ("at,x\n\n3,a\n4,b\n", {"compression": "gzip"}),
}


@pytest.mark.parametrize("name", FILES)
def test_lines_are_the_files_own(log, db, caplog, name):
    text, options = FILES[name]
    data = text.encode(options.get("encoding", "utf-8"))
    Path("in.csv").write_bytes(gzip.compress(data) if "compression" in options else data)
    with track({"t": "at"}):
        read = pd.read_csv("in.csv", **options)
        for chunk in read if "chunksize" in options else [read]:
            chunk.to_sql("t", db, if_exists="append")
    starts = [at for (at,) in db.execute("SELECT at FROM t")]
    assert len(starts) > 1
    for at in starts:
        ((_, line, column),) = places(log.sources(table("t"), key={"at": at}, column="at"))
        assert (numbers(line)[0], column) == (at, "at")
    assert not caplog.text


@pytest.mark.parametrize("options", [{}, {"chunksize": 7_000}, {"on_bad_lines": "skip"}])
def test_lines_are_found_among_many_plain_ones(log, db, options):
    seeded, lines = random.Random(1), ["at,x"]
    odd = ['"a\nb"', '5" disk', '"say ""\n"""', "a\n", "a\n \t"] + ["a\n0,too,wide"] * ("on_bad_lines" in options)
    while len(lines) < 30_000:
        cell = seeded.choice(odd) if seeded.random() < 0.01 else seeded.choice(["plain" * 9, '"a, ""b"""'])
        lines += f"{len(lines) + 1},{cell}".split("\n")
    Path("in.csv").write_bytes("\r\n".join(lines).encode())
    with track({"t": "at"}):
        read = pd.read_csv("in.csv", **options)
        (pd.concat(read) if "chunksize" in options else read).iloc[::50].to_sql("t", db)
    found = [
        (tx["target"]["row"]["at"], numbers(tx["source"]["line"])[0]) for tx in log.history(table("t")) if tx["source"]
    ]
    assert len(found) > 500
    assert all(at == line for at, line in found)


@pytest.mark.parametrize("end", ["\n\n", "\r\r\n", "\r\r"])
@pytest.mark.parametrize("options", [{}, {"chunksize": 30_000}])
def test_lines_are_found_among_as_many_blank_ones(log, end, options):
    Path("in.csv").write_bytes(end.join(["at,x", *(f"{at},plain text" for at in range(3, 160_000, 2))]).encode())
    with track():
        pd.concat(read_all("in.csv", options)).iloc[::-997]["at"].to_csv("out.csv", header=False, index=False)
    lines = Path("out.csv").read_text().split()
    assert sources_by_line(log, "out.csv") == {n: [int(line)] for n, line in enumerate(lines, 1)}


def read_all(name, options):
    if "chunksize" not in options:
        return [pd.read_csv(name, **options)]
    with pd.read_csv(name, **options) as chunks:
        return list(chunks)


def sources_by_line(log, name):
    """Returns for each line of a file the lines that it came from, or None where that may be any."""
    found = {}
    for tx in log.history(name):
        if source := tx["source"]:
            is_exact = isinstance(source, dict) and "line" in source
            found |= dict.fromkeys(numbers(tx["target"]["line"]), numbers(source["line"]) if is_exact else None)
    return found


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
def test_a_line_is_the_one_that_pandas_read_or_else_a_warning_says_so(log, caplog, seed):
    seeded, files, exact = random.Random(seed), 0, 0
    while files < 100:
        data, options = messy.make(seeded)
        Path("in.csv").write_bytes(data)
        try:
            rows = [row for chunk in read_all("in.csv", options) for row in chunk.itertuples()]
        except (ValueError, IndexError, TypeError, csv.Error):
            continue
        if not rows or len(rows[0]) < 2:
            continue
        files += 1
        caplog.clear()
        with track(script="job.py", version="1"):
            firsts = [chunk.iloc[:, 0].isna() for chunk in read_all("in.csv", options)]
            pd.concat(firsts, ignore_index=True).to_csv(f"{files}.csv", header=False, index=False)
        found = sources_by_line(log, f"{files}.csv")
        for line, row in enumerate(rows, 1):
            if found[line]:
                assert messy.lines_named(row) <= set(found[line]), (data, options)
            else:
                assert "by column" in caplog.text, (data, options)
        exact += all(found.values())
    assert exact >= 70


@pytest.mark.parametrize("options", [{}, {"nrows": 20}, {"chunksize": 7}])
def test_a_random_sample_has_its_lines_and_draws_no_more_lots(log, options):
    def sample():
        lots = random.Random(1)
        chunks = read_all("in.csv", {"skiprows": lambda row: row > 0 and lots.random() > 0.2, **options})
        pd.concat(chunks).to_csv("out.csv", header=False, index=False)
        return Path("out.csv").read_text().split(), lots.random()

    Path("in.csv").write_text("at\n" + "".join(f"{line}\n" for line in range(2, 300)))
    lines, next_lot = sample()
    with track():
        assert sample() == (lines, next_lot)
    assert sources_by_line(log, "out.csv") == {n: [int(line)] for n, line in enumerate(lines, 1)}


def test_the_names_of_an_index_below_a_header_of_two_rows_are_no_row(log):
    Path("in.csv").write_text(",a,a\n,x,y\nid,,\n1,4,4\n2,5,5\n")
    with track():
        chunks = read_all("in.csv", {"header": [0, 1], "index_col": 0, "chunksize": 1})
        pd.concat(chunks).iloc[:, 0].to_csv("out.csv", header=False, index=False)
    assert sources_by_line(log, "out.csv") == {1: [4], 2: [5]}
