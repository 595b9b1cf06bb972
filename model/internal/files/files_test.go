package files

import (
	"slices"
	"testing"
)

func TestAVolumeIsSharedByTheTreesThatMountIt(t *testing.T) {
	charm, workload, volume := NewFolder(), NewFolder(), NewVolume()
	charm.Put("/srv/data", volume)
	workload.Put("/data", volume)
	charm.Put("/srv/data/b/../a/x", NewFile([]byte("one")))

	var paths []string
	for name := range workload.All() {
		paths = append(paths, name)
	}
	if want := []string{"/data", "/data/a", "/data/a/x"}; !slices.Equal(paths, want) {
		t.Errorf("the workload has %q, want %q", paths, want)
	}
	if got := workload.Get("/data/a/x"); got == nil || string(got.Data) != "one" {
		t.Errorf("the workload reads %v", got)
	}
	if got := workload.Get("/data/a/x/y"); got != nil {
		t.Errorf("there is something below a file: %v", got)
	}
}
