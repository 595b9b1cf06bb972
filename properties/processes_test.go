package properties_test

import (
	"context"
	"maps"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/squall/squall/properties"
)

func TestAFaultCanBeAimedAtOneProgram(t *testing.T) {
	var mu sync.Mutex
	starts := map[string]int{}
	program := func(name string) func(context.Context, *rest.Config) error {
		return func(context.Context, *rest.Config) error {
			mu.Lock()
			defer mu.Unlock()
			starts[name]++
			return nil
		}
	}
	script := start(t, properties.Subject{
		Start: program("controller"), Others: map[string]func(context.Context, *rest.Config) error{"other": program("other")},
	})
	must(t, script.Do("fault reboot controller --process other", "settle"))
	if want := map[string]int{"controller": 1, "other": 2}; !maps.Equal(starts, want) {
		t.Errorf("started %v, want %v", starts, want)
	}
	mustSay(t, script.Fault("rewind --process otter"), `unknown process "otter"; did you mean "other"?`)
	mustSay(t, script.Fault("map-reorder"), "was refused", "maps")
}
