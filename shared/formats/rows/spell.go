package rows

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Spell returns the transaction that the arguments of Sink.AddRow stand for.
func Spell(head []byte, paths []string, values [][]byte) []byte {
	for i, path := range paths {
		head = with(head, strings.SplitN(path, ".", 3), values[i])
	}
	return head
}

func with(object jsontext.Value, path []string, value jsontext.Value) jsontext.Value {
	if len(path) == 0 {
		return value
	}
	members := map[string]jsontext.Value{}
	_ = json.Unmarshal(object, &members) // an object that is missing is empty
	members[path[0]] = with(members[path[0]], path[1:], value)
	text, _ := json.Marshal(members, json.Deterministic(true)) // its values are valid
	return text
}
