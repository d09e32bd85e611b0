package cli

import (
	"context"
	"io"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go"

	etlog "etlog/clients/go"
	"etlog/cmd/etlog/render"
	"etlog/shared/upkeep/extract"
)

var tableExports = map[string]func(ctx context.Context, client *etlog.Client, name, format string, out io.Writer, terminal bool) error{
	"edges":        exportTable[extract.Edge],
	"column_edges": exportTable[extract.ColumnEdge],
	"runs":         exportTable[extract.Run],
	"records":      exportTable[extract.Record],
}

type rowWriter[T any] interface {
	Write(rows []T) (int, error)
	io.Closer
}

func exportTable[T any](ctx context.Context, client *etlog.Client, name, format string, out io.Writer, terminal bool) error {
	var w rowWriter[T]
	if format == "parquet" {
		w = parquet.NewGenericWriter[T](out, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(200_000))
	} else {
		w = render.NewCSV[T](out, terminal)
	}
	written := newRecent()
	for page, err := range client.Pages(ctx, "table", url.Values{"name": {name}}) {
		rows := make([]T, 0, len(page.Items))
		for _, item := range page.Items {
			var row T
			if err == nil && written.add(item) {
				err = json.Unmarshal(item, &row)
				rows = append(rows, row)
			}
		}
		if err == nil {
			_, err = w.Write(rows)
		}
		if err != nil {
			return err // without the footer, a Parquet file cannot pass for whole
		}
	}
	return w.Close()
}
