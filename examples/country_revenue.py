"""Sums paid orders by country into a SQLite file. The job knows nothing of etlog, which tracks it like this:

python -m etlog --keys country_rev=country country_revenue.py shop.db
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

orders = pd.read_csv(Path(__file__).with_name("orders.csv"))
countries = pd.read_csv(Path(__file__).with_name("countries.csv"))

paid = orders[orders["status"] == "paid"].merge(countries, on="user_id")
paid["revenue"] = paid["quantity"] * paid["price"]
by_country = paid.groupby("country", as_index=False)["revenue"].sum()

with closing(sqlite3.connect(sys.argv[1])) as db:
    by_country.to_sql("country_rev", db, index=False, if_exists="replace")
