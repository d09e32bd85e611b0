-- # A call reads what its function does, in any row
CREATE FUNCTION rate_of(currency text) RETURNS numeric AS $$ SELECT rate FROM rates WHERE code = rate_of.currency $$ LANGUAGE sql;
CREATE FUNCTION is_open(int) RETURNS bool LANGUAGE sql RETURN EXISTS (SELECT 1 FROM shops WHERE id = $1);
CREATE FUNCTION other.is_open(int) RETURNS bool BEGIN ATOMIC SELECT open FROM doors; END;
INSERT INTO sales (id, eur) SELECT id, net * rate_of(currency) FROM orders WHERE public.is_open(shop)
--> insert sales
-->   id <- orders.id
-->   eur <- (rates.code) orders.currency orders.net rates.rate
-->   all <- (orders.shop) (shops.id)
-->   from orders id=id
-->   from shops
-->   from rates

-- # What a function tests gives its value, and it may call one that is defined later
CREATE FUNCTION tier(buyer int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE spent numeric; since date;
BEGIN
  SELECT sum(net) INTO spent FROM orders WHERE user_id = buyer;
  SELECT joined INTO since FROM users;
  PERFORM 1 FROM bans WHERE user_id = buyer;
  IF FOUND OR spent < 100 THEN RETURN NULL; END IF;
  RETURN best();
END $$;
CREATE FUNCTION best(OUT name text) AS 'SELECT name FROM tiers' LANGUAGE sql;
SELECT tier(id) FROM visitors
--> select
-->   tier <- (bans.user_id) (orders.user_id) (users.joined) orders.net tiers.name visitors.id
-->   from visitors
-->   from orders
-->   from tiers
-->   from users
-->   from bans

-- # OUT parameters, and what a function writes is told once
CREATE FUNCTION take(OUT number int) AS $$ BEGIN
  SELECT max(n) INTO number FROM tickets;
  INSERT INTO taken (n) VALUES (number);
END $$ LANGUAGE plpgsql;
SELECT take()
--> insert taken, in a routine
-->   n <- tickets.n
-->   from tickets
--> select
-->   take <- tickets.n
-->   from tickets

-- # Functions that call themselves and each other
CREATE FUNCTION root(node int) RETURNS int AS $$ SELECT coalesce(root(parent), id) FROM nodes WHERE id = node $$ LANGUAGE sql;
CREATE FUNCTION ping() RETURNS int AS $$ SELECT a + pong() FROM t $$ LANGUAGE sql;
CREATE FUNCTION pong() RETURNS int AS $$ SELECT b + ping() FROM u $$ LANGUAGE sql;
CREATE TABLE roots AS SELECT root(1);
SELECT pong()
--> warning, line 2: not all that the function pong reads is known
--> warning, line 3: not all that the function ping reads is known
--> warning, line 5: not all that the function pong reads is known
--> create roots
-->   root <- nodes.id nodes.parent
-->   from nodes
--> select, inexact
-->   pong <- t.a u.b
-->   from u
-->   from t

-- # A function that is not wholly understood, or is defined twice, says so where it is called
CREATE FUNCTION dip() RETURNS int AS $$ SELECT m FROM prices MATCH_RECOGNIZE (PATTERN (a)) $$ LANGUAGE sql;
CREATE FUNCTION score() RETURNS int AS $$ return plpy.execute(query) $$ LANGUAGE plpython3u;
CREATE FUNCTION label(int) RETURNS text RETURN (SELECT name FROM numbers);
CREATE FUNCTION label(date) RETURNS text RETURN (SELECT name FROM days);
SELECT dip(), score(), label(1)
--> warning, line 1: MATCH_RECOGNIZE is not understood, so only the tables of the statement are followed
--> warning, line 5: not all that the function dip reads is known
--> warning, line 5: not all that the function score reads is known
--> warning, line 5: the function label is defined more than once, and is taken to read what any definition does
--> select, inexact
-->   dip <- prices.*
-->   score <-
-->   label <- days.name numbers.name
-->   from prices
-->   from numbers
-->   from days

-- # A statement that is not understood still has the tables of its functions
CREATE FUNCTION vat() RETURNS int RETURN (SELECT rate FROM taxes);
INSERT INTO dips SELECT vat() FROM prices MATCH_RECOGNIZE (PATTERN (a))
--> warning, line 2: MATCH_RECOGNIZE is not understood, so only the tables of the statement are followed
--> dips, inexact
-->   unused taxes.rate
-->   from prices
-->   from taxes

-- # Functions of rows: one RETURN QUERY is a view, and any other body is followed as a whole
CREATE FUNCTION paid() RETURNS TABLE (id int) AS $$ BEGIN RETURN QUERY SELECT o.id FROM orders o; END $$ LANGUAGE plpgsql;
CREATE FUNCTION halves() RETURNS TABLE (half int) AS $$ DECLARE r record; BEGIN
  FOR r IN SELECT net FROM bills LOOP half := r.net / 2; RETURN NEXT; END LOOP;
END $$ LANGUAGE plpgsql;
SELECT p.id, h.half FROM paid() p, halves() h
--> warning, line 5: each column of the table function halves is taken to come from all that it returns
--> replace paid, a view, in a routine
-->   id <- orders.id
-->   from orders id=id
--> select, inexact
-->   id <- paid.id
-->   half <- bills.net
-->   all <- (bills.net)
-->   from paid id=id
-->   from bills

-- # A column may have the name of a parameter, and a loop may end by a query
CREATE FUNCTION rate_of(code text) RETURNS int AS $$ (SELECT rate FROM rates WHERE code = rate_of.code) UNION (SELECT rate FROM old) $$ LANGUAGE sql;
CREATE FUNCTION steps() RETURNS int AS $$ DECLARE n int; BEGIN
  n = (SELECT first FROM starts);
  LOOP n = n + 1; EXIT WHEN n > (SELECT last FROM ends); END LOOP;
  RETURN n;
END $$ LANGUAGE plpgsql;
SELECT rate_of('usd'), steps()
--> select
-->   rate_of <- (rates.code) old.rate rates.rate
-->   steps <- ends.last starts.first
-->   from rates
-->   from old
-->   from starts
-->   from ends

-- # The order of rows decides which one a variable or a function takes
CREATE FUNCTION latest() RETURNS int AS $$ DECLARE n int; BEGIN SELECT rate INTO n FROM rates ORDER BY day DESC; RETURN n; END $$ LANGUAGE plpgsql;
CREATE FUNCTION best() RETURNS text AS 'SELECT name FROM shops ORDER BY stars' LANGUAGE sql;
SELECT latest(), best()
--> select
-->   latest <- (rates.day) rates.rate
-->   best <- (shops.stars) shops.name
-->   from rates
-->   from shops
