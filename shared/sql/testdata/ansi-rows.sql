-- # An inner join matches both ways
SELECT o.id AS order_id, u.country FROM orders o JOIN users u ON u.id = o.user_id
--> select
-->   order_id <- orders.id
-->   country <- users.country
-->   all <- (orders.user_id) (users.id)
-->   from orders id=order_id user_id=users.id
-->   from users country=country id=orders.user_id

-- # An outer join matches in one direction
SELECT u.id, o.user_id AS buyer FROM users u LEFT JOIN orders o ON o.user_id = u.id
--> select
-->   id <- users.id
-->   buyer <- orders.user_id
-->   all <- (orders.user_id) (users.id)
-->   from users id=id
-->   from orders user_id=buyer

-- # A full join matches only by USING
SELECT day, a.n, b.m FROM a FULL JOIN b USING (day)
--> select
-->   day <- a.day b.day
-->   n <- a.n
-->   m <- b.m
-->   all <- (a.day) (b.day)
-->   from a day=day n=n
-->   from b day=day m=m

-- # OR proves nothing
SELECT a.id, b.v + 1 AS v FROM a JOIN b ON a.id = b.id OR a.id = b.other
--> select
-->   id <- a.id
-->   v <- b.v
-->   all <- (a.id) (b.id) (b.other)
-->   from a id=id
-->   from b

-- # The sides of a self-join are sources of their own
SELECT e.id, upper(m.name) AS boss FROM staff e JOIN staff m ON m.id = e.boss_id
--> select
-->   id <- staff.id
-->   boss <- staff#2.name
-->   all <- (staff#2.id) (staff.boss_id)
-->   from staff boss_id=staff#2.id id=id
-->   from staff#2 id=staff.boss_id

-- # So are the branches of a union
SELECT sender AS account, -amount AS change FROM transfers UNION ALL SELECT receiver, amount FROM transfers
--> select
-->   account <- transfers#2.receiver transfers.sender
-->   change <- transfers#2.amount transfers.amount
-->   from transfers sender=account
-->   from transfers#2 amount=change receiver=account

-- # And a window's partition
SELECT id, user_id, sum(amount) OVER (PARTITION BY user_id ORDER BY day) AS so_far, rank() OVER (ORDER BY amount) AS rank FROM orders
--> select
-->   id <- orders.id
-->   user_id <- orders.user_id
-->   so_far <- orders#2.amount orders#2.day orders#2.user_id
-->   rank <- orders#3.amount
-->   from orders id=id user_id=user_id
-->   from orders#2 user_id=user_id
-->   from orders#3

-- # A partition whose key is not selected
SELECT id, lag(amount) OVER w AS before FROM orders WINDOW w AS (PARTITION BY user_id ORDER BY day)
--> select
-->   id <- orders.id
-->   before <- orders#2.amount orders#2.day orders#2.user_id
-->   from orders id=id
-->   from orders#2 user_id=orders.user_id

-- # And a scalar subquery
SELECT id, amount / (SELECT sum(amount) FROM orders) AS share,
  (SELECT max(p.day) FROM payments p WHERE p.order_id = o.id) AS paid FROM orders o
--> select
-->   id <- orders.id
-->   share <- orders#2.amount orders.amount
-->   paid <- (orders.id) (payments.order_id) payments.day
-->   from orders id=id
-->   from orders#2
-->   from payments order_id=id

-- # A group's key matches, and what is computed from it does not
SELECT country, lower(email) AS email, name, count(*) AS n FROM users GROUP BY 1, 2
--> select
-->   country <- users.country
-->   email <- users.email
-->   name <- users.name
-->   n <-
-->   all <- (users.country) (users.email)
-->   from users country=country

-- # Totals match only on the keys that every group has
SELECT year, country, sum(amount) AS total FROM orders GROUP BY year, ROLLUP (country)
--> select
-->   year <- orders.year
-->   country <- orders.country
-->   total <- orders.amount
-->   all <- (orders.country) (orders.year)
-->   from orders year=year

-- # A cast matches only if it keeps the text
CREATE TABLE t (i INT, s TEXT, f REAL);
SELECT CAST(i AS TEXT) AS i, CAST(s AS INT) AS s, CAST(f AS TEXT) AS f, CAST(s AS VARCHAR(3)) AS short FROM t
--> select
-->   i <- t.i
-->   s <- t.s
-->   f <- t.f
-->   short <- t.s
-->   from t i=i

-- # Text that ignores case matches only as a plain copy
CREATE TABLE t (id INT, email TEXT COLLATE NOCASE);
CREATE TABLE copied AS SELECT email FROM t;
CREATE TABLE grouped AS SELECT email, count(id) AS n FROM t GROUP BY email;
CREATE TABLE joined AS SELECT u.email, t.id + 1 AS n FROM u JOIN t ON t.email = u.email
--> create copied
-->   email <- t.email
-->   from t email=email
--> create grouped
-->   email <- t.email
-->   n <- t.id
-->   all <- (t.email)
-->   from t
--> create joined
-->   email <- u.email
-->   n <- t.id
-->   all <- (t.email) (u.email)
-->   from u email=email
-->   from t

-- # IN and EXISTS match, and NOT IN does not
SELECT id FROM users u WHERE id IN (SELECT user_id FROM orders) AND id NOT IN (SELECT user_id FROM bans)
  AND NOT EXISTS (SELECT * FROM refunds r WHERE r.user_id = u.id)
--> select
-->   id <- users.id
-->   all <- (bans.user_id) (orders.user_id) (refunds.user_id) (users.id)
-->   from users id=id
-->   from orders user_id=id
-->   from bans
-->   from refunds user_id=id

-- # With ORDER BY and LIMIT, all rows compete
SELECT id FROM orders ORDER BY amount DESC LIMIT 10
--> select
-->   id <- orders.id
-->   all <- (orders#2.amount)
-->   from orders id=id
-->   from orders#2

-- # A subquery's two plain names may be of two tables
SELECT o_key FROM orders WHERE EXISTS (SELECT 1 FROM lines WHERE l_order = o_key)
--> select, inexact
-->   o_key <- orders.o_key
-->   all <- (lines.l_order) (lines.o_key) (orders.l_order) (orders.o_key)
-->   from orders o_key=o_key
-->   from lines

-- # An update of a temporary table ends the match of its column
CREATE TEMPORARY TABLE t AS SELECT id, code, price FROM items;
UPDATE t SET code = m.new_code FROM codes m WHERE m.old_code = t.code;
CREATE TABLE result AS SELECT * FROM t
--> create result
-->   id <- items.id
-->   code <- (codes.old_code) (items#2.code) codes.new_code items.code
-->   price <- items.price
-->   from items id=id price=price
-->   from items#2 code=codes.old_code id=id price=price
-->   from codes new_code=code old_code=items#2.code

-- # A later equality proves that an outer join's side is there
WITH paid AS (SELECT o.user_id, sum(p.amount) AS total FROM payments p LEFT JOIN orders o ON p.order_id = o.id GROUP BY o.user_id)
SELECT u.id, paid.total FROM users u LEFT JOIN paid ON u.id = paid.user_id
--> select
-->   id <- users.id
-->   total <- payments.amount
-->   all <- (orders.id) (orders.user_id) (payments.order_id) (users.id)
-->   from users id=id
-->   from payments order_id=orders.id
-->   from orders id=payments.order_id user_id=id
