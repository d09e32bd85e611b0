-- # Table options, lateral aliases and units
CREATE TABLE facts DISTSTYLE KEY DISTKEY (id) COMPOUND SORTKEY (id, day) AS
SELECT id, price * n AS gross, gross * 0.8 AS net, DATEDIFF(day, ordered, shipped) AS days, CONVERT(varchar, zip) AS zip, SYSDATE AS at
FROM sales
--> create facts, inexact
-->   id <- sales.id
-->   gross <- sales.n sales.price
-->   net <- sales.n sales.price
-->   days <- sales.ordered sales.shipped
-->   zip <- sales.zip
-->   at <-
-->   from sales id=id zip=zip

-- # COPY and UNLOAD
CREATE TABLE users (id INT ENCODE az64, email VARCHAR(99) ENCODE lzo) DISTSTYLE ALL;
COPY users FROM 's3://landing/users/' IAM_ROLE default GZIP DELIMITER '|';
COPY users FROM 's3://landing/users.parquet' IAM_ROLE default FORMAT AS PARQUET;
UNLOAD ('SELECT id FROM users WHERE email LIKE ''%.com''') TO 's3://out/ids/' IAM_ROLE default PARALLEL OFF
--> insert users
-->   id <- s3://landing/users.1
-->   email <- s3://landing/users.2
-->   from s3://landing/users
--> insert users
-->   * <- s3://landing/users.parquet.*
-->   from s3://landing/users.parquet
--> overwrite s3://out/ids
-->   id <- users.id
-->   all <- (users.email)
-->   from users id=id

-- # Arrays of SUPER
SELECT c.id, o.price FROM customers c, c.orders o
--> select
-->   id <- customers.id
-->   price <- customers.orders
-->   all <- (customers.orders)
-->   from customers id=id

-- # A staged merge
SELECT * INTO #stage FROM spectrum.events WHERE day = CURRENT_DATE;
DELETE FROM events USING #stage s WHERE events.id = s.id;
INSERT INTO events (id, kind) SELECT id, kind FROM #stage;
CREATE VIEW kinds AS SELECT APPROXIMATE COUNT(DISTINCT kind) AS n FROM events WITH NO SCHEMA BINDING
--> delete events
-->   all <- (events.id) (spectrum.events.day) (spectrum.events.id)
-->   from events id=id
-->   from spectrum.events id=id
--> insert events
-->   id <- spectrum.events.id
-->   kind <- spectrum.events.kind
-->   all <- (spectrum.events.day)
-->   from spectrum.events id=id kind=kind
--> create kinds, a view
-->   n <- events.kind
-->   from events

-- # Arrays and objects of SUPER, with their keys
SELECT n, part, label, amount FROM carts c, c.boxes AS box AT n, box AS part, UNPIVOT c.fees AS amount AT label
--> select
-->   n <- carts.boxes
-->   part <- carts.boxes
-->   label <- carts.fees
-->   amount <- carts.fees
-->   all <- (carts.boxes) (carts.fees)
-->   from carts

-- # EXCLUDE behind the whole list
SELECT *, net + tax AS gross EXCLUDE (net, tax) FROM (SELECT id, net, tax FROM orders)
--> select
-->   id <- orders.id
-->   gross <- orders.net orders.tax
-->   from orders id=id

-- # Jinja in a path is told, and in any other string it changes nothing
COPY orders (id) FROM 's3://in/{{ ds }}/orders.csv';
SELECT id FROM orders WHERE day = '{{ ds }}'
--> warning, line 1: a path holds Jinja, and is taken as it stands: compile it first
--> insert orders, inexact
-->   id <- s3://in/{{ ds }}/orders.csv.1
-->   from s3://in/{{ ds }}/orders.csv
--> select
-->   id <- orders.id
-->   all <- (orders.day)
-->   from orders id=id
