package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

const redrawEvery = 100 * time.Millisecond

// progress is a line that is drawn over and over on a terminal, and not at all anywhere else.
type progress struct {
	terminal      io.Writer
	label         string
	start, redrew time.Time
}

func startProgress(stderr io.Writer, label string) *progress {
	p := &progress{label: label, start: time.Now()}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *progress) show(runs, violations int) {
	if p.terminal == nil || time.Since(p.redrew) < redrawEvery {
		return
	}
	p.redrew = time.Now()
	elapsed := p.redrew.Sub(p.start)
	_, _ = fmt.Fprintf(p.terminal, "\r\x1b[K%s: %d runs, %d failing, %s, %.0f runs/s", p.label, runs, violations, elapsed.Truncate(time.Second), float64(runs)/elapsed.Seconds())
}

func (p *progress) clear() {
	if p.terminal != nil {
		_, _ = fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}
