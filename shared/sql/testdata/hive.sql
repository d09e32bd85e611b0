-- # An external table, with variables and dynamic partitions
SET hive.exec.dynamic.partition.mode=nonstrict;
SET hivevar:db=web;
ADD JAR /lib/udf.jar;
CREATE EXTERNAL TABLE IF NOT EXISTS ${hivevar:db}.hits (ip STRING COMMENT 'who', props MAP<STRING, STRING>) PARTITIONED BY (day STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE LOCATION 'hdfs://nn:8020/logs/hits';
MSCK REPAIR TABLE web.hits;
INSERT OVERWRITE TABLE pages PARTITION (dt) SELECT props['page'] AS page, day FROM ${db}.hits WHERE day = ${day} CLUSTER BY page
--> create_if_missing web.hits, a view
-->   ip <- hdfs://nn:8020/logs/hits.ip
-->   props <- hdfs://nn:8020/logs/hits.props
-->   day <- hdfs://nn:8020/logs/hits.day
-->   from hdfs://nn:8020/logs/hits
--> overwrite_partition pages, inexact
-->   page <- web.hits.props
-->   dt <- web.hits.day
-->   all <- (web.hits.day)
-->   from web.hits

-- # One FROM feeds several inserts
FROM (SELECT id, kind, n FROM events) e
INSERT INTO TABLE clicks (id) SELECT e.id WHERE e.kind = 'click'
INSERT OVERWRITE LOCAL DIRECTORY '/out/counts' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' SELECT kind, sum(n) AS n GROUP BY kind
--> insert clicks
-->   id <- events.id
-->   all <- (events.kind)
-->   unused events.n
-->   from events id=id
--> overwrite file:///out/counts
-->   kind <- events.kind
-->   n <- events.n
-->   all <- (events.kind)
-->   unused events.id
-->   from events kind=kind

-- # LOAD DATA, a semi join and grouping sets
LOAD DATA INPATH 'hdfs://nn:8020/in/users' OVERWRITE INTO TABLE users PARTITION (day = '1');
SELECT a, b, count(1) n FROM t LEFT SEMI JOIN users u ON u.id = t.id GROUP BY a, b GROUPING SETS ((a, b), a, ())
--> overwrite_partition users
-->   * <- hdfs://nn:8020/in/users.*
-->   from hdfs://nn:8020/in/users
--> select
-->   a <- t.a
-->   b <- t.b
-->   n <-
-->   all <- (t.a) (t.b) (t.id) (users.id)
-->   from t
-->   from users

-- # TRANSFORM
INSERT OVERWRITE TABLE words SELECT TRANSFORM (line) USING 'split.py' AS word, n FROM docs
--> overwrite words, inexact
-->   word <- docs.line
-->   n <- docs.line
-->   from docs

-- # MAP and REDUCE
FROM (FROM pages MAP body USING 'split.py' AS word, n CLUSTER BY word) m
INSERT OVERWRITE TABLE counts REDUCE word, n USING 'sum.py' AS word, 1_total
--> overwrite counts, inexact
-->   word <- pages.body
-->   1_total <- pages.body
-->   unused pages.word
-->   from pages

-- # Columns by a pattern
CREATE TABLE hits (url STRING, price_net INT, price_tax INT, ds STRING, hr STRING);
CREATE TABLE undated AS SELECT `(ds|hr)?+.+` FROM hits;
CREATE TABLE prices AS SELECT h.`price.*`, url FROM hits h
--> create undated
-->   url <- hits.url
-->   price_net <- hits.price_net
-->   price_tax <- hits.price_tax
-->   unused hits.ds hits.hr
-->   from hits price_net=price_net price_tax=price_tax url=url
--> create prices
-->   price_net <- hits.price_net
-->   price_tax <- hits.price_tax
-->   url <- hits.url
-->   from hits price_net=price_net price_tax=price_tax url=url

-- # A function of a class
CREATE TEMPORARY FUNCTION city_of AS 'com.example.City';
CREATE TEMPORARY MACRO lacks(a STRING) a IS NULL;
SELECT city_of(ip) AS city FROM visits
--> select
-->   city <- visits.ip
-->   from visits
