package charm_test

import (
	"testing"

	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestDirectives(t *testing.T) {
	for text, want := range map[string]charm.Directive{
		"1G": {SizeMiB: 1024}, "1GB": {SizeMiB: 1024}, "1TiB": {SizeMiB: 1 << 20}, "0.1M": {SizeMiB: 1}, "0": {Count: new(0)},
		"50M,fast-pool": {Pool: "fast-pool", SizeMiB: 50}, "fast, 2, 1.5G": {Pool: "fast", Count: new(2), SizeMiB: 1536},
	} {
		for _, written := range []string{text, want.String()} {
			got, err := charm.ParseDirective(written)
			check.OK(t, err)
			check.Equal(t, got, want)
		}
	}
	for text, want := range map[string]string{
		"1Gi": "is not a size", "1g": "is not a size", "1K": "is not a size", "9000E": "more than Kubernetes can count",
		"1G,2G": "the size twice", "1,5G,2": "the count twice", "a,b": "the pool twice", "-1": "must not be negative",
	} {
		_, err := charm.ParseDirective(text)
		check.Problems(t, err, want)
	}
}
