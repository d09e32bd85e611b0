package api

import (
	"context"
	"errors"
	"net/http"

	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

type keyRequest struct {
	Scope catalog.Scope `json:"scope" enum:"read,write,admin"`
	Name  string        `json:"name,omitempty" maxLength:"200" doc:"Who or what uses the key."`
}

type newKey struct {
	catalog.Key
	Secret string `json:"key" doc:"The key itself. It is shown only now."`
}

type keyInput struct {
	ID string `query:"id" required:"true" minLength:"1" doc:"The id that the list of keys shows."`
}

type revocation struct {
	ID string `json:"revoked"`
}

func (s *server) routeKeys() {
	route(s, operation(http.MethodPost, "keys", "createKey", "Make an API key"),
		func(ctx context.Context, in *struct{ Body keyRequest }) (newKey, error) {
			key, secret, err := catalog.CreateKey(ctx, s.db, in.Body.Scope, in.Body.Name)
			return newKey{key, secret}, err
		})
	route(s, operation(http.MethodGet, "keys", "keys", "List the API keys"),
		func(ctx context.Context, _ *struct{}) (query.List[catalog.Key], error) {
			keys, err := catalog.Keys(ctx, s.db)
			return query.List[catalog.Key]{Items: keys}, err
		})
	route(s, operation(http.MethodDelete, "keys", "revokeKey", "Revoke an API key"),
		func(ctx context.Context, in *keyInput) (revocation, error) {
			err := catalog.RevokeKey(ctx, s.db, in.ID)
			if errors.Is(err, catalog.ErrNotFound) {
				err = problem(http.StatusNotFound, "no key has this id: `etlog keys list` shows them")
			}
			return revocation{in.ID}, err
		})
}
