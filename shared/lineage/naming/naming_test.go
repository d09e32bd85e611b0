package naming_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage/naming"
)

// names lists other spellings of each name. No two of them are the same dataset.
var names = map[string][]string{
	"postgres://db:5432/app.public.users": {
		"postgresql://db:5432/app.public.users", "jdbc:postgresql://db/app.public.users", "POSTGRES://DB/app.users",
		"postgresql+psycopg2://etl@db/app.users?sslmode=require", ` postgres://db/"app"."public"."users" `,
		naming.Table("postgres://db", "app", "public", "users"), naming.Table("postgres://db/app", "", "", "users"),
		naming.Table("postgres://db/other", "app", "", "public.users"), naming.Table("postgres://db", "app", "public", "app.public.users"),
		naming.Table("postgres://db/app.users", "", "", "users"), naming.Table("postgres://db/app.public.users", "app", "", ""),
		naming.Join("postgres://db:5432", "app.public.users"), naming.Join("postgres://db:5432/", "app.users"),
		naming.Join("jdbc:postgresql://db:5432/app?user=etl&password=hunter2&ssl=true", "app.public.users"),
		naming.Join("jdbc:postgresql://db/app", "public.users"), naming.Join("postgres://etl:p/w@db/app", "users"),
		naming.Join("postgres://db/app", "app.users"),
	},
	"db2://dw:50000/APP.HR.STAFF": {naming.Join("jdbc:db2://dw:50000/app:user=etl;password=hunter2;", "hr.staff")},
	"teradata://dw:1025/hr.staff": {
		naming.Join("jdbc:teradata://dw/USER=etl,PASSWORD=hunter2", "hr.staff"), naming.Table("jdbc:teradata://dw/DATABASE=hr,TMODE=ANSI", "", "", "staff"),
	},
	"dbfs:///mnt/raw":                        {"dbfs:/mnt/raw", naming.Join("dbfs", "/mnt/raw")},
	"hdfs:///mnt/raw":                        {naming.Join("hdfs", "/mnt/raw")},
	"postgres://db:5432/public.public.users": {naming.Table("postgres://db/public", "", "", "users")},
	"postgres://db:5432/app.public.Users":    nil,
	"postgres://db:5433/app.public.users":    nil,
	"postgres://db:5432/app.public.users?":   nil,
	"postgres://db:5432/app.public.users[]":  nil,
	"postgres://db:5432/app.sales.users": {
		naming.Table("jdbc:postgresql://db/app?currentSchema=sales", "", "", "users"), naming.Table("postgres://db/app", "", "", "sales.users"),
	},
	"postgres://db:5432/.public.users": {naming.Table("postgres://db", "", "public", "users"), naming.Table("postgres://db", "", "", "public.users")},
	"postgres://[::1]:5432/app":        {"postgres://[::1]/app"},
	"mysql://db:3306/app.users": {
		"mariadb://db/`app`.`users`", naming.Table("mysql://db/other", "", "app", "users"), naming.Table("mysql://db", "app", "app", "users"),
		naming.Join("mysql://db:3306", "app.users"),
	},
	"mssql://db:1433/app.dbo.users": {
		"sqlserver://db,1433/[app].[dbo].[users]", naming.Table("jdbc:sqlserver://db;databaseName=app;encrypt=true", "", "", "users"),
		naming.Join("jdbc:sqlserver://db:1433;user=etl;password={a;b}", "app.dbo.users"),
	},
	"mssql://db:1433/shop.sales.customers": {
		"mssql://db/Shop.Sales.Customers", naming.Join("jdbc:jtds:sqlserver://db:1433/shop", "sales.customers"),
		"jdbc:jtds:sqlserver://db:1433/shop/sales.customers", naming.Join("jdbc:sqlserver://;serverName=db;databaseName=shop", "sales.customers"),
	},
	"mssql://ws.sql.azuresynapse.net:1433/.sales.t": {naming.Join("sqlserver://ws.sql.azuresynapse.net:1433", "sales.t")},
	"mysql://a:3306,b:3306/app.Users": {
		naming.Join("jdbc:mysql:loadbalance://b,a/app", "Users"), naming.Join("jdbc:aws-wrapper:mariadb://a,b:3306/app?ssl=true", "app.Users"),
		"jdbc:mysql:replication://a,b/app/Users", "jdbc:p6spy:mysql://a,b/app/app.Users",
	},
	"kafka://a:9092,b:9092/orders":      {naming.Join("kafka://b:9092,kafka://a:9092", "orders")},
	"trino://trino:8080/lake.crm.users": {naming.Join("trino://trino:8080", "Lake.CRM.Users"), naming.Table("trino://trino:8080/lake/crm", "", "", "USERS")},
	"databricks://dbc/main.crm.users":   {naming.Table("databricks://dbc:443/Main", "", "crm", "Users")},
	"duckdb:///data/Shop.duckdb/shop.main.orders": {
		naming.Table("duckdb:///data/Shop.duckdb", "", "", "Orders"), naming.Table("duckdb:///data/Shop.duckdb", "", "main", "orders"),
		naming.Join("duckdb:///data/Shop.duckdb", "Shop.main.orders"),
	},
	"duckdb:///data/Shop.duckdb": nil,
	"oracle://a:1521,b:1522/ORCL.HR.STAFF": {
		naming.Join("jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS_LIST=(ADDRESS=(PORT=1522)(HOST=b))(ADDRESS=(HOST=a)))(CONNECT_DATA=(SID=orcl)))", "hr.staff"),
	},
	"oracle://db:1522/ORCL.HR.STAFF": {
		naming.Join("oracle://db", "1522/ORCL.HR.STAFF"), naming.Join("oracle://db", "1522:ORCL.HR.STAFF"),
		naming.Join("jdbc:oracle:thin:@tcps://db:1522/orcl?wallet_location=/w", "hr.staff"),
	},
	"oracle://db:1521/ORCL.HR.STAFF": {
		naming.Join("jdbc:oracle:thin:@(DESCRIPTION = (ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521)) (CONNECT_DATA=(SERVICE_NAME=ORCL)))", "HR.STAFF"),
		"oracle://(description=(address=(host=db)(port=1521))(connect_data=(service_name=orcl))):1521/HR.STAFF", "oracle://db/orcl.hr.staff",
		naming.Table("jdbc:oracle:thin:@db:1521:orcl", "", "hr", "staff"), naming.Table("jdbc:oracle:thin:scott@//db/orcl", "", "hr", "staff"),
		naming.Table("oracle+oracledb://scott@db/?service_name=orcl", "", "hr", "staff"),
	},
	"sqlite:///data/app.db/users": {
		naming.Table("sqlite:////data/app.db", "", "", "users"), naming.Table("jdbc:sqlite:/data/app.db", "", "main", "Users"),
	},
	"hive://meta:9083/sales.orders":    {naming.Join("hive://meta:9083", "Sales.Orders"), naming.Table("jdbc:hive2://meta:9083/sales;ssl=true", "", "", "orders")},
	"spark://thrift:10000/mart.orders": {naming.Join("spark://thrift:10000", "mart.Orders")},
	"redshift://dw.eu-west-1:5439/dw.public.orders": {
		naming.Join("redshift://dw.c3po7x.eu-west-1.redshift.amazonaws.com:5439", "DW.public.Orders"),
		naming.Join("redshift://dw.123456789012.eu-west-1.redshift-serverless.amazonaws.com", "dw.orders"),
		naming.Table("postgresql://dw.c3po7x.eu-west-1.redshift.amazonaws.com:5439/dw", "", "", "orders"),
	},
	"snowflake://acme-prod/DW.PUBLIC.ORDERS": {
		naming.Join("snowflake://ACME-PROD", `"dw"."Public".orders`), "snowflake://acme-prod/dw.orders",
		naming.Table("jdbc:snowflake://acme-prod.snowflakecomputing.com:443/?db=dw&schema=public", "", "", "orders"),
	},
	"snowflake://xy123.us-east-1.aws/DW.RAW.ORDERS": {naming.Table("snowflake://xy123.us-east-1.snowflakecomputing.com/dw/raw", "", "", "orders")},
	"bigquery/shop.raw.Orders": {
		naming.Join("bigquery", "shop.raw.Orders"), naming.Join("bigquery", "`shop.raw.Orders`"), "bigquery/shop:raw.Orders", "bigquery/shop.raw.Orders@-3600000",
		naming.Table("bigquery://shop/raw", "", "", "Orders"), naming.Table("bigquery", "shop", "raw", "Orders"),
	},
	"arn:aws:glue:eu-west-1:123456789012/table/sales/orders": {
		naming.Join("arn:aws:glue:eu-west-1:123456789012", "table/sales/orders"), naming.Join("arn:aws:glue:eu-west-1:123456789012", "Sales.Orders"),
		"arn:aws:glue:eu-west-1:123456789012:table/sales/orders", naming.Table("arn:aws:glue:eu-west-1:123456789012", "sales", "", "orders"),
	},
	"awsathena://athena.eu-west-1.amazonaws.com/awsdatacatalog.sales.orders": {
		naming.Join("awsathena://athena.eu-west-1.amazonaws.com", "AwsDataCatalog.sales.Orders"),
		naming.Table("awsathena+rest://athena.eu-west-1.amazonaws.com:443/sales?s3_staging_dir=x", "", "", "orders"),
	},
	"mongodb://a:27017,b:27017/shop.carts.old": {naming.Table("mongodb://b,a/shop?replicaSet=r", "", "", "carts.old")},
	"kafka://broker:9092/shop.Orders":          {naming.Join("kafka://broker", "shop.Orders")},
	"redis://cache:6379/0":                     {"rediss://cache/0", naming.Table("redis://cache", "0", "", "")},

	"s3://landing/users.csv": {
		"s3a://landing/users.csv", "s3n://Landing/users.csv", naming.File("s3://landing/", "users.csv"), naming.File("s3://landing", "users.csv"),
		naming.File("s3://landing/users.csv", "users.csv"), naming.File("s3://landing/users.csv", "The users"),
		naming.Join("s3://landing", "users.csv"), naming.Join("s3a://landing/", "/users.csv"), naming.Join("s3://landing", "s3://landing/users.csv"),
	},
	"s3://landing/Users.csv":               nil,
	"s3://landing/users.csv?x;y#z":         nil,
	"s3://landing/users.csv/part-0.csv":    {naming.File("s3://landing/users.csv", "part-0.csv")},
	"s3://landing/example.com/users.csv":   {naming.File("s3://landing/example.com", "users.csv")},
	"s3://landing/token=USD":               {naming.Join("s3://landing", "token=USD/")},
	"s3://landing":                         {"s3://landing/", naming.Join("s3://landing", "/")},
	"gs://landing/users.csv":               {"gcs://landing/users.csv", naming.Join("gs://landing", "users.csv")},
	"hdfs://nn:8020/warehouse/sales.db/t":  {naming.Join("hdfs://nn:8020", "/warehouse/sales.db/t/"), naming.File("hdfs://nn:8020/warehouse/sales.db", "t")},
	"hdfs:///warehouse":                    {"hdfs:/warehouse"},
	"abfss://raw@a.dfs.core.windows.net/x": {naming.Join("abfs://raw@a.dfs.core.windows.net", "/x")},
	"abfss://tmp@a.dfs.core.windows.net/x": nil,
	"file:///data/users.csv": {
		"/data/users.csv", "file:/data/users.csv", "file://localhost/data/users.csv", "/data//old/../users.csv",
		naming.Join("file", "/data/users.csv"), naming.Join("file:/data", "users.csv"), naming.Join("file://", "/data/users.csv"),
		naming.Join("file", "file:///data/users.csv"), naming.File("/data", "users.csv"), naming.File("file", "/data/users.csv"),
	},
	"file://nas/data/users.csv":    {naming.Join("file://nas", "/data/users.csv")},
	"file:///data/new users.csv":   {"file:///data/new%20users.csv"},
	"file:///data%2Fusers.csv":     nil,
	"file:///C:/data/users.csv":    {`C:\data\users.csv`, "c:/data/users.csv", "file://C:/data/users.csv", `file:C:\data\users.csv`, "file:///c%3A/data/users.csv"},
	"https://example.com/a?day=1":  {"https://example.com:443/a?day=1&token=***", "https://example.com/a?sv=1&day=1&se=2&sig=***"},
	"https://example.com/a?day=2":  nil,
	"https://example.com/a":        {"https://example.com/a?X-Amz-Date=1&X-Amz-Signature=***", "https://example.com/a?Expires=1&Signature=***"},
	"custom://host/report?id=1":    nil,
	"custom://host/report?id=2":    nil,
	"custom://host/report":         {"jdbc:custom://host/report;ssl=true", naming.Join("custom://host?ssl=true", "report")},
	"my-namespace/Some.Name":       {naming.Join("my-namespace", "Some.Name")},
	"148.29.12.100/to/users.csv":   {naming.File("148.29.12.100/to/users.csv", "users.csv"), naming.File("148.29.12.100/to", "users.csv")},
	"148.29.12.101:5236/app.users": {naming.Table("148.29.12.101:5236", "app", "", "users"), naming.Table("148.29.12.101:5236/app", "", "", "users")},
}

