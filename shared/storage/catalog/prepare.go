package catalog

import "etlog/shared/storage/pack"

// Prepare builds the tables that packing and unpacking entries would otherwise build on first use.
func Prepare() {
	prepare[Dataset](pack.Dataset)
	prepare[Version](pack.ScriptVersion)
}

func prepare[T any](kind pack.Kind) {
	var zero T
	data, _ := kind.Marshal(zero) // the result is not needed
	_, _ = pack.Unmarshal[T](kind, data)
}
