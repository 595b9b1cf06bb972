package hosted

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim/kind"
)

// schedule is a field in which a user asks for something to be done again and again.
type schedule struct {
	text string
	// lines is nil for an interval.
	lines cron.Schedule
	every time.Duration
}

var (
	cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	// intervalField leaves out a probe's periodSeconds, and a grace period.
	intervalField = regexp.MustCompile(`(?i)(?:(?:interval|every|frequency|schedule)(?:in)?(seconds|minutes|hours)?|\.period)$`)
	digits        = regexp.MustCompile(`\d+`)
)

// schedulesIn returns an object's cron expressions and intervals, in no order.
func schedulesIn(o kind.Object) (all []schedule) {
	for path, value := range fieldpath.Flatten(o) {
		if s, ok := parseSchedule(path, value); ok {
			all = append(all, s)
		}
	}
	return all
}

func parseSchedule(path, value string) (s schedule, ok bool) {
	s.text = value
	// The parser panics on a zone that no space follows.
	if strings.Contains(value, " ") || strings.HasPrefix(value, "@") {
		lines, err := cronParser.Parse(value)
		if interval, isInterval := lines.(cron.ConstantDelaySchedule); isInterval {
			s.every = interval.Delay
		} else {
			s.lines = lines
		}
		return s, err == nil
	}
	field := intervalField.FindStringSubmatch(path)
	if field == nil {
		return s, false
	}
	if _, err := strconv.Atoi(value); err == nil {
		value += strings.ToLower(cmp.Or(field[1], "seconds"))[:1]
	}
	s.every, _ = time.ParseDuration(value)
	return s, s.every > 0
}

// after returns when the schedule is next due. It is the zero time for never.
func (s schedule) after(t time.Time) time.Time {
	if s.lines == nil {
		return t.Add(s.every)
	}
	return s.lines.Next(t)
}

// cameDue reports whether the schedule was due n times after one moment, and up to another.
func (s schedule) cameDue(n int, from, to time.Time) bool {
	for range n {
		from = s.after(from)
		if from.IsZero() || from.After(to) {
			return false
		}
	}
	return true
}

// holdsTime reports whether a name has today's date in it, or a Unix time of about now.
func holdsTime(name string, now time.Time) bool {
	for _, run := range digits.FindAllString(name, -1) {
		number, _ := strconv.ParseInt(run, 10, 64)
		for _, unit := range []time.Duration{time.Minute, time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
			distance := number - now.UnixNano()/int64(unit)
			if max(distance, -distance) < int64(24*time.Hour/unit) {
				return true
			}
		}
	}
	return strings.Contains(strings.ReplaceAll(name, "-", ""), now.Format("20060102"))
}
