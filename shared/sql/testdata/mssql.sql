-- # Brackets, TOP, hints and assigned aliases
SELECT TOP (10) WITH TIES [Order Id] = o.[Id], 'Day' = CONVERT(date, o.Placed, 112), DATEADD(dd, 1, o.Placed) Due, N'x' AS Kind,
  IIF(o.Net > 0, o.Net, 0) AS Net
INTO dbo.Recent FROM Shop..Orders AS o WITH (NOLOCK) OPTION (MAXDOP 1)
--> create dbo.Recent
-->   Order Id <- Shop.Orders.Id
-->   Day <- Shop.Orders.Placed
-->   Due <- Shop.Orders.Placed
-->   Kind <-
-->   Net <- Shop.Orders.Net
-->   from Shop.Orders Id=Order Id

-- # A procedure without semicolons
CREATE OR ALTER PROCEDURE dbo.Load @Since date, @Rate decimal(9, 2) = 1 AS
BEGIN
  SET NOCOUNT ON
  DECLARE @Ids TABLE (Id int, Amount money)
  DECLARE @Max int = 0, @Note nvarchar(max)
  IF OBJECT_ID('tempdb..#Paid') IS NOT NULL DROP TABLE #Paid
  SELECT @Max = MAX(Id) FROM dbo.Facts
  SELECT Id, Amount INTO #Paid FROM dbo.Orders WHERE Id > @Max
  BEGIN TRY
    BEGIN TRANSACTION
    INSERT @Ids SELECT Id, Amount * @Rate FROM #Paid
    INSERT INTO dbo.Facts (Id, Amount) SELECT * FROM @Ids
    COMMIT TRANSACTION
  END TRY
  BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK
    THROW
  END CATCH
END
GO
EXEC dbo.Load '2024-01-01'
TRUNCATE TABLE dbo.Stage
--> warning, line 21: what the procedure dbo.Load does is not known here
--> insert dbo.Facts, in a routine
-->   Id <- dbo.Orders.Id
-->   Amount <- dbo.Orders.Amount
-->   all <- (dbo.Facts.Id) (dbo.Orders.Id)
-->   from dbo.Orders Id=Id
-->   from dbo.Facts
--> truncate dbo.Stage

-- # UPDATE through an alias, and DELETE through a common table
UPDATE f SET f.Total += s.Amount FROM dbo.Facts f INNER JOIN dbo.Stage s ON s.Id = f.Id
;WITH d AS (SELECT ROW_NUMBER() OVER (PARTITION BY Id ORDER BY Loaded DESC) n FROM dbo.Stage) DELETE FROM d WHERE n > 1
--> update dbo.Facts
-->   Total <- dbo.Facts.Total dbo.Stage.Amount
-->   all <- (dbo.Facts.Id) (dbo.Stage.Id)
-->   from dbo.Facts Id=Id
-->   from dbo.Stage Id=Id
--> delete dbo.Stage, inexact
-->   all <- (dbo.Stage.Id) (dbo.Stage.Loaded)
-->   from dbo.Stage

-- # MERGE by source
MERGE dbo.Dim WITH (HOLDLOCK) AS t USING dbo.Stage AS s ON (t.Id = s.Id)
WHEN MATCHED THEN UPDATE SET Name = s.Name
WHEN NOT MATCHED BY TARGET THEN INSERT (Id, Name) VALUES (s.Id, s.Name)
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET Gone = 1
OUTPUT $action, inserted.Id;
--> merge dbo.Dim
-->   Name <- dbo.Stage.Name
-->   Id <- dbo.Stage.Id
-->   Gone <-
-->   all <- (dbo.Dim.Id) (dbo.Stage.Id)
-->   from dbo.Dim
-->   from dbo.Stage

-- # APPLY and FOR XML
SELECT o.Id, j.Sku, s.value AS Tag, STUFF((SELECT ',' + n.Text FROM Notes n WHERE n.OrderId = o.Id FOR XML PATH('')), 1, 1, '') AS Notes
FROM Orders o CROSS APPLY OPENJSON(o.Lines) WITH (Sku varchar(9) '$.sku') AS j OUTER APPLY STRING_SPLIT(o.Tags, ',') s
--> select
-->   Id <- Orders.Id
-->   Sku <- Orders.Lines
-->   Tag <- Orders.Tags
-->   Notes <- (Notes.OrderId) (Orders.Id) Notes.Text
-->   all <- (Orders.Lines) (Orders.Tags)
-->   from Orders Id=Id
-->   from Notes OrderId=Id

-- # PIVOT
SELECT Region, [2023], [2024] FROM (SELECT Region, Year, Amount FROM Sales) s PIVOT (SUM(Amount) FOR Year IN ([2023], [2024])) p
--> select
-->   Region <- Sales.Region
-->   2023 <- Sales.Amount
-->   2024 <- Sales.Amount
-->   all <- (Sales.Region) (Sales.Year)
-->   from Sales Region=Region

