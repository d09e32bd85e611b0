package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/checkpoint"
	"etlog/shared/storage/journal"
	"etlog/shared/upkeep/archive"
)

type exportInput struct {
	Cursor string `query:"cursor" doc:"The next of the previous page."`
}

type exportPage struct {
	Items   []jsontext.Value `json:"items" nullable:"false" doc:"Transactions, and objects whose one key, etlog, holds something else."`
	Next    *string          `json:"next" doc:"The cursor of the next page, or null on the last."`
	Damaged []string         `json:"damaged,omitempty" doc:"The segments that cannot be read. Their transactions are missing."`
}

type restored struct {
	Restored int `json:"restored"`
}

func (s *server) routeArchive() {
	s.routeErasures()
	route(s, question("export", "List all that is needed to rebuild the log elsewhere"),
		func(ctx context.Context, in *exportInput) (page exportPage, err error) {
			var damage journal.DamageList
			lines, next, err := archive.Export(damage.Skip(ctx), s.db, in.Cursor)
			page.Items = append([]jsontext.Value{}, lines...)
			page.Damaged = damage.Names()
			if next != "" {
				page.Next = &next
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
