package lineage_test

import (
	"strings"
	"testing"

	"etlog/shared/lineage"
)

func TestSecretInAddressKeepsTablesApart(t *testing.T) {
	for _, address := range []string{
		"host=db dbname=app password=hunter2", "host=db password='hunter2'", "Server=db;Pwd=hunter2", "Server=db;Pwd={hunter2};",
		"db:5432?password=hunter2", "jdbc:teradata://dw/USER=etl,PASSWORD=hunter2", "jdbc:db2://dw:50000/app:password=hunter2;",
		"odbc://dw;token=hunter2", "db:5432?sig=hunter2",
	} {
		region, err := lineage.ParseRegion([]byte(`{"uri":"` + address + `","table":"users"}`))
		if err != nil {
			t.Fatal(err)
		}
		if name := region.Dataset; !strings.HasSuffix(strings.ToLower(name), "users") || strings.Contains(name, "hunter2") {
			t.Errorf("the table users at %s is named %s", address, name)
		}
	}
}

func TestColumnOfACollectionIsItsPath(t *testing.T) {
	logged := parse(t, into(`{"dataset":"mongodb://db/app.users","path":"email"}`))
	for column, want := range map[string]lineage.Match{`"email"`: lineage.Inside, `["email","name"]`: lineage.Inside, `"name"`: lineage.Apart} {
		region, err := lineage.ParseRegion([]byte(`{"dataset":"mongodb://db/app.users","column":` + column + `}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := region.Match(logged.Store(logged.Sources)); got != want {
			t.Errorf("column %s: got %v, want %v", column, got, want)
		}
	}
}
