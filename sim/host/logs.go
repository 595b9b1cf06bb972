package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"github.com/squall/squall/sim"
)

// sink publishes log lines to the trace. logr's interface has it take values of any type.
type sink struct {
	funcr.Formatter
	// process is nil for the global loggers, which go by the calling goroutine.
	process *process
	// about names the object and the controller that the logger is for. reconciles says that it is a reconcile's own.
	about      string
	reconciles bool
}

func newLogger(p *process) logr.Logger {
	return logr.New(&sink{Formatter: funcr.NewFormatter(funcr.Options{LogInfoLevel: new(""), RenderValuesHook: withoutBoilerplate}), process: p})
}

// withoutBoilerplate drops what controller-runtime repeats on every line.
func withoutBoilerplate(pairs []any) (kept []any) {
	for i := 0; i+1 < len(pairs); i += 2 {
		if key, _ := pairs[i].(string); key == "" || (key[0] >= 'a' && !strings.HasPrefix(key, "controller") && key != "reconcileID" && key != "namespace") {
			kept = append(kept, pairs[i], pairs[i+1])
		}
	}
	return kept
}

func (s sink) WithName(name string) logr.LogSink {
	s.AddName(name)
	return &s
}

func (s sink) WithValues(pairs ...any) logr.LogSink {
	s.AddValues(pairs)
	s.follow(pairs)
	return &s
}

func (s sink) Enabled(level int) bool { return level == 0 || (level == reconcileLevel && s.reconciles) }

// startUp matches what controller-runtime says of every start.
var startUp = regexp.MustCompile(`^(Starting (EventSource|Controller|workers)|Registering a \w+ webhook)$`)

func (s sink) Info(level int, message string, pairs ...any) {
	if level == reconcileLevel {
		s.noteReconcile(message)
		return
	}
	if startUp.MatchString(message) {
		return
	}
	_, line := s.FormatInfo(level, message, pairs)
	s.publish(sim.Info, line)
}

func (s sink) Error(err error, message string, pairs ...any) {
	_, line := s.FormatError(err, message, pairs)
	if errors.Is(err, context.Canceled) || isLostRace(err) {
		s.publish(sim.Warning, line)
	} else {
		s.publish(sim.Error, line)
	}
}

// unquoteKeys turns "key"= into key=. A regular expression would cost more than the rest of a log line.
func unquoteKeys(line string) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(line, `"=`)
		if !found {
			return text.String() + line
		}
		head := strings.TrimRightFunc(before, isInKey)
		if key := before[len(head):]; key != "" && (head == `"` || strings.HasSuffix(head, ` "`)) {
			text.WriteString(head[:len(head)-1] + key + "=")
		} else {
			text.WriteString(before + `"=`)
		}
		line = after
	}
}

func isInKey(r rune) bool { return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (s sink) publish(level sim.Level, line string) {
	who, h := sim.Identity{Name: "library", Role: sim.Subject}, (*Host)(nil)
	if p := cmp.Or(s.process, currentProcess()); p == nil {
		h = currentHost()
	} else if p.ctx.Err() != nil {
		return
	} else {
		who.Name, h = p.Name, p.host
	}
	line = unquoteKeys(strings.TrimPrefix(strings.TrimSpace(line), `"msg"=`))
	if h == nil {
		// In a bubble, this is a program that has been stopped.
		if level != sim.Info && currentBubble() == "" {
			fmt.Fprintln(os.Stderr, line)
		}
		return
	}
	h.note(func() { h.world.Publish(who, sim.Log{Level: level, Message: line, Loose: true}) })
}
