package document_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestVerbatimReadsBack(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "\t", "\n", "\r", "\u0085", "\u2028", "\x00", "#", ": ", "null", "~", "<<", "'", "\ufeff"})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			want := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
			written := document.Marshal(map[string][]document.Verbatim{"list": {document.Verbatim(want)}})
			check.Equal(t, parse(t, string(written)).Root().Get("list").Texts(), []string{want})
		}
	})
}
