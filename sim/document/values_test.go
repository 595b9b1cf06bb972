package document_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"500ms": time.Second / 2, "10s": 10 * time.Second, "5m": 5 * time.Minute, "2h": 2 * time.Hour, "1h30m": 90 * time.Minute} {
		got, err := document.ParseDuration(text)
		check.OK(t, err)
		check.Equal(t, got, want)
		check.Equal(t, document.FormatDuration(got), text)
	}
	for text, want := range map[string]string{"90": "is not a duration", "-1s": "is not a duration", "9000h": "over the limit of a year"} {
		_, err := document.ParseDuration(text)
		check.Problems(t, err, want)
	}
}

func TestStandIns(t *testing.T) {
	masked := document.StandIn("p@ss")
	check.Equal(t, document.StandIn(masked), masked)
	check.Equal(t, document.StandIn("other") == masked, false)
	check.Equal(t, strings.Contains(document.StandIn("redacted-but-real"), "real"), false)
	check.Equal(t, document.Mask("", "db://me:p@ss@host:1/a http://host:80/a@b"), "db://me:"+masked+"@host:1/a http://host:80/a@b")
}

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
