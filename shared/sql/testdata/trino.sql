-- # UNNEST, lambdas and table properties
USE hive.web;
CREATE TABLE Scores WITH (format = 'ORC', partitioned_by = ARRAY['day']) AS
SELECT s.id, t.name, t.score, t.n, filter(s.tags, x -> x <> s.skip) AS tags, CAST(ROW(s.a) AS ROW(a BIGINT)).a AS a,
  date_add('day', 1, s.day) AT TIME ZONE 'UTC' AS day, TRY_CAST(s.z AS DOUBLE) z, DECIMAL '1.5' AS factor
FROM iceberg.raw.students FOR VERSION AS OF 7 s TABLESAMPLE BERNOULLI (50)
CROSS JOIN UNNEST(s.names, s.scores) WITH ORDINALITY AS t (name, score, n)
--> create hive.web.scores
-->   id <- iceberg.raw.students.id
-->   name <- iceberg.raw.students.names
-->   score <- iceberg.raw.students.scores
-->   n <- iceberg.raw.students.names iceberg.raw.students.scores
-->   tags <- iceberg.raw.students.skip iceberg.raw.students.tags
-->   a <- iceberg.raw.students.a
-->   day <- iceberg.raw.students.day
-->   z <- iceberg.raw.students.z
-->   factor <-
-->   all <- (iceberg.raw.students.names) (iceberg.raw.students.scores)
-->   from iceberg.raw.students id=id

-- # A view, and Athena's UNLOAD
CREATE OR REPLACE VIEW v COMMENT 'x' SECURITY INVOKER AS SELECT k, json_query(doc, 'lax $.a' WITH ARRAY WRAPPER) AS a FROM docs OFFSET 1 LIMIT ALL;
UNLOAD (SELECT k FROM v) TO 's3://out/keys/' WITH (format = 'PARQUET')
--> replace v, a view
-->   k <- docs.k
-->   a <- docs.doc
-->   from docs k=k
--> overwrite s3://out/keys
-->   k <- v.k
-->   from v k=k

-- # Settings of the session, and ways to group
WITH SESSION query_max_run_time = '1h'
WITH by_shop AS (SELECT shop, day, sum(net) AS net FROM orders GROUP BY ALL CUBE (shop, day))
SELECT shop, max(net) AS best, max(day) + INTERVAL -'1' DAY AS eve FROM by_shop GROUP BY AUTO
--> select
-->   shop <- orders.shop
-->   best <- orders.net
-->   eve <- orders.day
-->   all <- (orders.day) (orders.shop)
-->   from orders

-- # The fields of a row get names
SELECT (address).* AS (street, city) FROM users
--> select
-->   street <- users.address
-->   city <- users.address
-->   from users

-- # A function before the query
WITH FUNCTION twice(n int) RETURNS int RETURN n * 2 SELECT twice(net) AS net FROM orders
--> select
-->   net <- orders.net
-->   from orders
