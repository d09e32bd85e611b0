package api

import (
	"context"
	"errors"
	"net/http"

	"etlog/shared/lineage/secret"
	"etlog/shared/query"
	"etlog/shared/storage/alias"
)

type aliasRequest struct {
	Name    string `json:"name" minLength:"1" maxLength:"16000" doc:"A dataset's name, or the start of names up to a directory, database or schema."`
	Dataset string `json:"dataset" minLength:"1" maxLength:"16000" doc:"The name that answers show instead."`
}

type aliasInput struct {
	Name string `query:"name" required:"true" minLength:"1" doc:"The name that was made an alias."`
}

func (s *server) routeAliases() {
	route(s, question("aliases", "List the aliases"),
		func(ctx context.Context, in *struct{ PageParams }) (query.List[alias.Alias], error) {
			return query.Aliases(ctx, s.db, in.paging())
		})
	route(s, question("twins", "List the names that probably mean one dataset"),
		func(ctx context.Context, in *struct{ PageParams }) (query.List[alias.Twin], error) {
			return query.Twins(ctx, s.db, in.paging())
		})
	route(s, operation(http.MethodPost, "aliases", "addAlias", "Make a name another name of a dataset"),
		func(ctx context.Context, in *struct{ Body aliasRequest }) (alias.Alias, error) {
			added, err := alias.Add(ctx, s.db, secret.Scrub(in.Body.Name), secret.Scrub(in.Body.Dataset))
			return added, aliasProblem(err)
		})
	route(s, operation(http.MethodDelete, "aliases", "removeAlias", "Undo the alias of a name, or else its symlinks"),
		func(ctx context.Context, in *aliasInput) (query.List[alias.Alias], error) {
			removed, err := alias.Remove(ctx, s.db, secret.Scrub(in.Name))
			return query.List[alias.Alias]{Items: removed}, aliasProblem(err)
		})
}

func aliasProblem(err error) error {
	if errors.Is(err, alias.ErrInvalid) {
		return problem(http.StatusBadRequest, err.Error())
	}
	return err
}
