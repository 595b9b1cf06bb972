package monitor

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOnlyACrashOfTheRunIsBlamedOnIt(t *testing.T) {
	for crash, blamed := range map[string]bool{"panic: nil map\n": true, "panic: test timed out after 10m0s\n": false} {
		run, err := json.Marshal(Run{Steps: []string{"create db"}, Dir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		watch(strings.NewReader(mark+string(run)+"\n"+crash), &said)
		if strings.Contains(said.String(), "VIOLATION of no-panic") != blamed {
			t.Errorf("after %q it said %q", crash, said.String())
		}
	}
}
