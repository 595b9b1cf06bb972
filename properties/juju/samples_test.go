package juju

import (
	"runtime"
	"testing"
	"weak"
)

func TestASampleCharmLastsAsLongAsItIsHeld(t *testing.T) {
	s := sample{mode: "v3", features: []string{"daemon", "logs", "extras", "login", "counted", "noimage"}}
	held := s.charm()
	runtime.GC()
	if s.charm() != held || len(plainerSamples(held)) != len(s.features) {
		t.Error("a charm that is held is no longer known as its sample's")
	}
	released := weak.Make(held)
	runtime.GC()
	if released.Value() != nil {
		t.Error("a charm that nobody holds stays in memory")
	}
}
