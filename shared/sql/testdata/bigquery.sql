-- # Names, options and units
CREATE OR REPLACE TABLE `my-shop.mart.daily` PARTITION BY DATE(day) CLUSTER BY id OPTIONS (description = """it's "daily" """) AS
SELECT id, DATE_TRUNC(day, WEEK(MONDAY)) AS week, TIMESTAMP_DIFF(ended, started, SECOND) AS took, SAFE_CAST(n AS INT64) n,
  SAFE.PARSE_DATE('%F', s) AS parsed, EXTRACT(WEEK(SUNDAY) FROM day) AS w, REGEXP_CONTAINS(s, r'\d') AS digits, # why
FROM my-shop-2.raw.events_* WHERE _TABLE_SUFFIX > '2024'
--> replace my-shop.mart.daily
-->   id <- my-shop-2.raw.events_*.id
-->   week <- my-shop-2.raw.events_*.day
-->   took <- my-shop-2.raw.events_*.ended my-shop-2.raw.events_*.started
-->   n <- my-shop-2.raw.events_*.n
-->   parsed <- my-shop-2.raw.events_*.s
-->   w <- my-shop-2.raw.events_*.day
-->   digits <- my-shop-2.raw.events_*.s
-->   all <- (my-shop-2.raw.events_*._TABLE_SUFFIX)
-->   from my-shop-2.raw.events_* id=id

-- # Structs and arrays
SELECT e.user.id AS user_id, item.sku, n, (SELECT value.text FROM UNNEST(e.params) WHERE key = 'page') AS page,
  e.tags[SAFE_OFFSET(0)] AS tag, STRUCT(e.a AS a, e.b) AS pair, ARRAY<INT64>[e.c] AS list,
  ARRAY(SELECT AS STRUCT x.* FROM e.extras x) AS extras
FROM events e LEFT JOIN UNNEST(e.items) AS item WITH OFFSET AS n
--> select
-->   user_id <- events.user
-->   sku <- events.items
-->   n <- events.items
-->   page <- events.params
-->   tag <- events.tags
-->   pair <- events.a events.b
-->   list <- events.c
-->   extras <- events.extras
-->   all <- (events.items)
-->   from events

-- # The latest row by ARRAY_AGG
SELECT id, ARRAY_AGG(status IGNORE NULLS ORDER BY at DESC LIMIT 1)[OFFSET(0)] AS status, ANY_VALUE(note HAVING MAX at) AS note FROM log GROUP BY id
--> select
-->   id <- log.id
-->   status <- log.at log.status
-->   note <- log.at log.note
-->   all <- (log.id)
-->   from log id=id

-- # A script
DECLARE since DATE DEFAULT (SELECT MAX(day) FROM mart.totals);
CREATE TEMP FUNCTION twice(x INT64) RETURNS INT64 AS (x * 2);
CREATE TEMP TABLE fresh AS SELECT id, twice(n) AS n FROM raw.orders FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP() WHERE day > since;
IF EXISTS (SELECT 1 FROM fresh) THEN
  MERGE mart.totals t USING _SESSION.fresh s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = s.n WHEN NOT MATCHED THEN INSERT ROW;
