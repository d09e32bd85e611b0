package api_test

import (
	"net/http"
	"testing"

	"etlog/shared/access"
	"etlog/shared/api"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table/meter"
	"etlog/shared/testing/must"
)

// The grants cover all that the log holds, so that each caller gets the answer that needs no key.
// Questions whose round trips vary from one time to the next, such as why and status, cannot be compared.
func TestACheckAddsAtMostOneRoundTrip(t *testing.T) {
	log := newTwinLog(t, 1, 1, false, false)
	everything := []string{"postgres:", "s3:", "kafka:", "mysql:"}
	keyOf := func(grant access.Grant) string {
		_, secret, err := catalog.CreateKey(t.Context(), log.db, catalog.Key{Grant: must.Value(grant.Normal())})
		must.Succeed(t, err)
		return secret
	}
	i, db := newIssuer(t), meter.New(log.db)
	signIn := i.settings("")
	signIn.Groups["contractors"] = access.Grant{Scope: access.Read, Datasets: everything}
	keyless, guarded := serve(t, db, api.Options{Keyless: true}), serve(t, db, api.Options{SignIn: signIn})
	callers := map[string]service{
		"a key":                 guarded.as(keyOf(access.Grant{Scope: access.Read})),
		"a key with prefixes":   guarded.as(keyOf(access.Grant{Scope: access.Read, Datasets: everything})),
		"a key without records": guarded.as(keyOf(access.Grant{Scope: access.Read, NoRecords: true})),
		"a token":               guarded.as(i.token(nil)),
		"a token with prefixes": guarded.as(i.token(claims{"groups": "contractors"})),
	}
	table := "dataset=" + insideNames[1]
	callers["a token"].get("sources", table).ok() // a process learns the provider's keys and the aliases once

	for _, question := range [][]string{
		{"sources", table}, {"targets", table, "column=id"}, {"history", table}, {"history", table, `row={"id":1}`},
		{"trace", table},
		{"datasets"}, {"versions"}, {"runs", "run=00000000-0000-4000-8000-000000000000"}, {"aliases"}, {"schema", table}, {"activity", table},
		{"describe", table}, {"check", table}, {"tags"},
	} {
		roundTrips := func(s service) int {
			db.Take()
			i.requests.Store(0)
			r := s.get(question[0], question[1:]...)
			if r.Code != http.StatusForbidden {
				r.ok()
			}
			return db.Take().RoundTrips + int(i.requests.Load())
		}
		unchecked := roundTrips(keyless)
		for name, s := range callers { // in turns, so that none may spoil what the process keeps for another
			if checked := roundTrips(s); unchecked == 0 || checked > unchecked+1 {
				t.Errorf("%v takes %d round trips with %s, and %d without", question, checked, name, unchecked)
			}
		}
	}
}
