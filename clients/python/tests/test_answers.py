import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest

import etlog

TABLE = "postgres://db/app.public.users"


@pytest.fixture
def loaded():
    with etlog.run("<b>users.csv", TABLE, {"email": 4}, script="load.py", version="v1") as run:
        run.rows(line=range(2, 62), key={"id": range(2**60, 2**60 + 60)})


@pytest.mark.usefixtures("loaded")
def test_a_graph_shows_as_a_tree_and_a_frame(log):
    why = log.why(TABLE, key={"id": 2**60 + 3}, column="email")
    assert "└─ load.py@v1: file://" in why.tree()
    assert "/&lt;b&gt;users.csv line 5, column 4" in why._repr_html_()
    assert why.to_frame()[["from.line", "to.row.id"]].to_numpy().tolist() == [[5, 2**60 + 3]]
    assert "Rerun 1: load.py" in log.impact(script="load.py", current=True).tree()
    assert "did you mean email?" in log.why(TABLE, column="emial").tree()


@pytest.mark.usefixtures("loaded")
def test_a_list_shows_as_a_table_without_being_used_up(log):
    history = log.history(TABLE)
    page = history._repr_html_()
    assert page.count("<tr>") == 51
    assert "<b>" not in page
    assert history.to_frame()["source.line"].tolist() == list(range(2, 62))
    assert len(list(history)) == 60


@pytest.fixture
def shop():
    """A database in which a logged join made `details`."""
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript("""
            CREATE TABLE orders (id, "user""s"); INSERT INTO orders VALUES (7, 'x''; DROP TABLE users; --');
            CREATE TABLE users (id, country); INSERT INTO users SELECT "user""s", 'DE' FROM orders;
            CREATE TABLE details AS SELECT 7 AS order_id, 'DE' AS country""")
        prefix = f"sqlite://{Path('shop.db').resolve()}/"
        join = {
            "script": {"uri": "details.sql"},
            "source": [
                {"dataset": prefix + "orders", "matched_on": {"id": "order_id"}},
                {"dataset": prefix + "users", "matched_on": {"id": {"source": 0, "column": 'user"s'}}},
            ],
            "target": {"dataset": prefix + "details"},
            "columns": {"order_id": [{"source": 0, "column": "id"}], "country": [{"source": 1, "column": "country"}]},
        }
        urlopen(os.environ["ETLOG_URL"] + "/v1/transactions", json.dumps(join).encode()).close()
        yield db, prefix


def test_a_connection_looks_up_the_row_that_a_join_took(log, shop):
    db, prefix = shop
    (user,) = db.execute("SELECT id FROM users").fetchone()
    cell = {"key": {"order_id": 7}, "column": "country"}
    for lookup in db, {prefix: db}:
        why = log.why(prefix + "details", lookup=lookup, **cell)
        assert f"(looked up): {prefix}users row id={user}, column country, now DE" in why.tree().replace(
            "derived, ", ""
        )
    assert {"id": user} in [store.get("row") for store in log.sources(prefix + "details", lookup=db, **cell)]


def test_a_lookup_that_fails_leaves_the_answer_of_the_log(log, shop):
    db, prefix = shop
    db.execute("DROP TABLE orders")
    why = log.why(prefix + "details", key={"order_id": 7}, column="country", lookup=db)
    assert "no such table" in why.tree()
    assert prefix + "users" in why.tree()


@pytest.mark.usefixtures("loaded")
def test_a_dataset_is_described_tagged_and_checked(log):
    with etlog.run(TABLE, "mailing.csv", ["email"]) as run:
        run.whole()
    log.tag(TABLE, "pii", column="email")
    assert log.describe(TABLE).to_frame().set_index("name").tags["email"] == ["pii"]
    assert len(log.tags("pii").to_frame()) == 2
    log.untag("mailing.csv", "pii", column="email")
    assert len(log.tags()["items"]) == 1
    assert "mailing.csv" in log.check(drop=TABLE, column="email")._repr_html_()
    assert len(log.table("edges").to_frame()) == 2


def test_the_status_has_the_exception_that_failed_a_run(log):
    with pytest.raises(ValueError, match="no such"), etlog.run("users.csv", TABLE) as run:
        run.whole()
        raise ValueError("no such user \udcfc")
    (failed,) = log.runs()
    assert "raise ValueError" in failed["error"]["stack"]
    assert log.status(TABLE).to_frame()["error.message"].tolist() == ["ValueError: no such user \\udcfc"]
