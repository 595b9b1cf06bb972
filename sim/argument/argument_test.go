package argument_test

import (
	"testing"
	"time"

	"github.com/squall/squall/sim/argument"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"500ms": time.Second / 2, "10s": 10 * time.Second, "5m": 5 * time.Minute, "2h": 2 * time.Hour, "1h30m": 90 * time.Minute} {
		got, err := argument.ParseDuration(text)
		check.OK(t, err)
		check.Equal(t, got, want)
		check.Equal(t, argument.FormatDuration(got), text)
	}
	for text, want := range map[string]string{"90": "is not a duration", "-1s": "is not a duration", "9000h": "over the limit of a year"} {
		_, err := argument.ParseDuration(text)
		check.Problems(t, err, want)
	}
}