-- # OUTPUT INTO writes a second table
DELETE FROM Queue OUTPUT deleted.Id INTO Done WHERE Id IN (SELECT Id FROM Ready)
--> insert Done, inexact
-->   Id <- Queue.Id
-->   all <- (Queue.Id) (Ready.Id)
-->   from Queue
-->   from Ready
--> delete Queue, inexact
-->   all <- (Queue.Id) (Ready.Id)
-->   from Queue Id=Id
-->   from Ready Id=Id

-- # OUTPUT INTO
DELETE FROM queue (ROWLOCK) OUTPUT deleted.id, deleted.body INTO done (id, body) WHERE sent = 1
UPDATE p SET price = n.price OUTPUT inserted.sku, n.reason INTO audit (sku, reason) FROM products p JOIN news n ON n.sku = p.sku
--> insert done
-->   id <- queue.id
-->   body <- queue.body
-->   all <- (queue.sent)
-->   from queue
--> delete queue
-->   all <- (queue.sent)
-->   from queue body=body id=id sent=sent
--> update products
-->   price <- news.price
-->   all <- (news.sku) (products.sku)
-->   from products sku=sku
-->   from news price=price sku=sku
--> insert audit
-->   sku <- products.sku
-->   reason <- news.reason
-->   all <- (news.sku) (products.sku)
-->   from products
-->   from news

-- # Temporal tables, methods and IDENTITY
SELECT IDENTITY(int, 1, 1) AS n, geography::Point(s.lat, s.lon, 4326) AS place, h.day.value('@name', 'char(3)') AS day, r.name
INTO openings FROM shops FOR SYSTEM_TIME ALL s JOIN regions FOR SYSTEM_TIME BETWEEN @a AND @b AS r ON r.id = s.region
CROSS APPLY s.hours.nodes('/day') h (day)
UPDATE STATISTICS openings
--> create openings
-->   n <-
-->   place <- shops.lat shops.lon
-->   day <- shops.hours
-->   name <- regions.name
-->   all <- (regions.id) (shops.hours) (shops.region)
-->   from shops region=regions.id
-->   from regions id=shops.region name=name

-- # An inline function counts as a view
CREATE FUNCTION dbo.lines_of(@order int) RETURNS TABLE AS RETURN (SELECT sku, units FROM lines WHERE order_id = @order)
GO
SELECT o.id, l.units FROM orders o CROSS APPLY dbo.lines_of(o.id) l
--> replace dbo.lines_of, a view, in a routine
-->   sku <- lines.sku
-->   units <- lines.units
-->   all <- (lines.order_id)
-->   from lines sku=sku units=units
--> select
-->   id <- orders.id
-->   units <- dbo.lines_of.units
-->   all <- (orders.id)
-->   from orders id=id
-->   from dbo.lines_of units=units

-- # A column is renamed by a procedure
EXEC sp_rename 'dbo.users.mail', 'email', 'COLUMN'
--> update dbo.users
-->   email <- dbo.users.mail
-->   from dbo.users

-- # A union is ordered by its first table's name
SELECT a.id FROM a UNION ALL SELECT b.id FROM b ORDER BY a.id OFFSET 10 ROWS
--> select
-->   id <- a.id b.id
-->   all <- (a#2.id) (b#2.id)
-->   from a id=id
-->   from b id=id
-->   from a#2
-->   from b#2

-- # Functions of a value and of a table variable
CREATE FUNCTION dbo.spent(@user int) RETURNS money AS BEGIN
  DECLARE @sum money = 0
  SELECT @sum += net FROM orders WHERE user_id = @user
  RETURN @sum
END
GO
CREATE FUNCTION dbo.tags() RETURNS @tags TABLE (tag text) AS BEGIN INSERT @tags SELECT name FROM labels RETURN END
GO
WITH XMLNAMESPACES ('urn:a' AS a)
SELECT dbo.spent(u.id) AS spent, t.tag, profile.value('(/a:age)[1]', 'int') AS age FROM users u CROSS APPLY dbo.tags() t
--> warning, line 10: each column of the table function tags is taken to come from all that it returns
--> select, inexact
-->   spent <- (orders.user_id) orders.net users.id
-->   tag <- labels.name
-->   age <- labels.name users.profile
-->   all <- (labels.name)
-->   from users
-->   from labels
-->   from orders

-- # ALTER FUNCTION gives a body too
ALTER FUNCTION dbo.vat() RETURNS int AS BEGIN RETURN (SELECT rate FROM taxes) END
GO
SELECT dbo.vat() AS vat
--> select
-->   vat <- taxes.rate
-->   from taxes