func TestSpellingsGiveOneName(t *testing.T) {
	for want, spellings := range names {
		for i, spelling := range append(spellings, want) {
			if got := naming.Dataset(spelling); got != want {
				t.Errorf("spelling %d, %s: got %s, want %s", i, spelling, got, want)
			}
		}
	}
}

func TestPartsOfNames(t *testing.T) {
	for _, c := range [][2]string{
		{naming.Base("https://example.com/a/users.csv?day=1"), "users.csv"},
		{naming.Base("s3://landing/a/"), ""},
		{naming.Base("s3://landing"), ""},
		{naming.Database("mongodb://a,b/shop?w=1"), "shop"},
		{naming.Database("mongo:27017/shop"), "shop"},
		{naming.Prefix("postgresql://d"), "postgres://d"},
		{naming.Prefix("postgresql://etl@DB/app.pub"), "postgres://db:5432/app.pub"},
		{naming.Prefix("snowflake://acme-prod/dw."), "snowflake://acme-prod/DW."},
		{naming.Prefix("s3a://landing/Users/"), "s3://landing/Users/"},
		{naming.Prefix("/data/us"), "file:///data/us"},
		{naming.Fold("snowflake://a/B.C.D", `"email"`), "EMAIL"},
		{naming.Fold("arn:aws:glue:r:1/table/a/b", "Email"), "email"},
		{naming.Fold("mysql://db:3306/a.b", "`Email`"), "email"},
		{naming.FoldTable("mysql://db:3306/a.b", "Users"), "Users"},
		{naming.Fold("bigquery/a.b.c", "Email"), "email"},
		{naming.Fold("trino://t/a.b.c", "Email"), "email"},
		{naming.Parents("bigquery/a.b.c$20250304")[0], "bigquery/a.b.c"},
		{naming.Fold("postgres://db:5432/a.b.c", "Email"), "Email"},
		{strings.Join(naming.Parents("s3://lake/a/b.csv"), " "), "s3://lake/a s3://lake"},
		{strings.Join(naming.Parents("file:///a/b.csv"), " "), "file:///a"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

// The events of real producers, where they lie beside the checkout, add to the pairs.
func TestJoinKeepsPairsApartAndAskable(t *testing.T) {
	pairs := [][2]string{{"bigquery", "a.b.c"}, {"file", "/a"}, {"kafka://a:9092", "b"}, {"postgres://DB:5432", "a.b.c"}}
	var walk func(any)
	walk = func(v any) {
		switch v := v.(type) {
		case []any:
			for _, child := range v {
				walk(child)
			}
		case map[string]any:
			namespace, _ := v["namespace"].(string)
			name, _ := v["name"].(string)
			if namespace != "" && name != "" && !slices.Contains(pairs, [2]string{namespace, name}) {
				pairs = append(pairs, [2]string{namespace, name})
			}
			for _, child := range v {
				walk(child)
			}
		}
	}
	samples := os.DirFS("../../../../shared/data/openlineage")
	_ = fs.WalkDir(samples, ".", func(path string, _ fs.DirEntry, _ error) error {
		var event any
		text, err := fs.ReadFile(samples, path)
		if err == nil && json.Unmarshal(text, &event) == nil {
			walk(event)
		}
		return nil
	})
	seen := map[string][2]string{}
	for _, pair := range pairs {
		name := naming.Join(pair[0], pair[1])
		if other, ok := seen[name]; ok {
			t.Errorf("%q and %q are both %s", pair, other, name)
		}
		seen[name] = pair
		typed := pair[0] + "/" + strings.TrimPrefix(pair[1], "/")
		if pair[0] == "file" {
			typed = pair[1]
		}
		if got := naming.Dataset(typed); got != name {
			t.Errorf("%q is %s, but asked for as %s", pair, name, got)
		}
	}
	t.Log(len(pairs), "pairs")
}

func FuzzNames(f *testing.F) {
	for name, spellings := range names {
		f.Add(name, "app", "", "users")
		for _, spelling := range spellings {
			f.Add(spelling, "", "a", "b.c")
		}
	}
	f.Fuzz(func(t *testing.T, address, database, schema, last string) {
		for _, name := range []string{
			naming.Dataset(address), naming.Table(address, database, schema, last), naming.File(address, last), naming.Join(address, last),
		} {
			if again := naming.Dataset(name); again != name {
				t.Errorf("%q became %q", name, again)
			}
			for _, parent := range naming.Parents(name) {
				if !strings.HasPrefix(name, parent+"/") && !strings.HasPrefix(name, parent+"$") {
					t.Errorf("%q is no parent of %q", parent, name)
				}
			}
		}
	})
}
