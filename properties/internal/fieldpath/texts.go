package fieldpath

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	mostDiffLines  = 12
	longestLine    = 160
	linesOfContext = 1
)

// DiffTexts shows the lines in which two texts differ, marked - and +. JSON is given a line for each value first.
func DiffTexts(before, after string) string {
	a, b := linesOf(before), linesOf(after)
	var lines []string
	add := func(mark string, some []string) {
		for _, line := range some {
			if runes := []rune(line); len(runes) > longestLine {
				line = string(runes[:longestLine]) + "..."
			}
			lines = append(lines, mark+line)
		}
	}
	for _, group := range difflib.NewMatcher(a, b).GetGroupedOpCodes(linesOfContext) {
		for _, op := range group {
			if op.Tag == 'e' {
				add("  ", a[op.I1:op.I2])
			} else {
				add("- ", a[op.I1:op.I2])
				add("+ ", b[op.J1:op.J2])
			}
		}
	}
	if more := len(lines) - mostDiffLines; more > 1 {
		lines = append(lines[:mostDiffLines], fmt.Sprintf("and %d more lines", more))
	}
	return strings.Join(lines, "\n")
}

func linesOf(text string) []string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
