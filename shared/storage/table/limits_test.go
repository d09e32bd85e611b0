package table

import "testing"

func TestSize(t *testing.T) {
	key := Key{Table: Targets, Partition: "part", Sort: "é"}
	const bare = 1 + 4 + 1 + 2
	for _, test := range []struct {
		item Item
		want int
	}{
		{Item{}, bare},
		{Item{Data: []byte{}}, bare},
		{Item{Data: make([]byte, 100)}, bare + 1 + 100},
		{Item{Time: "noon"}, bare + 1 + 4},
		{Item{Version: 99}, bare + 1 + 2},
		{Item{Version: 110}, bare + 1 + 3},
		{Item{Version: 10000}, bare + 1 + 2},
		{Item{Version: 12345}, bare + 1 + 4},
	} {
		test.item.Key = key
		got := test.item.Size()
		if got != test.want {
			t.Errorf("%+v has size %d, want %d", test.item, got, test.want)
		}
	}
}
