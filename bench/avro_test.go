package bench

import (
	"bufio"
	"compress/flate"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"etlog/shared/testing/must"
)

var avroReport = newReport("`etlog ingest` of Avro into SQLite, beside `fastavro` merely reading the file",
	"Workload", "Records", "A second", "fastavro", "Ratio", "A CPU second", "fastavro", "Ratio", "Bytes each", "Peak MB")

const customerFields = `
	{"name": "ID", "type": "long", "__primary_key_column": true},
	{"name": "NAME", "type": ["null", {"type": "string", "logicalType": "NVARCHAR", "length": 30}]},
	{"name": "CITY", "type": ["null", "string"]},
	{"name": "EMPLOYEES", "type": ["null", "int"]},
	{"name": "REVENUE", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}]}`

const changeFields = `
	{"name": "__change_type", "type": "string"},
	{"name": "__change_time", "type": {"type": "long", "logicalType": "timestamp-millis"}},
	{"name": "__source_rowid", "type": ["null", "string"]},
	{"name": "__source_transaction", "type": ["null", "string"]},
	{"name": "__source_system", "type": ["null", "string"]},`

// An avroLoad is a file of customers. Change records have `batch` of them to a source transaction, and so to a run.
type avroLoad struct {
	name  string
	batch int
	sizes string
}

func (l avroLoad) write(t testing.TB, path string, size int) {
	fields := customerFields
	if l.batch > 0 {
		fields = changeFields + fields
	}
	file, err := os.Create(path)
	must.Succeed(t, err)
	buffered := bufio.NewWriter(file)
	w, err := ocf.NewWriter(buffered, avro.MustParse(`{"type": "record", "name": "CUSTOMER", "fields": [`+fields+`]}`),
		ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)))
	must.Succeed(t, err)
	record := map[string]any{}
	for i := range size {
		record["ID"], record["NAME"], record["CITY"] = i, fmt.Sprint("Company ", i), fmt.Sprint("City ", i%500)
		record["EMPLOYEES"], record["REVENUE"] = i%9000, big.NewRat(int64(i)*37, 100)
		if l.batch > 0 {
			record["__change_type"], record["__change_time"] = string("IIUUAD"[i%6]), time.UnixMilli(1_700_000_000_000+int64(i/l.batch)*7)
			record["__source_rowid"], record["__source_transaction"], record["__source_system"] = fmt.Sprintf("AAAR3s%08X", i), strconv.Itoa(i/l.batch), "ERP"
		}
		must.Succeed(t, w.Encode(record))
	}
	must.Succeed(t, w.Close())
	must.Succeed(t, buffered.Flush())
	must.Succeed(t, file.Close())
}

// rates runs a command over some records, and returns how many it takes in a second and in a CPU second.
func rates(t testing.TB, cmd *exec.Cmd, records int) (wall, cpu float64) {
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(strings.ReplaceAll(string(out), ",", ""), strconv.Itoa(records)) {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return float64(records) / time.Since(start).Seconds(), float64(records) / (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

func BenchmarkAvro(b *testing.B) {
	const environment = "build/venv/integration/avro"
	if out, err := exec.Command("make", "-C", "..", environment+"/installed").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	cli := build(b, "../cmd/etlog")
	for _, l := range []avroLoad{{"plain", 0, *sizes}, {"changes-1000-a-run", 1000, *sizes}, {"changes-10-a-run", 10, "100000"}, {"changes-1-a-run", 1, "100000"}} {
		for text := range strings.SplitSeq(l.sizes, ",") {
			b.Run(l.name+"/"+text, func(b *testing.B) {
				size, err := strconv.Atoi(text)
				must.Succeed(b, err)
				file, db := filepath.Join(b.TempDir(), "customers.avro"), filepath.Join(b.TempDir(), "etlog.db")
				l.write(b, file, size)
				ingest := measured(cli, "ingest", "--format", "avro", "--db", db, "--target", "postgres://dw/dw.raw.customers", file)
				wall, cpu := rates(b, ingest, size)
				theirWall, theirCPU := rates(b, exec.Command("../"+environment+"/bin/python", "../integration/avro/reference.py", "count", file), size)
				info, err := os.Stat(db)
				must.Succeed(b, err)
				avroReport.add(l.name, number(float64(size)), number(wall), number(theirWall), number(wall/theirWall),
					number(cpu), number(theirCPU), number(cpu/theirCPU), number(float64(info.Size())/float64(size)), number(peakMB(ingest)))
			})
		}
	}
}
