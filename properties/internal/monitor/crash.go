package monitor

import (
	"regexp"
	"strings"
)

var (
	crashLine = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	// noise is what differs between two crashes that are the same: addresses, and the numbers of goroutines.
	noise = regexp.MustCompile(`(?m)\([^()\n]*\)$| \+0x[0-9a-f]+.*$| in goroutine \d+$`)
)

// Explain finds the runtime's report of a crash at the end of a process's output. It returns the cause, and the stack
// of the goroutine that crashed. Both are empty if there is no such report.
func Explain(output string) (cause, stack string) {
	beginnings := crashLine.FindAllStringIndex(output, -1)
	if len(beginnings) == 0 {
		return "", ""
	}
	parts := strings.Split(strings.TrimSpace(output[beginnings[len(beginnings)-1][0]:]), "\n\n")
	cause, _, _ = strings.Cut(parts[0], "\n[signal ")
	for _, part := range parts[1:] {
		if strings.HasPrefix(part, "goroutine ") {
			_, frames, _ := strings.Cut(part, "\n")
			return cause, noise.ReplaceAllString(frames, "")
		}
	}
	return cause, ""
}
