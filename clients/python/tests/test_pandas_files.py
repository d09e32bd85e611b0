import gzip
import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from conftest import PACKAGE, places, table
from oracle import numbers
from pandas import read_csv

from etlog.pandas import track


def leaves(graph):
    return places(node["store"] for node in graph["nodes"] if not node.get("writes"))


@pytest.mark.parametrize(
    ("read", "column"),
    [
        (lambda: pd.ExcelFile("in.xlsx").parse(header=2), "x"),
        (lambda: pd.read_excel("in.xlsx", header=None), 3),
        (lambda: pd.read_excel("in.xlsx", header=None, skiprows=3, usecols="B:C", names=["a", "b"]), 3),
    ],
)
@pytest.mark.filterwarnings("ignore:ExcelFile.parse is deprecated")
def test_a_sheets_cells_are_found_below_and_beside_empty_ones(log, read, column):
    pd.DataFrame({"id": [1], "x": [5]}).to_excel("in.xlsx", startrow=2, startcol=1, index=False)
    with track():
        read().iloc[-1:, -1].rename("last").to_csv("out.csv")
    assert places(log.sources("out.csv", line=2, column="last")) == [("in.xlsx", 4, column)]


@pytest.mark.parametrize(("name", "opener"), [("in.csv", open), ("in.csv.gz", gzip.open)])
def test_a_file_that_the_job_opened_is_read_as_it_was_opened(log, name, opener):
    with opener(name, "wt", encoding="utf-16") as file:
        file.write("é\n\n1\n")
    with track(), opener(name, "rt", encoding="utf-16") as file:
        pd.read_csv(file).to_csv("out.csv")
    assert places(log.sources("out.csv", line=2, column="é")) == [(name, 3, "é")]


@pytest.mark.parametrize(
    ("text", "options", "column"),
    [
        ("1,2,3\n", {"header": None}, 3),
        ("1,2,3\n", {"names": ["a", "b"], "usecols": [0, 2]}, 3),
        ("x,y,z\n1,2,3\n", {"names": ["a", "b", "c"], "header": 0}, "z"),
        ("x,y,x\n1,2,3\n", {}, 3),
        ('x,"a,b"\n1,2\n', {}, 2),
        ("x,2024\n1,2\n", {}, 2),
    ],
)
def test_columns_are_the_files_own(log, text, options, column):
    Path("in.csv").write_text(text)
    with track():
        read_csv("in.csv", **options).iloc[:, -1].rename("last").to_csv("out.csv", index=False)
    assert [found for _, _, found in places(log.sources("out.csv", line=2, column="last"))] == [column]


