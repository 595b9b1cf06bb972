// Package monitor reports the steps of a run during which the whole process crashed.
//
// A panic on a goroutine that a controller started itself cannot be caught. So a second copy of the
// test binary is told of each run before it begins, and is sent the runtime's report of a crash.
package monitor

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/squall/squall/properties/report"
)

const (
	role = "SQUALL_MONITOR"
	// mark begins a line that is a Run, and not the runtime's.
	mark = "\x00"
)

// Run is what is known of a run before it begins.
type Run struct {
	Scenario []byte
	Steps    []string
	// Dir is where to save it, and Replay the command that then plays it.
	Dir, Replay string
}

func init() {
	if os.Getenv(role) != "" {
		watch(os.Stdin, os.Stderr)
		os.Exit(0)
	}
}

var pipe = sync.OnceValues(func() (*os.File, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command := exec.Command(program)
	command.Env, command.Stdin, command.Stderr = append(os.Environ(), role+"=1"), from, os.Stderr
	if err := errors.Join(command.Start(), from.Close()); err != nil {
		return nil, err
	}
	return to, debug.SetCrashOutput(to, debug.CrashOptions{})
})

// Announce says which run a crash would belong to, or with nil that it would belong to none. Where no
// monitor can be started, a crash shows only Go's own report.
func Announce(r *Run) {
	if to, err := pipe(); err == nil {
		data, _ := json.Marshal(r) // It holds only text.
		_, _ = fmt.Fprintf(to, "%s%s\n", mark, data)
	}
}

func watch(from io.Reader, to io.Writer) {
	var current *Run
	var crash []string
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadBytes('\n')
		if data, isRun := bytes.CutPrefix(line, []byte(mark)); isRun && len(crash) == 0 {
			current = nil
			_ = json.Unmarshal(data, &current) // One that is cut short is no run.
		} else if !isRun && len(line) > 0 {
			crash = append(crash, string(line))
		}
		if err != nil {
			break
		}
	}
	// The end of go test's own -timeout is no fault of the run that it falls into.
	if current != nil && len(crash) > 0 && !strings.HasPrefix(crash[0], "panic: test timed out") {
		_, _ = io.WriteString(to, report.Printable(current.describe(strings.Join(crash, ""))))
	}
}

func (r *Run) describe(crash string) string {
	cause, stack := Explain(crash)
	indent := strings.NewReplacer("\n", "\n    ").Replace
	text := fmt.Sprintf("\nVIOLATION of no-panic\n  Broken:  the process crashed: %s\n\n  In a run of these steps, which only a search with SQUALL_JOBS can shrink:\n    %s\n\n  Where:\n    %s\n\n",
		indent(cause), indent(strings.Join(r.Steps, "\n")), indent(stack))
	if err := report.SaveScenario(r.Dir, r.Scenario); err != nil {
		return text + fmt.Sprintf("  They could not be saved to %s: %v\n", filepath.Join(r.Dir, report.ScenarioFile), err)
	}
	return text + "  Replay: " + r.Replay + "\n"
}
