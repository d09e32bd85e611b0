-- # Paths, FLATTEN and QUALIFY
CREATE OR REPLACE TRANSIENT TABLE items CLUSTER BY (id) COPY GRANTS AS
SELECT e.id, e.payload:customer.name::string AS name, f.value:"sku"[0]::varchar AS sku, f.index AS n // the place
FROM raw.events e, LATERAL FLATTEN(input => e.payload:items, outer => TRUE) f
QUALIFY ROW_NUMBER() OVER (PARTITION BY e.id ORDER BY e.loaded DESC) = 1
--> replace ITEMS
-->   ID <- RAW.EVENTS.ID
-->   NAME <- RAW.EVENTS.PAYLOAD
-->   SKU <- RAW.EVENTS.PAYLOAD
-->   N <- RAW.EVENTS.PAYLOAD
-->   all <- (RAW.EVENTS#2.ID) (RAW.EVENTS#2.LOADED) (RAW.EVENTS#2.PAYLOAD) (RAW.EVENTS.PAYLOAD)
-->   from RAW.EVENTS ID=ID
-->   from RAW.EVENTS#2 ID=ID

-- # Modifiers of a star
CREATE TABLE users (id NUMBER(38, 0), ssn STRING, email STRING, city STRING);
CREATE VIEW known AS SELECT * EXCLUDE ssn REPLACE (LOWER(email) AS email) RENAME city AS town FROM users;
CREATE VIEW unknown AS SELECT * EXCLUDE (ssn) REPLACE (LOWER(email) AS email) RENAME (city AS town) FROM people
--> create KNOWN, a view
-->   ID <- USERS.ID
-->   EMAIL <- USERS.EMAIL
-->   TOWN <- USERS.CITY
-->   unused USERS.SSN
-->   from USERS CITY=TOWN ID=ID
--> create UNKNOWN, a view
-->   EMAIL <- PEOPLE.EMAIL
-->   TOWN <- PEOPLE.CITY
-->   SSN <-
-->   CITY <-
-->   * <- PEOPLE.*
-->   unused PEOPLE.SSN
-->   from PEOPLE *=* CITY=TOWN

-- # Lateral aliases
SELECT price * n AS gross, gross * 0.8 AS net, LOWER(code) AS code, code || 'x' AS tagged, id AS order_id, order_id AS external_id FROM sales
--> select, inexact
-->   GROSS <- SALES.N SALES.PRICE
-->   NET <- SALES.N SALES.PRICE
-->   CODE <- SALES.CODE
-->   TAGGED <- SALES.CODE
-->   ORDER_ID <- SALES.ID
-->   EXTERNAL_ID <- SALES.ID SALES.ORDER_ID
-->   from SALES ID=ORDER_ID

-- # GROUP BY ALL
SELECT region, DATE_TRUNC(month, day) AS month, SUM(amount) AS total, OBJECT_AGG(k, v) AS o FROM sales AT (OFFSET => -60) GROUP BY ALL
--> select
-->   REGION <- SALES.REGION
-->   MONTH <- SALES.DAY
-->   TOTAL <- SALES.AMOUNT
-->   O <- SALES.K SALES.V
-->   all <- (SALES.DAY) (SALES.REGION)
-->   from SALES REGION=REGION

-- # Clones and swaps
USE DATABASE dw; USE SCHEMA mart; USE WAREHOUSE small;
CREATE TABLE next CLONE totals BEFORE (STATEMENT => 'x');
ALTER TABLE next SWAP WITH totals
--> create DW.MART.NEXT
-->   * <- DW.MART.TOTALS.*
-->   from DW.MART.TOTALS *=*
--> replace DW.MART.TOTALS
-->   * <- DW.MART.NEXT.*
-->   from DW.MART.NEXT *=*
--> replace DW.MART.NEXT
-->   * <- DW.MART.TOTALS.*
-->   from DW.MART.TOTALS *=*

-- # Stages
COPY INTO users (id, email) FROM (SELECT t.$1, LOWER(t.$2) FROM @raw.landing/users/ (FILE_FORMAT => 'csv') t) ON_ERROR = CONTINUE;
COPY INTO events FROM 's3://landing/events/' FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
COPY INTO @out/users FROM (SELECT id FROM users) HEADER = TRUE
--> insert USERS
-->   ID <- raw.@landing.*
-->   EMAIL <- raw.@landing.*
-->   from raw.@landing
--> insert EVENTS
-->   * <- s3://landing/events.*
-->   from s3://landing/events
--> insert @out
-->   ID <- USERS.ID
-->   from USERS ID=ID

-- # Variables and tasks
SET since = (SELECT MAX(day) FROM totals);
INSERT OVERWRITE INTO recent (id) SELECT id FROM IDENTIFIER('raw.orders') WHERE day > $since;
CREATE TASK hourly WAREHOUSE = small SCHEDULE = '60 MINUTE' AS INSERT INTO copies (id) SELECT id FROM recent;
CREATE DYNAMIC TABLE live TARGET_LAG = '1 minute' WAREHOUSE = small AS SELECT id FROM recent
--> overwrite RECENT
-->   ID <- RAW.ORDERS.ID
-->   all <- (RAW.ORDERS.DAY) (TOTALS.DAY)
-->   from RAW.ORDERS ID=ID
-->   from TOTALS
--> insert COPIES, in a routine
-->   ID <- RECENT.ID
-->   from RECENT ID=ID
--> create LIVE
-->   ID <- RECENT.ID
-->   from RECENT ID=ID

-- # A procedure
CREATE PROCEDURE load(rate FLOAT) RETURNS STRING LANGUAGE SQL EXECUTE AS CALLER AS $$
BEGIN
  LET n INT := (SELECT COUNT(id) FROM orders);
  INSERT INTO counts (n) VALUES (:n * :rate);
  RETURN 'ok';
END $$;
CREATE PROCEDURE other() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ return 1 $$
--> warning, line 9: a procedure in javascript is not understood
--> insert COUNTS, in a routine
-->   N <- ORDERS.ID
-->   from ORDERS

-- # PIVOT and UNPIVOT
CREATE TABLE long (id INT, month STRING, amount INT);
CREATE TABLE wide AS SELECT * FROM long PIVOT (SUM(amount) FOR month IN ('JAN', 'FEB')) AS p (id, jan, feb);
CREATE TABLE any_wide AS SELECT * FROM long PIVOT (SUM(amount) FOR month IN (ANY ORDER BY month));
SELECT * FROM wide UNPIVOT INCLUDE NULLS (amount FOR month IN (jan, feb))
--> create WIDE
-->   ID <- LONG.ID
-->   JAN <- LONG.AMOUNT
-->   FEB <- LONG.AMOUNT
-->   all <- (LONG.ID) (LONG.MONTH)
-->   from LONG ID=ID
--> create ANY_WIDE
-->   ID <- LONG.ID
-->   * <- LONG.AMOUNT
-->   all <- (LONG.ID) (LONG.MONTH)
-->   from LONG ID=ID
--> select
-->   ID <- WIDE.ID
-->   MONTH <-
-->   AMOUNT <- WIDE.FEB WIDE.JAN
-->   from WIDE ID=ID

-- # ASOF matches on its equal columns alone
SELECT t.symbol, q.price FROM trades t ASOF JOIN quotes q MATCH_CONDITION (t.at >= q.at) ON t.symbol = q.symbol
--> select
-->   SYMBOL <- TRADES.SYMBOL
-->   PRICE <- QUOTES.PRICE
-->   all <- (QUOTES.AT) (QUOTES.SYMBOL) (TRADES.AT) (TRADES.SYMBOL)
-->   from TRADES SYMBOL=SYMBOL
-->   from QUOTES SYMBOL=SYMBOL

-- # MATCH_RECOGNIZE
CREATE VIEW dips AS SELECT * FROM prices MATCH_RECOGNIZE (PARTITION BY a ORDER BY b MEASURES FIRST(b) AS c, LAST(b) AS d PATTERN (x+) DEFINE x AS p < LAG(p))
--> warning, line 1: MATCH_RECOGNIZE is not understood, so only the tables of the statement are followed
--> DIPS, a view, inexact
-->   from PRICES

-- # A star with a pattern
CREATE TABLE t (order_id INT, user_id INT, amount INT);
SELECT * ILIKE '%_id' FROM t
--> select
-->   ORDER_ID <- T.ORDER_ID
-->   USER_ID <- T.USER_ID
-->   from T ORDER_ID=ORDER_ID USER_ID=USER_ID

-- # A stream shows its table
CREATE STREAM new_orders ON TABLE orders APPEND_ONLY = TRUE;
INSERT INTO facts (id, change) SELECT id, METADATA$ACTION FROM new_orders
--> create NEW_ORDERS, a view
-->   * <- ORDERS.*
-->   from ORDERS *=*
--> insert FACTS
-->   ID <- NEW_ORDERS.ID
-->   CHANGE <- NEW_ORDERS.METADATA$ACTION
-->   from NEW_ORDERS ID=ID METADATA$ACTION=CHANGE

-- # Names in strings and variables, and typed lambdas
SET source = 'raw.carts';
SELECT IDENTIFIER('id'), FILTER(items, i OBJECT -> i:price > floor_price) AS dear
FROM IDENTIFIER($source) CHANGES (INFORMATION => DEFAULT) AT (OFFSET => -60) END (OFFSET => 0)
--> select
-->   ID <- RAW.CARTS.ID
-->   DEAR <- RAW.CARTS.FLOOR_PRICE RAW.CARTS.ITEMS
-->   from RAW.CARTS ID=ID

-- # A qualifier without its schema
SELECT shop..users.email FROM shop..users
--> select
-->   EMAIL <- SHOP.USERS.EMAIL
-->   from SHOP.USERS EMAIL=EMAIL

-- # TRUNC takes a unit or a scale
SELECT trunc(ordered_at, month) AS period, trunc(amount, n) AS cut FROM orders
--> select
-->   PERIOD <- ORDERS.ORDERED_AT
-->   CUT <- ORDERS.AMOUNT ORDERS.N
-->   from ORDERS

-- # A function whose body is a value, and a cursor of a result set
CREATE FUNCTION gross(net NUMBER) RETURNS NUMBER AS 'net * (SELECT max(rate) FROM taxes)';
BEGIN
  LET found RESULTSET := (SELECT id, net FROM orders);
  LET c CURSOR FOR found;
  FOR r IN c DO INSERT INTO bills (due) VALUES (gross(r.net)); END FOR;
END
--> insert BILLS
-->   DUE <- ORDERS.NET TAXES.RATE
-->   unused ORDERS.ID
-->   from TAXES
-->   from ORDERS

-- # Functions and policies that read no table give no warning
CREATE EXTERNAL FUNCTION city_of(ip TEXT) RETURNS VARIANT API_INTEGRATION = geo AS 'https://example.com/city';
CREATE MASKING POLICY hide AS (v TEXT) RETURNS TEXT -> CASE WHEN is_admin() THEN (SELECT v) END;
SELECT city_of(ip) AS city FROM visits
--> select
-->   CITY <- VISITS.IP
-->   from VISITS
