package alias_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/table/tabletest"
	"etlog/shared/testing/must"
)

func TestEveryNameHasOneMainNameThatLeadsBackToIt(t *testing.T) {
	names := []string{"s3://a", "s3://a/x", "s3://a/x/1.csv", "s3://b", "s3://b/y", "s3://b/y/1.csv", "s3://c/z", "s3://d"}
	accepted := 0
	for seed := range uint64(40) {
		random, db := rand.New(rand.NewPCG(seed, 0)), tabletest.SQLite(t)
		for range 3 {
			if _, err := alias.Add(t.Context(), db, names[random.IntN(len(names))], names[random.IntN(len(names))]); err == nil {
				accepted++
			}
		}
		list := must.Value(alias.List(t.Context(), db))
		set := alias.NewSet(list)
		slices.Reverse(list)
		reversed := alias.NewSet(list)
		for _, name := range names {
			main := set.Main(name)
			switch {
			case set.Main(main) != main:
				t.Errorf("with %v, %s is %s, and that is %s", list, name, main, set.Main(main))
			case reversed.Main(name) != main:
				t.Errorf("with %v, %s is %s or %s by their order", list, name, main, reversed.Main(name))
			case !slices.Contains(set.Names(main), name):
				t.Errorf("with %v, %s is not among the names of %s", list, name, main)
			}
		}
	}
	if accepted < 40 {
		t.Errorf("only %d aliases were accepted", accepted)
	}
}
