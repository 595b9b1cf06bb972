package main

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestBadFlagsAreErrors(t *testing.T) {
	g := NewWithT(t)
	for args, want := range map[string]string{
		"-sample -1":                            "-sample",
		"-runs 0":                               "-runs",
		"-jobs 0":                               "-jobs",
		"-min-caught NaN":                       "-min-caught",
		"-match (":                              "-match",
		"stray":                                 "stray",
		"-harmless missing.yaml":                "missing.yaml",
		"-harmless harmless.yaml -root missing": "missing",
	} {
		var stderr strings.Builder
		g.Expect(exitCode(run(t.Context(), strings.Fields(args), io.Discard, io.Discard), &stderr)).To(Equal(2), args)
		g.Expect(stderr.String()).To(ContainSubstring(want))
	}
}
