"""An ordinary pandas job, run in its folder: revenue.py make ROWS, or revenue.py sums|rows|users|chunks|blanks."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd


def make(rows: int) -> None:
    seeded, users = np.random.default_rng(1), rows // 10
    orders = {
        "order_id": np.arange(rows),
        "user_id": seeded.integers(0, users, rows),
        "status": seeded.choice(["paid", "refunded"], rows, p=[0.9, 0.1]),
        "day": np.datetime64("2024-01-01") + seeded.integers(0, 365, rows),
        "quantity": seeded.integers(1, 9, rows),
        "price": seeded.uniform(1, 99, rows).round(2),
    }
    pd.DataFrame(orders).to_csv("orders.csv", index=False)
    Path("spaced.csv").write_text(Path("orders.csv").read_text().replace("\n", "\n\n"))
    countries = seeded.choice([f"C{n}" for n in range(50)], users)
    pd.DataFrame({"user_id": np.arange(users), "country": countries}).to_csv("users.csv", index=False)


def read(output: str) -> pd.DataFrame:
    if output == "chunks":
        return pd.concat(pd.read_csv("orders.csv", chunksize=10_000))
    return pd.read_csv("spaced.csv" if output == "blanks" else "orders.csv")


def load(output: str) -> None:
    orders = read(output)
    paid = orders[orders["status"] == "paid"].merge(pd.read_csv("users.csv"), on="user_id")
    paid["revenue"] = paid["quantity"] * paid["price"]
    key = "user_id" if output == "users" else "country"
    result = paid if output == "rows" else paid.groupby(key, as_index=False)["revenue"].sum()
    with closing(sqlite3.connect("out.db")) as db:
        result.to_sql(output, db, index=False, if_exists="replace")


if sys.argv[1] == "make":
    make(int(sys.argv[2]))
else:
    load(sys.argv[1])
