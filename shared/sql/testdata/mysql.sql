-- # Quotes, comments and hints
SELECT SQL_NO_CACHE `o`.`id`, "a \" text" AS label, GROUP_CONCAT(DISTINCT o.tag ORDER BY o.rank DESC SEPARATOR ', ') tags, # why
  o.doc->>'$.a' AS a, o.n DIV 2 'half', DATE_ADD(o.day, INTERVAL o.n + 1 DAY_HOUR) later, TIMESTAMPDIFF(MINUTE, o.t, NOW()) age,
  CONVERT(o.s USING utf8mb4) s, CAST(o.u AS UNSIGNED INTEGER) u, MATCH (o.body) AGAINST ('x' IN BOOLEAN MODE) score
FROM orders o FORCE INDEX (by_day) GROUP BY o.id WITH ROLLUP LIMIT 5, 10 FOR UPDATE
--> select
-->   id <- orders.id
-->   label <-
-->   tags <- orders.rank orders.tag
-->   a <- orders.doc
-->   half <- orders.n
-->   later <- orders.day orders.n
-->   age <- orders.t
-->   s <- orders.s
-->   u <- orders.u
-->   score <- orders.body
-->   all <- (orders.id)
-->   from orders

-- # Upserts
INSERT INTO totals (id, n) SELECT s.id, s.n FROM stage s ON DUPLICATE KEY UPDATE n = totals.n + VALUES(n), seen = s.day;
REPLACE INTO latest (id) SELECT id FROM stage;
INSERT IGNORE INTO log SET n = (SELECT count(id) FROM stage), at = NOW()
--> merge totals
-->   n <- stage.n totals.n
-->   seen <- stage#2.day
-->   id <- stage.id
-->   from stage
-->   from stage#2
-->   from totals
--> merge latest
-->   id <- stage.id
-->   from stage id=id
--> insert log
-->   n <- stage.id
-->   at <-
-->   from stage

-- # Changes of joined tables
UPDATE orders o JOIN users u ON u.id = o.user_id SET o.country = u.country, u.last_order = o.day WHERE o.country IS NULL;
DELETE o FROM orders o LEFT JOIN users u ON u.id = o.user_id WHERE u.id IS NULL
--> update orders
-->   country <- users.country
-->   all <- (orders.country) (orders.user_id) (users.id)
-->   from orders user_id=user_id
-->   from users country=country id=user_id
--> update users
-->   last_order <- orders.day
-->   all <- (orders.country) (orders.user_id) (users.id)
-->   from orders day=last_order user_id=id
-->   from users country=country id=id
--> delete orders
-->   all <- (orders.user_id) (users.id)
-->   from orders user_id=user_id
-->   from users id=user_id

-- # A dump's definitions
/*!40101 SET NAMES utf8 */;
USE shop;
CREATE TABLE `users` (`id` int unsigned NOT NULL AUTO_INCREMENT, `email` varchar(99) CHARACTER SET utf8 DEFAULT NULL,
  PRIMARY KEY (`id`), UNIQUE KEY `by_email` (`email`), KEY `both` (`id`, `email`)) ENGINE=InnoDB DEFAULT CHARSET=utf8;
CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`%` SQL SECURITY DEFINER VIEW emails AS SELECT DISTINCT * FROM users;
LOAD DATA LOCAL INFILE '/in/users.csv' INTO TABLE users FIELDS TERMINATED BY ',' IGNORE 1 LINES (email, id);
RENAME TABLE users TO old_users
--> create shop.emails, a view
-->   id <- shop.users.id
-->   email <- shop.users.email
-->   from shop.users id=id
--> insert shop.users
-->   email <- file:///in/users.csv.1
-->   id <- file:///in/users.csv.2
-->   from file:///in/users.csv
--> replace shop.old_users
-->   * <- shop.users.*
-->   from shop.users *=*
--> drop shop.users

-- # A procedure
DELIMITER //
CREATE PROCEDURE total(IN since DATE)
BEGIN
  DECLARE n INT DEFAULT 0;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION ROLLBACK;
  SELECT sum(amount) INTO n FROM orders WHERE day > since;
  IF n > 0 THEN INSERT INTO totals (n) VALUES (n); END IF;
