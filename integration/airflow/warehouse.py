"""Loads orders.csv, and sums it by customer. The last task fails while a customer's total is zero."""

from datetime import datetime
from pathlib import Path

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

LOADER = Path(__file__).parents[1] / "openlineage" / "load.py"

PAID = """
delete from paid;
insert into paid select id, customer, cents from orders where status = 'paid'
"""
TOTALS = """
merge into totals t
using (select customer, sum(cents) as cents from paid group by customer) p on t.customer = p.customer
when matched then update set total = p.cents
when not matched then insert (customer, total) values (p.customer, p.cents)
"""
SHARES = "insert into shares (customer, share) select customer, 100 / total from totals"

with DAG("warehouse", start_date=datetime(2024, 3, 4), schedule=None, default_args={"conn_id": "shop"}):
    load = BashOperator(task_id="load", bash_command=f"python {LOADER} $AIRFLOW_CONN_SHOP public ~/orders.csv")
    paid = SQLExecuteQueryOperator(task_id="paid", sql=PAID)
    totals = SQLExecuteQueryOperator(task_id="totals", sql=TOTALS)
    shares = SQLExecuteQueryOperator(task_id="shares", sql=SHARES)
    load >> paid >> totals >> shares