FORMATS = {
    "mid.csv": (lambda df, path: df.to_csv(path), lambda path: pd.read_csv(path, index_col=0)),
    "mid.tsv.gz": (lambda df, path: df.to_csv(path, sep="\t", index=False), lambda path: pd.read_table(path)),
    "mid.jsonl": (
        lambda df, path: df.to_json(path, orient="records", lines=True),
        lambda path: pd.concat(pd.read_json(path, lines=True, chunksize=2)),
    ),
    "mid.json": (lambda df, path: df.to_json(path, orient="records"), lambda path: pd.read_json(path)),
    "mid.parquet": (lambda df, path: df.to_parquet(path), lambda path: pd.read_parquet(path, columns=["note", "id"])),
    "mid.xlsx": (
        lambda df, path: df.to_excel(path, sheet_name="Q1", startrow=2, index=False),
        lambda path: pd.read_excel(path, skiprows=2),
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_trail_goes_on_through_a_file_to_the_next_job(log, db, caplog, name):
    write, read = FORMATS[name]
    Path("in.csv").write_text('id,note\n1,a\n2,"b\nc"\n3,d\n4,e\n')
    with track():
        write(pd.read_csv("in.csv").iloc[::-1], name)
    with track({"t": ["id"]}):
        read(name).to_sql("t", db)
    for id, line in (1, 2), (2, "3-4"), (4, 6):
        why = log.why(table("t"), key={"id": id}, column="note")
        assert leaves(why) == [("in.csv", line, "note")], why.tree()
    written, was_read = next(log.history(name))["target"], next(log.history(table("t")))["source"]
    assert written["revision"] == was_read["revision"]
    assert not caplog.text


@pytest.mark.parametrize("through_handle", [False, True])
def test_chunks_that_are_appended_keep_their_lines(log, db, through_handle):
    Path("in.csv").write_text("id\n" + "".join(f"{id}\n" for id in range(7)))
    with track({"t": "id"}), Path("other" if not through_handle else "mid.csv").open("w") as file:
        for n, chunk in enumerate(pd.read_csv("in.csv", chunksize=3)):
            chunk[chunk.id != 1].to_csv(file if through_handle else "mid.csv", mode="a" if n else "w", header=not n)
        file.flush()
        pd.read_csv("mid.csv").to_sql("t", db, index=False)
    for id in 0, 2, 6:
        assert leaves(log.why(table("t"), key={"id": id}, column="id")) == [("in.csv", id + 2, "id")]


@pytest.mark.parametrize("rows", [10, 200_000])
def test_a_file_that_is_read_in_chunks_and_then_removed_keeps_its_revision(log, rows):
    with track():
        pd.DataFrame({"id": range(rows), "x": "a"}).to_csv("in.csv", index=False)
    with track():
        last = pd.concat(pd.read_csv("in.csv", chunksize=1_000)).tail(1)
        Path("in.csv").unlink()
        last.to_csv("out.csv")
    written, was_read = next(log.history("in.csv"))["target"], next(log.history("out.csv"))["source"]
    assert written["revision"] == was_read["revision"]


def test_a_table_that_is_replaced_loses_its_other_rows(log, db):
    for text in "id\n1\n2\n", "id\n2\n":
        Path("in.csv").write_text(text)
        with track({"t": "id"}):
            pd.read_csv("in.csv").to_sql("t", db, if_exists="replace")
    assert "absent since" in log.why(table("t"), key={"id": 1}).tree()
    assert leaves(log.why(table("t"), key={"id": 2}, column="id")) == [("in.csv", 2, "id")]


@pytest.mark.parametrize(
    "sql", ["users", "SELECT * FROM users", "SELECT id, upper(name) AS name FROM users WHERE id > 0"]
)
def test_a_read_of_sql_leads_to_the_tables_row(log, db, sql):
    db.executescript("CREATE TABLE users (id, name); INSERT INTO users VALUES (7, 'a'), (8, 'b')")
    engine = sqlalchemy.create_engine("sqlite:///shop.db")
    with track({"users": "id"}) as run:
        pd.concat(pd.read_sql(sql, engine, chunksize=1)).to_csv("out.csv", index=False)
    engine.dispose()
    assert not run.summary.rejected
    assert ("users", {"id": 8}, "name") in leaves(log.why("out.csv", line=3, column="name"))


def test_a_table_without_keys_is_logged_by_column(log, db):
    Path("in.csv").write_text("a,b\n1,2\n")
    with track():
        pd.read_csv("in.csv").rename(columns={"a": "c"}).to_sql("t", db, index=False)
    assert places(log.sources(table("t"), column="c")) == [("in.csv", None, "a")]


def test_rows_with_one_key_are_one_record(log, db):
    Path("in.csv").write_text("id,x\n1,a\n2,b\n1,c\n")
    with track({"t": "id"}):
        pd.read_csv("in.csv").to_sql("t", db)
    assert leaves(log.why(table("t"), key={"id": 1}, column="x")) == [("in.csv", "2,4", "x")]


def test_large_groups_over_several_files_name_every_line(log, db):
    groups = {name: np.random.default_rng(seed).integers(0, 2, 70_000) for seed, name in enumerate(["a.csv", "b.csv"])}
    for name, values in groups.items():
        pd.DataFrame({"g": values, "x": 1}).to_csv(name, index=False)
    with track({"t": "g"}):
        pd.concat(map(pd.read_csv, groups)).groupby("g").sum().to_sql("t", db)
    found = places(log.sources(table("t"), key={"g": 1}, column="x"))
    for name, values in groups.items():
        lines = sorted(n for file, ranges, column in found if (file, column) == (name, "x") for n in numbers(ranges))
        assert lines == (np.flatnonzero(values) + 2).tolist()


def test_groups_that_are_too_large_to_repeat_are_logged_by_column(log, caplog):
    pd.DataFrame({"g": 1, "x": range(3_000)}).to_csv("in.csv", index=False)
    with track():
        df = pd.read_csv("in.csv")
        df.assign(total=df.groupby("g").x.transform("sum")).to_csv("out.csv", index=False)
    assert ("in.csv", None, "x") in places(log.sources("out.csv", line=9, column="total"))
    assert places(log.sources("out.csv", line=9, column="x")) == [("in.csv", 9, "x")]
    assert "too large" in caplog.text


def test_data_that_passes_through_a_buffer_or_a_callback_is_not_lost(log):
    Path("in.csv").write_text("g,x\na,1\nb,2\n")
    with track():
        pd.read_csv(io.StringIO(pd.read_csv("in.csv").to_csv())).to_csv("buffered.csv")
    with track():
        pd.read_csv("in.csv").groupby("g").x.apply(lambda group: group.to_csv(f"{group.name}.csv"))
    for name, column in ("buffered.csv", "x"), ("b.csv", "b"):
        assert ("in.csv", None, "x") in places(log.sources(name, column=column))


READERS = {".csv": pd.read_csv}


def test_what_a_job_took_from_pandas_before_tracking(log, caplog):
    Path("in.csv").write_text("x\n1\n")
    early = pd.read_csv("in.csv")
    with track():
        READERS[".csv"]("in.csv").to_csv("out.csv", index=False)
        assert not caplog.text
        early.to_csv("early.csv")
    assert places(log.sources("out.csv", line=2, column="x")) == [("in.csv", 2, "x")]
    assert "not read while tracking" in caplog.text


def test_pandas_is_as_it_was_once_tracking_ends(log):
    def members():
        return [dict(vars(owner)) for owner in (pd.DataFrame, pd.Series)], pd.read_csv, read_csv

    before = members()
    with pytest.raises(FileNotFoundError), track(), track():
        pd.read_csv("missing.csv")
    assert members() == before
    assert [run["status"] for run in log.runs()] == ["failed"]


def test_threads_are_followed_apart(log):
    def copy(n):
        df = pd.read_csv(f"{n}.csv")
        df[df.x > 0].to_csv(f"copy{n}.csv", index=False)

    for n in range(8):
        Path(f"{n}.csv").write_text("x\n" + "0\n" * n + "1\n")
    with track(), ThreadPoolExecutor(4) as pool:
        list(pool.map(copy, random.Random(1).sample(range(8), 8)))
    for n in range(8):
        assert places(log.sources(f"copy{n}.csv", line=2, column="x")) == [(f"{n}.csv", n + 2, "x")]


def test_the_example_is_tracked_without_an_edit(log):
    example = PACKAGE.parents[1] / "examples" / "country_revenue.py"
    command = [sys.executable, "-m", "etlog", "--keys", "country_rev=country", example, "shop.db"]
    assert not subprocess.run(command, capture_output=True, text=True, check=True).stderr
    why = log.why(table("country_rev"), key={"country": "DE"}, column="revenue")
    assert why["nodes"][0]["writes"][0]["script"]["uri"].endswith("country_revenue.py")
    lines = [n for file, at, column in leaves(why) if file == "orders.csv" and "price" in column for n in numbers(at)]
    assert sorted(lines) == [2, 6, 7]


def test_a_job_that_is_run_for_its_lineage_keeps_its_exit_status_and_folder(log):
    Path("jobs").mkdir()
    Path("jobs/helper.py").write_text("status = 3")
    Path("jobs/job.py").write_text("import sys, helper\nprint(__name__, sys.argv)\nsys.exit(helper.status)")
    done = subprocess.run([sys.executable, "-m", "etlog", "jobs/job.py", "--keys"], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (3, b"__main__ ['jobs/job.py', '--keys']\n")
    assert [run["status"] for run in log.runs()] == ["failed"]
