package shared

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestChangedCoversEveryNewEntry(t *testing.T) {
	list := func(names string) (vars []corev1.EnvVar) {
		for _, name := range names {
			vars = append(vars, corev1.EnvVar{Name: string(name)})
		}
		return vars
	}
	for after, want := range map[string]string{
		"abc": "", "ac": "", "": "", "xabc": "x", "axc": "x", "abcc": "c", "xby": "xby",
	} {
		from, to := Changed(list("abc"), list(after))
		if got := after[from:to]; got != want {
			t.Errorf("from abc to %q, %q changed, want %q", after, got, want)
		}
		if EqualLists(list("abc"), list(after)) != (after == "abc") {
			t.Errorf("abc and %q are compared wrongly", after)
		}
	}
}
