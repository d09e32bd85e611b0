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
--> warning, line 1: OUTPUT INTO is not understood, so only the tables of the statement are followed
--> Queue, inexact
-->   from Queue
-->   from Ready
--> Done, inexact
-->   from Queue
-->   from Ready
