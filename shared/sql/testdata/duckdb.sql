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
--> warning, line 3: COLUMNS(...) is not understood, so only the tables of the statement are followed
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
--> some, inexact
-->   from cities
