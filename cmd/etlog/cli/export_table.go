package cli

import (
	"cmp"
	"context"
	"io"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"

	etlog "etlog/clients/go"
	"etlog/clients/render"
	"etlog/shared/upkeep/extract"
)

var tableExports = map[string]func(ctx context.Context, a *app, client *etlog.Client, name, format string, out io.Writer) error{
	"edges":        exportTable[extract.Edge],
	"column_edges": exportTable[extract.ColumnEdge],
	"runs":         exportTable[extract.Run],
	"records":      exportTable[extract.Record],
}

type rowWriter[T any] interface {
	Write(rows []T) (int, error)
	io.Closer
}

func exportTable[T any](ctx context.Context, a *app, client *etlog.Client, name, format string, out io.Writer) error {
	var w rowWriter[T]
	if format == "parquet" {
		w = parquet.NewGenericWriter[T](out, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(200_000))
	} else {
		w = render.NewCSV[T](out, isTerminal(a.stdout))
	}
	damaged, err := exportItems(ctx, client, "table", url.Values{"name": {name}}, func(item []byte) error {
		var row T
		if err := json.Unmarshal(item, &row); err != nil {
			return err
		}
		_, err := w.Write([]T{row})
		return err
	})
	if err != nil {
		return err // without its footer, a Parquet file cannot pass for whole
	}
	return cmp.Or(w.Close(), a.failIfDamaged(damaged))
}
