-- # Friendly SQL
CREATE OR REPLACE TABLE clean AS FROM read_csv('/in/users.csv', header = true) u
SELECT id, mail: u.email.lower().trim(), [x * rate FOR x IN prices IF x > floor] AS eur, {'a': a, b: c} AS pair,
  list_transform(tags, t -> t || suffix) AS tags, doc -> '$.a' AS a, name[:3] AS short,
--> replace clean
-->   id <- file:///in/users.csv.id
-->   mail <- file:///in/users.csv.email
-->   eur <- file:///in/users.csv.floor file:///in/users.csv.prices file:///in/users.csv.rate
-->   pair <- file:///in/users.csv.a file:///in/users.csv.c
-->   tags <- file:///in/users.csv.suffix file:///in/users.csv.tags
-->   a <- file:///in/users.csv.doc
-->   short <- file:///in/users.csv.name
-->   from file:///in/users.csv id=id

-- # FROM alone, and inserts by name
INSERT INTO totals BY NAME FROM 'data/more.parquet';
INSERT OR REPLACE INTO totals BY NAME SELECT id, sum(n) AS n FROM stage GROUP BY ALL ORDER BY ALL;
COPY (SELECT id FROM totals USING SAMPLE 10%) TO '/out/ids.parquet' (FORMAT parquet)
--> insert totals
-->   * <- data/more.parquet.*
-->   from data/more.parquet *=*
--> merge totals
-->   id <- stage.id
-->   n <- stage.n
-->   all <- (stage.id)
-->   from stage id=id
--> overwrite file:///out/ids.parquet
-->   id <- totals.id
-->   from totals id=id

-- # A positional join matches nothing
SELECT a.x, b.y FROM a POSITIONAL JOIN b
--> select
-->   x <- a.x
-->   y <- b.y
-->   from a x=x
-->   from b y=y

-- # Columns that the data or a pattern chooses
CREATE TABLE wide AS PIVOT cities ON year USING sum(population);
CREATE TABLE long AS UNPIVOT sales ON jan, feb INTO NAME month VALUE amount;
CREATE TABLE some AS SELECT max(COLUMNS('n.*')) FROM cities
--> create wide
-->   * <- cities.* cities.population
-->   all <- (cities.*) (cities.year)
-->   from cities
--> create long
-->   month <-
-->   amount <- sales.feb sales.jan
-->   jan <-
-->   feb <-
-->   * <- sales.*
-->   from sales *=*
--> create some
-->   * <- cities.*
-->   from cities

-- # COLUMNS repeats an expression
CREATE TABLE sales (shop TEXT, q1 INT, q2 INT);
CREATE TABLE best AS SELECT max(COLUMNS(* EXCLUDE (shop))) FROM sales;
CREATE TABLE taxed AS SELECT COLUMNS('q(\d)') * 1.2 AS 'gross_\1', coalesce(*COLUMNS(['q1', 'q2'])) AS any FROM sales;
UNPIVOT sales ON COLUMNS(* EXCLUDE (shop)) INTO NAME quarter VALUE net
--> create best
-->   q1 <- sales.q1
-->   q2 <- sales.q2
-->   unused sales.shop
-->   from sales
--> create taxed
-->   gross_1 <- sales.q1
-->   gross_2 <- sales.q2
-->   any <- sales.q1 sales.q2
-->   from sales
--> select
-->   shop <- sales.shop
-->   quarter <-
-->   net <- sales.q1 sales.q2
-->   from sales shop=shop

-- # COLUMNS of a table without a schema
SELECT trim(COLUMNS(*)) FROM raw WHERE COLUMNS(*) IS NOT NULL
--> select
-->   * <- raw.*
-->   all <- (raw.*)
-->   from raw

-- # An exception of one table
SELECT * EXCLUDE (u.id), second: #2 FROM o: (SELECT id, user_id FROM orders) JOIN (SELECT id, name FROM users) u ON u.id = user_id LIMIT 10%
--> select
-->   id <- orders.id
-->   user_id <- orders.user_id
-->   name <- users.name
-->   second <- orders.user_id
-->   all <- (orders.user_id) (users.id)
-->   from orders id=id user_id=user_id
-->   from users id=user_id name=name

-- # MERGE by keys and positions
CREATE TABLE stock (sku INT, units INT);
MERGE INTO stock USING (SELECT sku, delivered FROM arrivals) USING (sku) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT
--> merge stock
-->   sku <- arrivals.sku
-->   units <- arrivals.delivered
-->   all <- (arrivals.sku) (stock.sku)
-->   from stock sku=sku
-->   from arrivals delivered=units sku=sku

-- # A list of files
SELECT id, row_number(ORDER BY paid) OVER () AS n FROM read_parquet(['/in/2023.parquet', '/in/2024.parquet'])
--> select
-->   id <- file:///in/2023.parquet.id file:///in/2024.parquet.id
-->   n <- file:///in/2023.parquet#2.paid file:///in/2024.parquet#2.paid
-->   from file:///in/2023.parquet id=id
-->   from file:///in/2024.parquet id=id
-->   from file:///in/2023.parquet#2
-->   from file:///in/2024.parquet#2

-- # Macros, powers, and a PIVOT with its values
CREATE MACRO rate_of(c) AS (SELECT rate FROM rates WHERE code = c), (c, extra) AS extra + (SELECT rate FROM old);
CREATE MACRO big(least) AS TABLE SELECT shop, year, net FROM orders WHERE net > least;
CREATE TABLE wide AS PIVOT big(9) ON year IN (2023, 2024) USING sum(net) GROUP BY shop;
SELECT currency.rate_of() ** 2 AS squared FROM bills
--> replace big, a view, in a routine
-->   shop <- orders.shop
-->   year <- orders.year
-->   net <- orders.net
-->   all <- (orders.net)
-->   from orders net=net shop=shop year=year
--> create wide
-->   shop <- big.shop
-->   2023 <- big.net
-->   2024 <- big.net
-->   all <- (big.shop) (big.year)
-->   from big shop=shop
--> select
-->   squared <- (rates.code) bills.currency old.rate rates.rate
-->   from bills
-->   from rates
-->   from old
