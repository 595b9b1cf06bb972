package campaign

import (
	"path/filepath"
	"testing"
)

func TestTestsOfOneNameInTwoPackagesKeepTheirFolders(t *testing.T) {
	shared, first, second := t.TempDir(), t.TempDir(), t.TempDir()
	for _, c := range [][2]string{{first, "Test"}, {second, "Test-2"}, {first, "Test"}, {second, "Test-2"}} {
		t.Chdir(c[0])
		claimed.Clear() // Each is a process of its own.
		dir, _, err := Claim(shared, "Test", "Test")
		if err != nil || dir != filepath.Join(shared, c[1]) {
			t.Errorf("got %s, want %s: %v", dir, c[1], err)
		}
	}
}
