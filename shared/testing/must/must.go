// Package must ends a test at an error that it does not expect.
package must

import "testing"

// Succeed ends the test if err is not nil.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Value returns the result of a call, and panics if the call failed.
func Value[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