END //
DELIMITER ;
CREATE TABLE copy SELECT n FROM totals
--> insert totals, in a routine
-->   n <- (orders.day) orders.amount
-->   from orders
--> create copy
-->   n <- totals.n
-->   from totals n=n

-- # JSON_TABLE
SELECT j.* FROM docs d, JSON_TABLE(d.body, '$[*]' COLUMNS (n FOR ORDINALITY, NESTED PATH '$.a[*]' COLUMNS (a INT PATH '$'))) AS j
--> select
-->   n <- docs.body
-->   a <- docs.body
-->   all <- (docs.body)
-->   from docs

-- # A view as mysqldump writes it
/*!40101 SET NAMES utf8mb4 */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `buyers` AS select `users`.`id` AS `id` from `users` */;
--> create buyers, a view
-->   id <- users.id
-->   from users id=id

-- # A variable carries a value to the next row
SELECT SQL_BIG_RESULT r.taken_at, r.level - @last AS rise, @last := r.level AS level
FROM { OJ readings r LEFT JOIN gauges g ON g.id = r.gauge_id }
--> select
-->   taken_at <- readings.taken_at
-->   rise <- (gauges#2.id) (readings#2.gauge_id) readings#2.level readings.level
-->   level <- readings.level
-->   all <- (gauges.id) (readings.gauge_id)
-->   from readings level=level taken_at=taken_at
-->   from gauges id=readings.gauge_id
-->   from readings#2
-->   from gauges#2

-- # Declared columns meet those of the query by name
CREATE TABLE ranked (place INT AUTO_INCREMENT PRIMARY KEY) SELECT name FROM players
--> create ranked
-->   name <- players.name
-->   from players name=name

-- # A delete from two tables
DELETE c.*, i FROM carts c JOIN cart_items i ON i.cart_id = c.id WHERE c.expired
--> delete carts
-->   all <- (cart_items.cart_id) (carts.expired) (carts.id)
-->   from carts expired=expired id=id
-->   from cart_items cart_id=id
--> delete cart_items
-->   all <- (cart_items.cart_id) (carts.expired) (carts.id)
-->   from carts id=cart_id
-->   from cart_items cart_id=cart_id

-- # The new row's columns have aliases
INSERT INTO totals (day, n) VALUES (curdate(), (SELECT max(id) FROM visits)) AS fresh (d, m) ON DUPLICATE KEY UPDATE n = m
--> merge totals
-->   n <- visits.id
-->   day <-
-->   from visits

-- # LOAD DATA computes a column
LOAD DATA INFILE '/in/prices.csv' INTO TABLE prices FIELDS TERMINATED BY ',' (sku, @cents) SET price = @cents / 100
--> insert prices
-->   sku <- file:///in/prices.csv.1
-->   price <- file:///in/prices.csv#2.2
-->   from file:///in/prices.csv
-->   from file:///in/prices.csv#2

-- # Hints of indexes, and a function of one expression
CREATE FUNCTION gross(net INT) RETURNS INT DETERMINISTIC RETURN net * 1.2;
SELECT gross(net) AS gross FROM orders USE INDEX FOR ORDER BY (by_day) IGNORE KEY (by_user) ORDER BY day
--> select
-->   gross <- orders.net
-->   unused orders.day
-->   from orders

-- # A stored function, and an alias in a subquery
CREATE TABLE orders (currency TEXT);
DELIMITER //
CREATE FUNCTION rate_of(c TEXT) RETURNS DECIMAL(9, 2) READS SQL DATA
BEGIN DECLARE r DECIMAL(9, 2); SET r = (SELECT rate FROM rates WHERE code = c); RETURN r; END//
DELIMITER ;
SELECT rate_of(currency) AS eur, (SELECT eur) AS again FROM orders
--> select
-->   eur <- (rates.code) orders.currency rates.rate
-->   again <- (rates.code) orders.currency rates.rate
-->   from orders
-->   from rates