END IF;
EXPORT DATA OPTIONS (uri = 'gs://out/totals/*.csv', format = 'CSV') AS SELECT id FROM mart.totals;
LOAD DATA OVERWRITE raw.orders FROM FILES (format = 'PARQUET', uris = ['gs://in/orders.parquet'])
--> merge mart.totals
-->   n <- raw.orders.n
-->   id <- raw.orders.id
-->   all <- (mart.totals#2.day) (mart.totals.id) (raw.orders.day) (raw.orders.id)
-->   from mart.totals id=id
-->   from raw.orders id=id
-->   from mart.totals#2
--> overwrite gs://out/totals/*.csv
-->   id <- mart.totals.id
-->   from mart.totals id=id
--> overwrite raw.orders
-->   * <- gs://in/orders.parquet.*
-->   from gs://in/orders.parquet

-- # Unions by name
SELECT a, b FROM t FULL OUTER UNION ALL BY NAME SELECT c AS b, d FROM u
--> select
-->   a <- t.a
-->   b <- t.b u.c
-->   d <- u.d
-->   from t a=a b=b
-->   from u c=b d=d

-- # Pipes
FROM orders o |> JOIN users u ON u.id = o.user_id |> WHERE o.paid |> EXTEND o.net + o.tax AS gross, u.country AS land
|> AGGREGATE SUM(gross) AS total GROUP BY land |> RENAME land AS country
--> select
-->   country <- users.country
-->   total <- orders.net orders.tax
-->   all <- (orders.paid) (orders.user_id) (users.country) (users.id)
-->   from orders user_id=users.id
-->   from users country=country id=orders.user_id

-- # PIVOT
SELECT * FROM (SELECT product, sales, year FROM produce) PIVOT (SUM(sales) AS total FOR year IN (2020, 2021 AS last))
--> select
-->   product <- produce.product
-->   total_2020 <- produce.sales
-->   total_last <- produce.sales
-->   all <- (produce.product) (produce.year)
-->   from produce product=product

-- # A table function
SELECT label FROM ML.PREDICT(MODEL `m.churn`, TABLE mart.users)
--> warning, line 1: what the table function predict reads, beside its arguments, is not known
--> select, inexact
-->   label <- mart.users.*
-->   all <- (mart.users.*)
-->   from mart.users

-- # Unions by name that drop columns
CREATE TABLE both AS SELECT id, name FROM users INNER UNION ALL BY NAME SELECT city, id FROM guests;
CREATE TABLE first AS SELECT id, name FROM users LEFT UNION ALL BY NAME SELECT city, id FROM guests
--> create both
-->   id <- guests.id users.id
-->   unused guests.city users.name
-->   from users id=id
-->   from guests id=id
--> create first
-->   id <- guests.id users.id
-->   name <- users.name
-->   unused guests.city
-->   from users id=id name=name
-->   from guests id=id

-- # WITH as an expression, and a range
SELECT WITH AGGREGATION_THRESHOLD OPTIONS (threshold = 5)
  WITH(gross AS net + tax, gross * rate) AS total, RANGE<DATE> '[2024-01-01, 2025-01-01)' AS year FROM orders
--> select
-->   total <- orders.net orders.rate orders.tax
-->   year <-
-->   from orders

-- # A pipe that orders its groups
FROM orders |> AGGREGATE sum(net) AS total DESC GROUP BY shop ASC
--> select
-->   shop <- orders.shop
-->   total <- orders.net
-->   all <- (orders.shop)
-->   from orders shop=shop

-- # A table function counts as a view
CREATE TABLE FUNCTION shop.since(start DATE) AS SELECT id, net FROM shop.orders WHERE paid_on >= start;
SELECT net FROM shop.since('2024-01-01')
--> replace shop.since, a view, in a routine
-->   id <- shop.orders.id
-->   net <- shop.orders.net
-->   all <- (shop.orders.paid_on)
-->   from shop.orders id=id net=net
--> select
-->   net <- shop.since.net
-->   from shop.since net=net

-- # A function sees a temporary table as it is at the call
CREATE TEMP TABLE rates AS SELECT code, rate FROM raw.rates;
CREATE FUNCTION `p.lib.rate_of`(c STRUCT<id STRING, day DATE>) AS ((SELECT rate FROM rates WHERE code = c.id));
CREATE TABLE mart.early AS SELECT `p.lib.rate_of`(c) AS rate FROM raw.orders;
INSERT INTO rates SELECT code, rate FROM raw.late;
SELECT CAST(lib.rate_of(c) AS STRING FORMAT style) AS rate FROM raw.orders
--> create mart.early
-->   rate <- (raw.rates.code) raw.orders.c raw.rates.rate
-->   from raw.orders
-->   from raw.rates
--> select
-->   rate <- (raw.late.code) (raw.rates.code) raw.late.rate raw.orders.c raw.orders.style raw.rates.rate
-->   from raw.orders
-->   from raw.rates
-->   from raw.late

-- # Jinja in a quoted name
SELECT id FROM `{{ params.project }}.shop.orders`
--> error: this is a Jinja template, and no SQL yet: compile it first, as with `dbt compile`, and read a dbt project with --format dbt

-- # An aggregate function
CREATE TEMP AGGREGATE FUNCTION gross(net INT64) AS (SUM(net) * (SELECT rate FROM raw.taxes));
SELECT gross(net) AS due FROM raw.orders
--> select
-->   due <- raw.orders.net raw.taxes.rate
-->   from raw.orders
-->   from raw.taxes
