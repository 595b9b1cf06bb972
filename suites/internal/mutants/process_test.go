//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/mutants/outcome"
)

func TestOnlyAFatalErrorOfGoCountsAsACrash(t *testing.T) {
	g := NewWithT(t)
	search := func(script string) (outcome.Outcome, error) {
		program := filepath.Join(t.TempDir(), "search")
		g.Expect(os.WriteFile(program, []byte("#!/bin/sh\n"+script+"\n"), 0o755)).To(Succeed())
		return inProcesses(program, settings{Seed: 3})(t.Context(), 7, 60)
	}
	g.Expect(search(`echo "{\"Digest\": \"$SQUALL_MUTANT $2 $4\"}"`)).To(HaveField("Digest", "7 3 60"))
	g.Expect(search(`printf 'runtime: sp\nfatal error: stack overflow\nstack\n' >&2; exit 2`)).To(Equal(
		outcome.Outcome{CaughtBy: outcome.Crash, Detail: "fatal error: stack overflow"}))
	for script, want := range map[string]string{
		"echo bad options >&2; exit 3": "bad options",
		"kill -KILL $$":                "killed",
		"true":                         "JSON",
	} {
		_, err := search(script)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
