package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/checkpoint"
	"etlog/shared/upkeep/archive"
)

type exportInput struct {
	Cursor string `query:"cursor" doc:"The next of the previous page."`
}

type exportPage struct {
	Items []json.RawMessage `json:"items" nullable:"false" doc:"Transactions, and objects whose one key, etlog, holds something else."`
	Next  *string           `json:"next" doc:"The cursor of the next page, or null on the last."`
}

type restored struct {
	Restored int `json:"restored"`
}

func (s *server) routeArchive() {
	route(s, question("export", "List all that is needed to rebuild the log elsewhere"),
		func(ctx context.Context, in *exportInput) (page exportPage, err error) {
			lines, next, err := archive.Export(ctx, s.db, in.Cursor)
			if page.Items = make([]json.RawMessage, len(lines)); next != "" {
				page.Next = &next
			}
			for i, line := range lines {
				page.Items[i] = json.RawMessage(line)
			}
			return page, archiveProblem(err)
		})

	restore := operation(http.MethodPost, "restore", "restore", "Store those lines of an export that are no transactions")
	route(s, restore, func(ctx context.Context, in *struct{ RequestBody }) (out restored, err error) {
		err = in.read(func(lines []byte) (err error) {
			out.Restored, err = archive.Restore(ctx, s.db, lines)
			return err
		})
		return out, archiveProblem(err)
	})
	describeBody[string](s, restore, "application/x-ndjson")
}

func archiveProblem(err error) error {
	switch {
	case errors.Is(err, archive.ErrCursor), errors.Is(err, archive.ErrLine), errors.Is(err, alias.ErrInvalid):
		return problem(http.StatusBadRequest, err.Error())
	case errors.Is(err, checkpoint.ErrDiverged):
		return problem(http.StatusConflict, err.Error())
	}
	return err
}
