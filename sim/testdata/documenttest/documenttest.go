// Package documenttest holds what the tests of file readers share. It lies under testdata because tests in
// several top folders need it, and it is no part of the API.
package documenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// T is what testing and rapid have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// OK stops the test if there is an error.
func OK(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Equal stops the test unless two values are deeply equal.
func Equal[V any](t T, got, want V) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %s\nwant %s", show(got), show(want))
	}
}

// show prefers JSON, which follows pointers.
func show[V any](value V) string {
	if text, err := json.Marshal(value); err == nil {
		return string(text)
	}
	return fmt.Sprintf("%+v", value)
}

// Problems stops the test unless the error has one line for each wanted text, in order, and holds it there.
func Problems(t T, err error, want ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", want)
	}
	Lines(t, strings.Split(err.Error(), "\n"), want...)
}

// Lines stops the test unless there is one line for each wanted text, in order, which holds it.
func Lines(t T, got []string, want ...string) {
	t.Helper()
	matches := len(got) == len(want)
	for i := 0; matches && i < len(want); i++ {
		matches = strings.Contains(got[i], want[i])
	}
	if !matches {
		t.Fatalf("\n got %q\nwant %q", got, want)
	}
}

// Folder returns a temporary folder that holds these files, given by their paths with slashes.
func Folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		OK(t, os.MkdirAll(filepath.Dir(path), 0o750))
		OK(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}
