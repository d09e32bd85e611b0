package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/query"
)

// DatasetParam names a whole dataset.
type DatasetParam struct {
	Dataset string `query:"dataset" required:"true" doc:"A dataset's name, in any spelling."`
}

func (p *DatasetParam) selection() (query.Selection, error) {
	params := SelectionParams{StoreParams: StoreParams{Dataset: p.Dataset}}
	return params.Selection()
}

// ColumnParams name a dataset, or one of its columns.
type ColumnParams struct {
	DatasetParam
	Column string `query:"column" maxLength:"500" doc:"A column's name."`
}

type tagsInput struct {
	Tag string `query:"tag" doc:"A tag, in any case. Without one, all are listed."`
}

type tagInput struct {
	ColumnParams
	Tag string `query:"tag" required:"true" maxLength:"500"`
}

type proposalInput struct {
	Whole   bool   `query:"whole" doc:"The proposal is a whole folder or project, so the tables of the scripts that it lacks are dropped."`
	Scripts string `query:"scripts" maxLength:"2000" doc:"A pattern with * of the logged scripts of that project, if they are named otherwise."`
	RequestBody
}

// about adapts a question about a whole dataset.
func about[In interface {
	selection() (query.Selection, error)
}, Out any](
	ask func(context.Context, In, query.Selection) (Out, error),
) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (answer Out, err error) {
		sel, err := in.selection()
		if err != nil {
			return answer, err
		}
		return ask(ctx, in, sel)
	}
}

func (s *server) routeReview() {
	route(s, question("describe", "Describe a dataset: its owners, columns, tags, tests and last good write"),
		about(func(ctx context.Context, _ *DatasetParam, sel query.Selection) (query.Description, error) {
			return query.Describe(ctx, s.db, sel)
		}))
	route(s, question("status", "Find what is wrong with a dataset, or upstream of it"),
		about(func(ctx context.Context, _ *DatasetParam, sel query.Selection) (query.Health, error) {
			return query.Status(ctx, s.db, sel, time.Now())
		}))

	route(s, question("tags", "List what has a tag, of its own or from its sources"),
		func(ctx context.Context, in *tagsInput) (query.TagList, error) { return query.Tags(ctx, s.db, in.Tag) })
	setTag := func(on bool) func(context.Context, *tagInput) (query.Tagged, error) {
		return about(func(ctx context.Context, in *tagInput, sel query.Selection) (query.Tagged, error) {
			return query.SetTag(ctx, s.db, sel, in.Column, in.Tag, on)
		})
	}
	route(s, operation(http.MethodPost, "tags", "tag", "Put a tag on a dataset or column", access.Write), setTag(true))
	route(s, operation(http.MethodDelete, "tags", "untag", "Take a tag off, and keep a derived one from passing", access.Write), setTag(false))

	route(s, question("check", "Find what would break if a dataset or column were dropped"),
		about(func(ctx context.Context, in *ColumnParams, sel query.Selection) (query.Verdict, error) {
			return query.CheckDrop(ctx, s.db, sel, in.Column)
		}))
	proposal := operation(http.MethodPost, "check", "checkProposal", "Find what would break if these transactions described the jobs from now on", access.Read)
	route(s, proposal, s.checkProposal)
	describeBody[query.Transaction](s, proposal, jsonType)
}

func (s *server) checkProposal(ctx context.Context, in *proposalInput) (verdict query.Verdict, err error) {
	proposal := query.Proposal{Whole: in.Whole, Scripts: in.Scripts}
	err = in.read(func(body []byte) error {
		var parser lineage.Parser
		for e := range parser.Parse(body, lineage.TimeOf(time.Now())) {
			if e.Err != nil {
				return problem(http.StatusBadRequest, fmt.Sprintf("value %d: %v", e.Index, e.Err))
			}
			proposal.Add(&e.Transaction)
		}
		return nil
	})
	if err != nil {
		return verdict, err
	}
	return query.CheckProposal(ctx, s.db, &proposal)
}
