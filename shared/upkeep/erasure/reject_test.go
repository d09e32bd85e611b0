package erasure_test

import (
	"strings"
	"testing"

	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestRejectsGoOnlyIfTheyMentionTheRecord(t *testing.T) {
	const file = `{"dataset":"s3://landing/people.csv","line":38}`
	for _, c := range []struct {
		subject, text string
		goes          bool
	}{
		{row(users, "38"), `{"target":{"table":"users","row":{"id": 38}}}`, true},
		{row(users, "38"), `{"target":{"table":"USERS","row":{"ID":"38"`, true},
		{row(users, "38"), `{"script":{"code":"delete from users where id=38"}}`, true},
		{row(users, "38"), `{"target":{"table":"users"},"each":{"target":{"row":{"id":"30-40"}}}}`, true},
		{row(users, "38"), `{"target":{"table":"users"},"each":{"target":{"row":{"id":"39-40"}}}}`, false},
		{row(users, "38"), `{"target":{"table":"users"},"each":{"target":{"row":{"id":[` + strings.Repeat("7,", 300) + `38]}}}}`, true},
		{row(users, "38"), `{"target":{"table":"orders","row":{"id":38}}}`, false},
		{row(users, "38"), `{"timestamp":"2024-01-01T00:38:00Z","target":{"table":"users","row":{"id":380}}}`, false},
		{row(users, "38"), `{"source":{"line":38},"target":{"table":"users","row":{"id":38.5}}}`, false},
		{row(users, "zoë/o'neil@example.com"), `{"anything":"zo\u00eb/o'neil@example.com"}`, true},
		{row(users, secret), `{"anything":"not` + secret + `"}`, false},
		{row(users, "zoë/o'neil@example.com"), `{"anything":"zo\u00EB/o'neil@example.com"}`, true},
		{row(users, secret), `{"anything":"first line\n` + secret + `"}`, true},
		{row(users, secret), `{"anything":"user_` + secret + `"}`, true},
		{row(users, "38"), `{"script":{"code":"delete from users where id in (7, 38)"}}`, true},
		{row(users, "38"), `{"target":{"table":"users","row":{"order_id":38}}}`, false},
		{row(users, "38"), `{"target":{"uri":"postgres://staging/app","table":"users","row":{"id":38}}}`, false},
		{`{"dataset":"redis://cache/0","key":"u38"}`, `{"target":{"uri":"redis://cache/0","key":["a","u38"]}}`, true},
		{`{"dataset":"redis://cache/0"}`, `{"target":{"uri":"redis://cache/0"}}`, true},
		{`{"dataset":"redis://cache/0"}`, `{"ordinal":0}`, false},
		{`{"dataset":"s3://landing"}`, `{"source":{"uri":"/home/people.csv"}}`, false},
		{`{"dataset":"s3://lake/jobs"}`, `{}`, false}, // the message has jobs/load.py
		{file, `{"source":{"uri":"s3://landing/people.csv","line":[3, 38]}}`, true},
		{file, `{"source":{"uri":"s3://landing/people.csv","line":"30-40"}}`, true},
		{file, `{"source":{"uri":"s3://landing/people.csv","line":3,"column":38}}`, false},
		{`{"dataset":"` + users + `"}`, `{"source":{"uri":"postgres://db/app","table":"users"}}`, true},
		{`{"dataset":"` + users + `"}`, `{"source":{"uri":"postgres://db/app","table":"users_old"}}`, false},
	} {
		db := tabletest.SQLite(t)
		log(t, db, tx(file+`,{"dataset":"redis://cache/0"},{"dataset":"s3://lake/jobs"}`, row(users, "1")), c.text)
		plan, err := prepare(t, db, false, c.subject)
		must.Succeed(t, err)
		expect(t, c.text, plan.Rejects == 1, c.goes)
	}
}
