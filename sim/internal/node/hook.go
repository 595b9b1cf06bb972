package node

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

var (
	shells = []string{"sh", "bash", "ash", "dash"}
	// branches begin the part of a script that may or may not run.
	branches  = []string{"if", "while", "until", "for", "case", "exit"}
	separator = regexp.MustCompile(`;|&&|\n`)
	units     = map[byte]float64{'s': 1, 'm': 60, 'h': 60 * 60, 'd': 24 * 60 * 60}
)

// hookTime returns how long a lifecycle hook, which may be nil, is sure to take. Only sleeping takes time.
func hookTime(hook *corev1.LifecycleHandler) time.Duration {
	switch {
	case hook == nil:
		return 0
	case hook.Sleep != nil:
		return seconds(hook.Sleep.Seconds)
	case hook.Exec != nil:
		return seconds(secondsAsleep(hook.Exec.Command))
	}
	return 0
}

func secondsAsleep(command []string) float64 {
	switch {
	case len(command) == 2 && path.Base(command[0]) == "sleep":
		return sleepArgument(command[1])
	case len(command) < 3 || !slices.Contains(shells, path.Base(command[0])) || !strings.HasSuffix(command[1], "c"):
		return 0
	}
	var total float64
	for _, statement := range separator.Split(command[2], -1) {
		words := strings.Fields(statement)
		if len(words) > 0 && (slices.Contains(branches, words[0]) || strings.ContainsAny(statement, "({[")) {
			break
		}
		if len(words) == 2 {
			total += secondsAsleep(words)
		}
	}
	return total
}

// sleepArgument returns 0 for what it cannot read, such as a variable.
func sleepArgument(text string) float64 {
	unit := 1.0
	if last := len(text) - 1; last > 0 && units[text[last]] != 0 {
		text, unit = text[:last], units[text[last]]
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return 0
	}
	return n * unit
}
