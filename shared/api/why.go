package api

import (
	"context"

	"etlog/shared/query"
)

type whyInput struct {
	SelectionParams
	DepthParams
}

func (s *server) why(ctx context.Context, in *whyInput) (g query.Graph, err error) {
	sel, err := in.Selection()
	if err != nil {
		return g, err
	}
	return query.Why(ctx, s.db, sel, in.Depth)
}
