package hosted

import (
	"testing"
	"time"
)

func TestWhatIsASchedule(t *testing.T) {
	start := time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC)
	for field, want := range map[[2]string]time.Duration{
		{".spec.when", "*/5 * * * *"}:                   5*time.Minute - time.Second,
		{".spec.when", "CRON_TZ=UTC 30 0 * * * *"}:      29 * time.Second,
		{".spec.when", "@every 90s"}:                    90 * time.Second,
		{".spec.backup.interval", "2h"}:                 2 * time.Hour,
		{".spec.backupIntervalMinutes", "15"}:           15 * time.Minute,
		{".spec.when", "TZ=UTC"}:                        0,
		{".spec.command", "echo one two three four"}:    0,
		{".spec.readinessProbe.periodSeconds", "10"}:    0,
		{".spec.terminationGracePeriodSeconds", "30"}:   0,
		{".spec.template.spec.schedulerName", "1h"}:     0,
		{".spec.interval", "whenever the moon is full"}: 0,
	} {
		s, ok := parseSchedule(field[0], field[1])
		if ok != (want > 0) || (ok && s.after(start).Sub(start) != want) {
			t.Errorf("%v: got %+v, %v", field, s, ok)
		}
	}
}

func TestANameThatHoldsTheTime(t *testing.T) {
	now := time.Date(2000, 1, 1, 1, 0, 0, 0, time.UTC)
	for name, want := range map[string]bool{
		"-946688400": true, "-15778140": true, "-20000101010000": true, "-2000-01-01-0100": true, "-0": false, "-7f9c55d8": false,
	} {
		if holdsTime(name, now) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
