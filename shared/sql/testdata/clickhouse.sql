-- # Engines, parameters and settings
CREATE TABLE daily ENGINE = SummingMergeTree() ORDER BY (day, id) AS
WITH price * n AS gross, (SELECT max(rate) FROM rates) AS top
SELECT toDate(at) AS day, id, quantile(0.9)(gross) / top AS high, sumIf(n, n > 0 ? paid : 0) AS n, arrayMap(x -> x + id, any(xs)) AS xs, any(pair).1 AS first
FROM sales FINAL PREWHERE at > now() - INTERVAL 1 DAY GROUP BY day, id SETTINGS max_threads = 2
--> create daily
-->   day <- sales.at
-->   id <- sales.id
-->   high <- rates.rate sales.n sales.price
-->   n <- sales.n sales.paid
-->   xs <- sales.id sales.xs
-->   first <- sales.pair
-->   all <- (sales.at) (sales.id)
-->   from sales id=id
-->   from rates

-- # ARRAY JOIN
SELECT id, tag, scores FROM users ARRAY JOIN tags AS tag, scores FORMAT JSONEachRow
--> select
-->   id <- users.id
-->   tag <- users.tags
-->   scores <- users.scores
-->   all <- (users.scores) (users.tags)
-->   from users id=id

-- # A materialized view fills a table
CREATE MATERIALIZED VIEW feed ON CLUSTER main TO totals AS SELECT e.id, u.name FROM events e GLOBAL ANY LEFT JOIN users u USING id
--> create_if_missing totals
-->   id <- events.id
-->   name <- users.name
-->   all <- (events.id) (users.id)
-->   from events id=id
-->   from users id=id name=name

-- # Mutations
ALTER TABLE users UPDATE name = lower(name) WHERE id < 9;
ALTER TABLE users DELETE WHERE gone;
ALTER TABLE users DROP PARTITION '2024';
EXCHANGE TABLES users AND next
--> update users
-->   name <- users.name
-->   all <- (users.id)
-->   from users id=id
--> delete users
-->   all <- (users.gone)
-->   from users gone=gone
--> delete users
--> replace next
-->   * <- users.*
-->   from users *=*
--> replace users
-->   * <- next.*
-->   from next *=*

-- # Conditionals, and aliases before their items
INSERT INTO hourly (total, net, ok) SETTINGS async_insert = 1
SELECT base + tax AS total, refunded ? 0 : amount AS base, and(paid, sent) FROM cluster('eu', shop, orders) SAMPLE 1/10 OFFSET 1/2
WHERE user_id IN trusted ORDER BY total WITH FILL FROM 0 TO 9 STEP 1 INTERPOLATE (base AS base)
--> insert hourly
-->   total <- shop.orders.amount shop.orders.refunded shop.orders.tax
-->   net <- shop.orders.amount shop.orders.refunded
-->   ok <- shop.orders.paid shop.orders.sent
-->   all <- (shop.orders.user_id) (trusted.*)
-->   from shop.orders
-->   from trusted

-- # An insert into a file
INSERT INTO FUNCTION s3('s3://out/tags.parquet', 'Parquet') SELECT * EXCEPT secret FROM (SELECT tag, secret FROM posts INNER ARRAY JOIN tags AS tag)
--> insert s3://out/tags.parquet
-->   tag <- posts.tags
-->   all <- (posts.tags)
-->   unused posts.secret
-->   from posts

-- # An alias inside an expression holds for the whole query
SELECT net / 2 AS half, round((gross - tax AS net) * rate AS due, 2) AS rounded FROM bills WHERE due > 0
--> select, inexact
-->   half <- bills.gross bills.tax
-->   rounded <- bills.gross bills.rate bills.tax
-->   all <- (bills.due) (bills.gross) (bills.rate) (bills.tax)
-->   from bills

-- # A function, a dictionary, APPLY, and a view that is refreshed into a table
CREATE FUNCTION rate_of AS (c) -> (SELECT rate FROM rates WHERE code = c);
CREATE MATERIALIZED VIEW hourly REFRESH EVERY 1 HOUR APPEND TO totals AS
SELECT * APPLY (sum) APPLY toString FROM (SELECT rate_of(currency) AS rate, dictGet('geo.cities', 'size', city) AS size FROM orders)
--> create_if_missing totals
-->   toString(sum(rate)) <- (rates.code) orders.currency rates.rate
-->   toString(sum(size)) <- geo.cities.size orders.city
-->   from orders
-->   from rates
-->   from geo.cities
