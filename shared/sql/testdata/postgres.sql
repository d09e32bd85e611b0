-- # Names fold to lower case, and a call names its column
CREATE TABLE Totals AS SELECT "UserId", Max(Amount), data ->> 'a' AS a, (data #> '{b}')::int AS b, tags[1:2] AS tags, day::date
FROM Sales."Orders" WHERE name ~* E'it\'s' AND data ? 'k' AND tags @> ARRAY['x'] GROUP BY 1 WITH DATA
--> create totals
-->   UserId <- sales.Orders.UserId
-->   max <- sales.Orders.amount
-->   a <- sales.Orders.data
-->   b <- sales.Orders.data
-->   tags <- sales.Orders.tags
-->   day <- sales.Orders.day
-->   all <- (sales.Orders.UserId) (sales.Orders.data) (sales.Orders.name) (sales.Orders.tags)
-->   from sales.Orders UserId=UserId

-- # DISTINCT ON
SELECT DISTINCT ON (user_id) user_id, amount FROM orders ORDER BY user_id, day DESC NULLS LAST
--> select
-->   user_id <- orders.user_id
-->   amount <- orders.amount
-->   all <- (orders#2.day) (orders#2.user_id)
-->   from orders amount=amount user_id=user_id
-->   from orders#2 user_id=user_id

-- # LATERAL
SELECT u.id, last.amount, e.value, n FROM users u
LEFT JOIN LATERAL (SELECT amount FROM orders o WHERE o.user_id = u.id ORDER BY o.day DESC LIMIT 1) last ON true,
jsonb_array_elements(u.prefs) WITH ORDINALITY AS e (value, n)
--> select
-->   id <- users.id
-->   amount <- orders.amount
-->   value <- users.prefs
-->   n <- users.prefs
-->   all <- (orders#2.day) (orders#2.user_id) (orders.user_id) (users.id) (users.prefs)
-->   from users id=id
-->   from orders amount=amount user_id=id
-->   from orders#2 user_id=users.id

-- # An upsert
INSERT INTO stock AS s (item, count, note) SELECT item, n, note FROM deliveries
ON CONFLICT (item) DO UPDATE SET count = s.count + EXCLUDED.count WHERE s.open RETURNING *
--> merge stock
-->   count <- deliveries.n stock.count
-->   item <- deliveries.item
-->   note <- deliveries.note
-->   all <- (deliveries.item) (stock.item) (stock.open)
-->   from deliveries item=item
-->   from stock item=item open=open

-- # A change inside WITH
WITH moved AS (DELETE FROM orders WHERE day < now() - interval '1 year' RETURNING id, amount)
INSERT INTO archive (id, amount) SELECT * FROM moved
--> delete orders
-->   all <- (orders.day)
-->   from orders day=day
--> insert archive
-->   id <- orders.id
-->   amount <- orders.amount
-->   all <- (orders.day)
-->   from orders amount=amount id=id

-- # UPDATE FROM with a list of columns
UPDATE ONLY accounts a SET (name, city) = (p.first || p.last, p.city) FROM people p WHERE p.id = a.person_id
--> update accounts
-->   name <- people.first people.last
-->   city <- people.city
-->   all <- (accounts.person_id) (people.id)
-->   from accounts person_id=person_id
-->   from people city=city id=person_id

-- # A psql script
\set ON_ERROR_STOP on
SET search_path TO mart, public;
BEGIN;
DROP TABLE IF EXISTS recent;
CREATE TEMP TABLE recent ON COMMIT DROP AS SELECT id, amount FROM raw.orders WHERE day > :'since';
CREATE INDEX ON recent (id);
TRUNCATE totals;
INSERT INTO totals (id, amount) TABLE recent;
GRANT SELECT, INSERT ON totals TO analyst;
COMMIT;
\copy totals (id) to '/out/ids.csv' csv header
--> truncate mart.totals
--> insert mart.totals
-->   id <- raw.orders.id
-->   amount <- raw.orders.amount
-->   all <- (raw.orders.day)
-->   from raw.orders amount=amount id=id
--> overwrite file:///out/ids.csv
-->   id <- mart.totals.id
-->   from mart.totals id=id

-- # COPY
COPY users (id, email) FROM '/in/users.csv' WITH (FORMAT csv, HEADER);
COPY codes (a) FROM stdin;
it's; no SQL
\.
SELECT id INTO UNLOGGED ids FROM users
--> insert users
-->   id <- file:///in/users.csv.1
-->   email <- file:///in/users.csv.2
-->   from file:///in/users.csv
--> insert codes
--> create ids
-->   id <- users.id
-->   from users id=id

-- # A function's body
CREATE OR REPLACE FUNCTION refresh(since date) RETURNS void LANGUAGE plpgsql AS $body$
DECLARE
  rate numeric := 1;
  r record;
BEGIN
  SELECT value INTO rate FROM rates WHERE day = since;
  IF rate IS NULL THEN RAISE EXCEPTION 'no rate'; END IF;
  FOR r IN SELECT id, amount FROM orders LOOP
    INSERT INTO converted (id, eur) VALUES (r.id, r.amount * rate);
  END LOOP;
  EXECUTE format('ANALYZE %I', 'converted');
EXCEPTION WHEN others THEN NULL;
END $body$;
--> warning, line 11: SQL that is put together as it runs is not understood
--> insert converted, in a routine
-->   id <- orders.id
-->   eur <- (rates.day) orders#2.amount rates.value
-->   from orders
-->   from rates
-->   from orders#2

-- # A rename swaps a new table in
CREATE TABLE mart.next (LIKE mart.totals INCLUDING ALL);
ALTER TABLE mart.next RENAME TO totals;
CREATE MATERIALIZED VIEW mart.rows AS SELECT to_jsonb(t) AS whole FROM mart.totals t;
REFRESH MATERIALIZED VIEW CONCURRENTLY mart.rows
--> replace mart.totals
-->   * <- mart.next.*
-->   from mart.next *=*
--> drop mart.next
--> create mart.rows
-->   whole <- mart.totals.*
-->   from mart.totals

-- # Changes of columns
CREATE TABLE t (a int NOT NULL REFERENCES u (id) ON DELETE CASCADE, b double precision, key text, CONSTRAINT c CHECK (a > 0));
ALTER TABLE t ADD COLUMN IF NOT EXISTS d timestamp with time zone DEFAULT now(), DROP COLUMN b, ADD PRIMARY KEY (a);
ALTER TABLE t RENAME COLUMN a TO id;
SELECT * FROM t
--> update t
-->   id <- t.a
-->   from t
--> select
-->   id <- t.id
-->   key <- t.key
-->   d <- t.d
-->   from t d=d id=id key=key

-- # Names that keywords give, and rows as values
CREATE TABLE t (a int, b int[], c text);
SELECT (t).a, b[1], CASE WHEN a > 0 THEN c END, ARRAY[a], xmlelement(name item, c), json_object('k': c), unnest FROM t, unnest(b)
--> select
-->   a <- t.a
-->   b <- t.b
-->   case <- t.a t.c
-->   array <- t.a
-->   xmlelement <- t.c
-->   json_object <- t.c
-->   unnest <- t.b
-->   all <- (t.b)
-->   from t a=a

-- # A trigger function does not say whose rows it sees
CREATE FUNCTION audit() RETURNS trigger AS $$ BEGIN INSERT INTO changes (id) VALUES (NEW.id); RETURN NEW; END $$ LANGUAGE plpgsql
--> warning, line 1: where new.id comes from is not known
--> insert changes, in a routine, inexact
-->   id <-

-- # Entries of WITH RECURSIVE in any order, with the columns of SEARCH and CYCLE
WITH RECURSIVE chain AS ((SELECT id, boss FROM staff UNION ALL SELECT s.id, s.boss FROM staff s JOIN chain c ON s.boss = c.id))
    SEARCH DEPTH FIRST BY id SET rank CYCLE id SET loops USING trail,
  staff AS (SELECT id, manager AS boss FROM people)
SELECT id, rank FROM chain ORDER BY rank USING >
--> select
-->   id <- people.id
-->   rank <- people.id people.manager
-->   all <- (people.id) (people.manager)
-->   from people

-- # A recursive view
CREATE RECURSIVE VIEW days (day) AS SELECT min(paid_on) FROM orders UNION ALL SELECT day + 1 FROM days WHERE day < current_date
--> create days, a view
-->   day <- orders.paid_on
-->   all <- (orders.paid_on)
-->   from orders

-- # Functions in FROM, and the fields of their rows
SELECT tag.*, (jsonb_each(p.specs)).*, pg_catalog.upper(r.size), j.id, name 'x' AS kind
FROM ONLY products p JOIN shelves s USING (id) AS j, unnest(p.tags) WITH ORDINALITY tag, ROWS FROM (unnest(p.sizes)) r (size)
WHERE p.specs @? '$.weight' AND p.raw IS JSON OBJECT WITH UNIQUE KEYS
--> select
-->   tag <- products.tags
-->   ordinality <- products.tags
-->   key <- products.specs
-->   value <- products.specs
-->   upper <- products.sizes
-->   id <- products.id shelves.id
-->   kind <-
-->   all <- (products.id) (products.raw) (products.sizes) (products.specs) (products.tags) (shelves.id)
-->   from products id=id
-->   from shelves id=id

-- # The query of crosstab
SELECT * FROM crosstab('SELECT shop, month, total FROM sales ORDER BY 1') AS c (shop text, jan int)
--> select
-->   shop <- sales.month sales.shop sales.total
-->   jan <- sales.month sales.shop sales.total
-->   all <- (sales.month) (sales.shop) (sales.total)
-->   from sales

-- # A function that is one query counts as a view
CREATE FUNCTION orders_of(buyer int) RETURNS TABLE (id int, due numeric) AS $$
  SELECT o.id, o.net + o.tax FROM orders o WHERE o.user_id = buyer $$ LANGUAGE sql;
CREATE TABLE debts AS SELECT u.name, o.due FROM users u, orders_of(u.id) o
--> replace orders_of, a view, in a routine
-->   id <- orders.id
-->   due <- orders.net orders.tax
-->   all <- (orders.user_id)
-->   from orders id=id
--> create debts
-->   name <- users.name
-->   due <- orders_of.due
-->   all <- (users.id)
-->   from users name=name
-->   from orders_of due=due

-- # A materialized view is filled later, and a rule is not passed over in silence
CREATE MATERIALIZED VIEW names AS SELECT trim(name), trim(leading from city), (u.*).age FROM users u WITH NO DATA;
CREATE RULE copy AS ON INSERT TO users DO ALSO INSERT INTO log SELECT id FROM guests
--> warning, line 2: CREATE RULE is not understood, so only the tables of the statement are followed
--> create names
-->   btrim <- users.name
-->   ltrim <- users.city
-->   age <- users.age
-->   from users age=age
--> log, inexact
-->   from guests
