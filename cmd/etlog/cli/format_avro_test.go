package cli_test

import (
	"math/big"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"etlog/shared/testing/must"
)

const priceSchema = `{"type": "record", "name": "PRICE", "fields": [
	{"name": "__change_type", "type": "string"},
	{"name": "__change_time", "type": {"type": "long", "logicalType": "timestamp-millis"}},
	{"name": "__source_system", "type": "string"},
	{"name": "__source_rowid", "type": "string"},
	{"name": "day", "type": {"type": "int", "logicalType": "date"}, "__primary_key_column": true},
	{"name": "step", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}, "__primary_key_column": true},
	{"name": "shop", "type": {"type": "record", "name": "Shop", "fields": [
		{"name": "Zip_x002dCode", "type": {"type": "string", "logicalType": "VARCHAR", "length": 5}}]}}]}`

func price(change string, second int64) map[string]any {
	return map[string]any{
		"__change_type": change, "__change_time": time.Unix(1700000000+second, 0), "__source_system": "ERP", "__source_rowid": "AA7",
		"day": time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), "step": big.NewRat(25, 2), "shop": map[string]any{"Zip_x002dCode": "01067"},
	}
}

func avroFile(t *testing.T, schema string, records ...any) string {
	var file strings.Builder
	w, err := ocf.NewWriter(&file, avro.MustParse(schema), ocf.WithBlockCount(1), ocf.WithSchema(schema))
	must.Succeed(t, err)
	for _, record := range records {
		must.Succeed(t, w.Encode(record))
	}
	must.Succeed(t, w.Close())
	return file.String()
}

// shows expects success, and some texts on standard output in this order.
func (r result) shows(texts ...string) {
	r.t.Helper()
	rest := r.exits(0).stdout
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			r.t.Fatalf("etlog %q: %v\nwant %q, in this order", r.args, r, texts)
		}
	}
}

func TestAFolderOfAvroChangesGivesARowItsHistory(t *testing.T) {
	local := newShell(t)
	local.write("in/b.avro", avroFile(t, priceSchema, price("I", 0), price("U", 1)))
	local.write("in/a.avro", avroFile(t, priceSchema, price("X", 2)))
	for _, s := range []shell{local, local.remote()} {
		s.run("ingest", "--format", "avro", "in").prints("Logged 3 transactions.")
		history := []string{"history", "PRICE", "--row", "day=2024-03-01,step=12.50", "--json"}
		first := s.run(history...)
		first.shows(`"insert"`, `"ERP/PRICE"`, `"rowid":"AA7"`, `"update"`, `"delete"`)
		s.run("ingest", "--format", "avro", "in").exits(0)
		s.run(history...).prints(strings.TrimSpace(first.stdout))

		s.run("sources", "PRICE", "--path", "shop", "--json").shows(`"path":"shop/Zip-Code"`)
		s.run("datasets", "--prefix", "PRICE", "--columns").prints(
			"DATASET  COLUMN         TYPE",
			"PRICE    day            date",
			"PRICE    shop/Zip-Code  VARCHAR(5)",
			"PRICE    step           decimal(4,2)")
	}
}

func TestAColumnOfASQLTableCoversWhatIsNestedInIt(t *testing.T) {
	s := newShell(t)
	s.write("in.avro", avroFile(t, priceSchema, price("I", 0)))
	s.run("ingest", "--format", "avro", "in.avro", "--target", "postgres://dw/dw.raw.prices").exits(0)
	s.run("sources", "postgres://dw/dw.raw.prices", "--column", "shop", "--json").shows(`"path":"shop/Zip-Code"`)
}

func TestAPlainAvroFileIsTheTargetUnlessOneIsNamed(t *testing.T) {
	s := newShell(t)
	s.write("ids.avro", avroFile(t, `{"type":"record","name":"T","fields":[{"name":"id","type":"long"}]}`, map[string]any{"id": 38}))
	file, err := filepath.Abs("ids.avro")
	must.Succeed(t, err)
	s.run("ingest", "--format", "avro", "ids.avro", "--key", "id", "--source", users).exits(0)
	s.run("ingest", "--format", "avro", "ids.avro", "--key", "id", "--target", "postgres://dw/dw.raw.ids").exits(0)
	s.run("sources", file, "--row", "id=38").shows("app.public.users")
	s.run("targets", file, "--row", "id=38").shows("dw.raw.ids")
	s.run("ingest", "--format", "avro", "ids.avro", "--key", "no").exits(1, `ids.avro: --key names "no", but the columns of T are id`)
}

func TestAvroMessagesNeedTheirSchema(t *testing.T) {
	s := newShell(t)
	message, err := avro.MustParse(priceSchema).AppendEncode([]byte{0, 0, 0, 0, 7}, price("I", 0))
	must.Succeed(t, err)
	s.stdin = string(message)
	s.write("price.avsc", "\ufeff"+priceSchema)
	s.write("broken.avsc", "{")
	s.run("ingest", "--format", "avro", "-").exits(1, "--schema FILE")
	s.run("ingest", "--format", "avro", "-", "--schema", "broken.avsc").exits(2, "--schema broken.avsc: the schema is not valid JSON")
	s.run("ingest", "--format", "avro", "-", "--schema", "8=price.avsc").exits(1, "--schema 7=FILE")
	s.run("ingest", "--format", "avro", "-", "--schema", "7=price.avsc").prints("Logged 1 transaction.")
}

func TestADamagedAvroFileFailsAndSparesTheOthers(t *testing.T) {
	s := newShell(t)
	whole := avroFile(t, priceSchema, price("I", 0), price("U", 1))
	s.write("in/a.avro", whole[:len(whole)-16]+"0123456789abcdef")
	s.write("in/b.avro", avroFile(t, priceSchema, price("D", 2)))
	s.run("ingest", "--format", "avro", "in").exits(1, "in/a.avro:2: cannot read block 2 at byte", "sync marker")
	s.run("history", "PRICE").shows("insert", "delete")
}
