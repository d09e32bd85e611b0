"""Joins orders to users, and sums one day's revenue by country. Its argument adds a fault, or two harder queries."""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f


def main(variant: str) -> None:
    spark = SparkSession.builder.appName("daily_revenue").getOrCreate()
    orders = spark.read.csv("orders.csv", header=True, schema="order_id int, user_id int, cents int, day string")
    users = spark.read.csv("users.csv", header=True, schema="user_id int, country string, referrer int")

    details = orders.join(users, "user_id").select("order_id", "cents", "country", "day")
    details.write.partitionBy("day").parquet("lake/details", mode="overwrite")

    cents = f.col("cents")
    if variant == "faulty":
        cents = f.when(cents < 1000, cents).otherwise(f.raise_error("an order is too large"))
    monday = spark.read.parquet("lake/details/day=monday")
    monday.groupBy("country").agg(f.sum(cents).alias("revenue")).write.parquet("lake/revenue", mode="overwrite")

    if variant == "reports":
        pairs = users.alias("u").join(users.alias("r"), f.col("u.referrer") == f.col("r.user_id"))
        pairs.select("u.user_id", "r.country").write.parquet("lake/referrals")
        so_far = f.sum("cents").over(Window.partitionBy("user_id").orderBy("order_id"))
        orders.select("order_id", so_far.alias("spent")).write.parquet("lake/spending")
    spark.stop()


if __name__ == "__main__":
    main(sys.argv[1])
