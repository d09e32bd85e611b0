package graphtest

import (
	"fmt"
	"net/http"
	"testing"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/table/tabletest"
)

const (
	users   = "postgres://db:5432/app.public.users"
	replica = "postgres://replica:5432/app.public.users"
)

func (l log) alias(name, dataset string, status int) {
	l.Helper()
	l.call(http.MethodPost, "aliases", fmt.Sprintf(`{"name":%q,"dataset":%q}`, name, dataset), status, new(any))
}

func TestAnAliasRepairsHistoryAndCanBeUndone(t *testing.T) {
	l := newLog(t, tabletest.Dynamo(t))
	l.write(moved(1, "load", "csv#5 email", users+"#38 email"), moved(2, "mail", replica+"#38 email", "list#1 to"))
	var twins struct{ Items []alias.Twin }
	l.call(http.MethodGet, "twins", "", http.StatusOK, &twins)
	if len(twins.Items) != 1 {
		t.Fatalf("the twins are %v", twins.Items)
	}

	for _, pair := range [][2]string{
		{"jdbc:postgresql://REPLICA/app.users", users}, {"postgres://replica", "postgres://db"},
		{"postgres://replica/app.", "postgres://db/app."}, {"postgres://replica/app.public.*", "postgres://db/app.public.*"},
	} {
		l.same("apart", l.graph("trace", "dataset=list").nodes(), "list", replica)
		l.alias(pair[0], pair[1], http.StatusOK)
		l.same("trace", l.graph("trace", "dataset=list").nodes(), "list", users, "csv")
		l.same("why", l.graph("why", "store="+storeJSON("list#1 to")).nodes(), "list#1 to", users+"#38 email", "csv#5 email")
		l.same("sources", l.list("sources", "dataset=list", "column=to"), users+" email")
		l.same("either name", l.list("sources", "store="+storeJSON(replica+"#38")), "csv#5 email")
		l.same("datasets", l.list("datasets"), "csv", "list", users+" = "+replica)
		l.same("a search for the other name", l.list("datasets", "prefix=postgres://replica"), users+" = "+replica)
		l.alias(pair[1], pair[0], http.StatusBadRequest)
		l.call(http.MethodDelete, "aliases", "", http.StatusOK, new(any), "name="+pair[0])
	}
	l.call(http.MethodDelete, "aliases", "", http.StatusBadRequest, new(any), "name="+replica)
}

func TestAnAliasOfADirectoryCoversItsFilesAndNoNeighbors(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "a", "x", "/mnt/landing/a.csv"), moved(1, "b", "y", "/mnt/landing.csv"), moved(2, "c", "s3://b/landing/a.csv", "z"))
	l.alias("/mnt/landing/", "s3://b/landing/", http.StatusOK)
	l.same("trace", l.graph("trace", "dataset=z").nodes(), "z", "s3://b/landing/a.csv", "x")
	l.same("the bucket", l.list("sources", "dataset=s3://b"), "x")
	l.same("a neighbor", l.list("targets", "dataset=y"), "file:///mnt/landing.csv")
}

func TestSymlinksJoinInAnyOrderAndStayRemoved(t *testing.T) {
	const table, other, path = "hive://metastore:9083/db.t", "spark://thrift:10000/db.t", "hdfs://node:8020/warehouse/t"
	for _, pairs := range [][][2]string{{{path, table}, {other, path}}, {{path, other}, {table, path}}} {
		l := newLog(t, tabletest.SQLite(t))
		l.write(moved(1, "spark", "raw mail", path+" Email"), moved(2, "hive", table+" email", "out to"), moved(3, "copy", "late", path+"/part-1"))
		link := func(pairs ...[2]string) {
			if err := alias.Link(t.Context(), l.db, pairs); err != nil {
				t.Fatal(err)
			}
		}
		link(pairs[0])
		link(pairs...)
		for _, name := range []string{table, other, path} {
			l.same(name, l.list("sources", "dataset="+name, "column=EMAIL"), "raw mail", "late")
		}
		l.same("trace", l.graph("trace", "dataset=out", "column=to").nodes(), "out to", table+" email", "raw mail", "late")
		l.same("datasets", l.list("datasets", "q=db.t"), table+" = "+path+" = "+other)

		l.call(http.MethodDelete, "aliases", "", http.StatusOK, new(any), "name="+table)
		link(pairs...)
		l.same("apart", l.list("sources", "dataset="+table))
	}
}

func TestColumnsAreFoundInAnyCaseWhereTheSystemIgnoresIt(t *testing.T) {
	l := newLog(t, tabletest.SQLite(t))
	l.write(moved(1, "load", "csv email", "snowflake://org-acct/db.public.users Email"))
	l.same("sources", l.list("sources", "dataset=snowflake://org-acct/DB.PUBLIC.USERS", "column=email"), "csv email")
}
