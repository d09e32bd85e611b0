package api

import (
	"context"

	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

type summaryInput struct {
	Dataset string `query:"dataset" required:"true" doc:"A dataset's name, in any spelling."`
	WindowParams
}

type versionsInput struct {
	Words string `query:"q" doc:"Words that the script or its version holds, in any case."`
	WindowParams
	PageParams
}

func (s *server) routeSummaries() {
	route(s, question("schema", "Describe a dataset: its names, how its records were logged, and its columns"), summary(s, query.Schema))
	route(s, question("activity", "Count a dataset's writes over time, and list the script versions that made them"), summary(s, query.Writes))
	route(s, question("versions", "List script versions, once for each dataset that they wrote"),
		func(ctx context.Context, in *versionsInput) (list query.List[catalog.Version], err error) {
			w, err := in.window()
			if err != nil {
				return list, err
			}
			return query.Versions(ctx, s.db, in.Words, w, in.paging())
		})
}

func summary[T any](s *server, ask func(context.Context, table.DB, query.Selection) (T, error)) func(context.Context, *summaryInput) (T, error) {
	return func(ctx context.Context, in *summaryInput) (answer T, err error) {
		params := SelectionParams{StoreParams{Dataset: in.Dataset}, in.asFilter()}
		sel, err := params.Selection()
		if err != nil {
			return answer, err
		}
		return ask(ctx, s.db, sel)
	}
}
