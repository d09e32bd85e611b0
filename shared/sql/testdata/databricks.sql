-- # MERGE by stars
USE CATALOG main; USE sales;
MERGE WITH SCHEMA EVOLUTION INTO users t USING updates s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE
--> merge main.sales.users
-->   * <- main.sales.updates.*
-->   all <- (main.sales.updates.id) (main.sales.users.id)
-->   from main.sales.users id=id
-->   from main.sales.updates *=* id=id

-- # Streaming tables and files
CREATE OR REFRESH STREAMING TABLE bronze COMMENT 'raw' AS SELECT raw:owner.name::string AS owner FROM STREAM read_files('s3://in/events', format => 'json');
COPY INTO silver FROM 's3://in/more' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true');
OPTIMIZE silver ZORDER BY (id)
--> replace bronze
-->   owner <- s3://in/events.raw
-->   from s3://in/events
--> insert silver
-->   * <- s3://in/more.*
-->   from s3://in/more

-- # Clones, time travel and REPLACE WHERE
CREATE TABLE IF NOT EXISTS backup SHALLOW CLONE users VERSION AS OF 3;
INSERT INTO events BY NAME REPLACE WHERE day > '2024' SELECT * EXCEPT (rescued) FROM stage TIMESTAMP AS OF '2024-01-01' s
--> create_if_missing backup
-->   * <- users.*
-->   from users *=*
--> overwrite_partition events
-->   rescued <-
-->   * <- stage.*
-->   unused stage.rescued
-->   from stage *=*

-- # Change feeds, versions and streams
INSERT WITH SCHEMA EVOLUTION INTO daily (day, n, rate) REPLACE USING (day)
SELECT c.day, v.n?::int, r.rate FROM table_changes('shop.orders', 2) c, STREAM(visits) WATERMARK seen DELAY OF INTERVAL 1 HOUR v, rates@v3 r
--> overwrite_partition daily
-->   day <- shop.orders.day
-->   n <- visits.n
-->   rate <- rates.rate
-->   from shop.orders day=day
-->   from visits
-->   from rates rate=rate

-- # APPLY CHANGES
APPLY CHANGES INTO users FROM stream(user_feed) KEYS (id) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY seq COLUMNS * EXCEPT (op, seq) STORED AS SCD TYPE 1
--> merge users
-->   op <-
-->   seq <-
-->   * <- user_feed.*
-->   all <- (user_feed.id) (user_feed.op) (user_feed.seq)
-->   from user_feed *=* id=id

-- # A function of a query, a flow, and a MERGE that leaves a column out
CREATE FUNCTION vat() RETURNS INT RETURN SELECT max(rate) FROM taxes;
CREATE FLOW late AS INSERT ONCE INTO bills BY NAME SELECT vat() AS tax FROM orders;
MERGE INTO users u USING (SELECT id, secret FROM guests) g ON u.id = g.id WHEN NOT MATCHED THEN INSERT * EXCEPT (secret)
--> insert bills, in a routine
-->   tax <- taxes.rate
-->   from orders
-->   from taxes
--> merge users
-->   id <- guests.id
-->   all <- (guests.id) (users.id)
-->   unused guests.secret
-->   from users id=id
-->   from guests id=id
