package api

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/query"
)

type allInput struct {
	SelectionParams
	List   string `query:"list" required:"true" enum:"history,records" doc:"The list to give."`
	Order  string `query:"order" enum:"asc,desc" default:"asc" doc:"For history: oldest or newest first."`
	Cursor string `query:"cursor" doc:"The next of the previous reply."`
}

func (s *server) routeAll() {
	op := question("all", "Give a whole list in one pass over the log")
	op.Description = "The first replies hold the list's items in order. Where paging on would read the same data again and again, " +
		"the rest comes as unsorted parts: arrays of a key and a value, which `etlog history --all` and `etlog records --all` sort and put together."
	route(s, op, func(ctx context.Context, in *allInput) (piece query.List[jsontext.Value], err error) {
		sel, err := in.Selection()
		if err != nil {
			return piece, err
		}
		return query.All(ctx, s.db, sel, query.WholeOf(in.List, in.Order), in.Cursor)
	})
}
