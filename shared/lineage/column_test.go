package lineage_test

import (
	"fmt"
	"slices"
	"testing"

	"etlog/shared/lineage"
)

func TestIndirectInputsHaveALinkOfTheirOwn(t *testing.T) {
	with := func(inputs string) lineage.Entry {
		return entry(t, tx(`{"table":"s"}`, table, `"columns":{"x":[`+inputs+`]}`))
	}
	labeled := with(`{"column":"a","indirect":true},{"column":"b","indirect":true},"b"`)
	var links []string
	for _, link := range labeled.Links() {
		links = append(links, fmt.Sprint(link.Ends[lineage.Source][0].Place.FieldNames(), len(link.Ends[lineage.Source]), link.Indirect))
	}
	want := []string{"[b] 1 false", "[a] 1 true"}
	if !slices.Equal(links, want) {
		t.Errorf("got %q, want %q", links, want)
	}
	again, plain, unlabeled := entry(t, string(labeled.AppendJSON(nil))), with(`"a","b"`), with(`{"column":"a","indirect":false},"b"`)
	if again.ID() != labeled.ID() || plain.ID() == labeled.ID() || plain.ID() != unlabeled.ID() {
		t.Error("the label, and only a true one, must count in the id")
	}
	if with(`{"column":"a","indirect":"perhaps"}`).Err == nil {
		t.Error("a label that is neither true nor false was accepted")
	}
}
