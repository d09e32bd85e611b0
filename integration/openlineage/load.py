"""Loads CSV files into the PostgreSQL tables of their names, and logs each line with etlog's own client."""

import csv
import sys
from pathlib import Path

import psycopg2

import etlog


def load(source: Path, database: str, schema: str) -> None:
    table = f"{schema}.{source.stem}"
    with psycopg2.connect(database) as db, db.cursor() as cursor, source.open(newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        cursor.execute(f"delete from {table}")
        with etlog.run({"uri": str(source), "header": header}, f"{database}.{table}", header) as run:
            for row in rows:
                cursor.execute(f"insert into {table} values %s", [tuple(row)])
                run.row(line=rows.line_num, key={"id": int(row[0])})


if __name__ == "__main__":
    for name in sys.argv[3:]:
        load(Path(name).resolve(), database=sys.argv[1], schema=sys.argv[2])
