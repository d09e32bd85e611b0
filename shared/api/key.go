package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
)

type keyRequest struct {
	access.Grant
	Name    string `json:"name,omitempty" maxLength:"200" doc:"Who or what uses the key."`
	Expires string `json:"expires,omitempty" doc:"How long it lasts, such as 30d or 12h, or the time when it ends. The default is until it is revoked."`
}

func (r keyRequest) key() (key catalog.Key, err error) {
	key.Name = r.Name
	if key.Grant, err = r.Normal(); err != nil {
		return key, problem(http.StatusBadRequest, err.Error())
	}
	if r.Expires == "" {
		return key, nil
	}
	end, ok := endOf(r.Expires)
	if !ok || !end.After(time.Now()) {
		return key, problem(http.StatusBadRequest, "expires must be a duration such as 30d or 12h, or a time that is still to come")
	}
	key.Expires = end.UTC().Truncate(time.Millisecond)
	return key, nil
}

// endOf reads a number of days, a duration or a time.
func endOf(text string) (_ time.Time, ok bool) {
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseInt(number, 10, 16)
		return time.Now().AddDate(0, 0, int(days)), err == nil
	}
	if duration, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(duration), true
	}
	end, err := lineage.ParseTime(text)
	return end.UTC(), err == nil
}

type newKey struct {
	catalog.Key
	Secret    string   `json:"key" doc:"The key itself. It is shown only now."`
	Unmatched []string `json:"unmatched,omitempty" doc:"The prefixes that cover no dataset so far, which may be slips."`
}

func (s *server) unmatchedPrefixes(ctx context.Context, g access.Grant) (unmatched []string, err error) {
	for _, prefix := range g.Datasets {
		view, matched := access.View{{Datasets: []string{prefix}}}, false
		err := catalog.Datasets(ctx, s.db, strings.TrimRight(prefix, "*/"), "", func(d catalog.Dataset) bool {
			matched = view.Has(d.Name)
			return !matched
		})
		if err != nil {
			return nil, err
		}
		if !matched {
			unmatched = append(unmatched, prefix)
		}
	}
	return unmatched, nil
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
			key, err := in.Body.key()
			if err != nil {
				return newKey{}, err
			}
			unmatched, err := s.unmatchedPrefixes(ctx, key.Grant)
			if err != nil {
				return newKey{}, err
			}
			key, secret, err := catalog.CreateKey(ctx, s.db, key)
			return newKey{key, secret, unmatched}, err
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
