// Package replaytest holds a hosted controller's runs to exact replay, across processes.
package replaytest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/host"
)

var (
	processes = flag.Int("replay.processes", 2, "how many processes a test of exact replay compares")
	runs      = flag.Int("replay.runs", 4, "how many runs each of them makes")
	first     = flag.Int("replay.first", -1, "makes this one of those processes, and says with which run it begins")
)

var digestLine = regexp.MustCompile(`(?m)^seed \d+: digest \w+$`)

// Check plays the same runs in several processes, and compares their digests. Each process begins with
// another run, since what a library sets up on first use must not show in a trace.
func Check(t *testing.T, subject properties.Subject) {
	if !host.Seeded() {
		t.Skip("runs replay exactly only under squall test")
	}
	if *first >= 0 {
		printDigests(t, subject)
		return
	}
	want, same := digestsOfProcess(t, 0), 0
	for process := 1; process < *processes; process++ {
		for i, got := range digestsOfProcess(t, process) {
			if got == want[i] {
				same++
			} else {
				t.Errorf("process %d has %q, and process 0 has %q", process, got, want[i])
			}
		}
	}
	t.Logf("%d of %d replays have the digest of the first process", same, (*processes-1)**runs)
}

func digestsOfProcess(t *testing.T, process int) []string {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$",
		fmt.Sprint("-replay.runs=", *runs), fmt.Sprint("-replay.first=", process**runs / *processes))
	child.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SQUALL_") })
	child.Env = append(child.Env, fmt.Sprint("GOMAXPROCS=", 1+process%2))
	out, err := child.CombinedOutput()
	digests := digestLine.FindAllString(string(out), -1)
	if err != nil || len(digests) != *runs {
		t.Fatalf("process %d: %v\n%s", process, err, out)
	}
	slices.Sort(digests)
	return digests
}

func printDigests(t *testing.T, subject properties.Subject) {
	for i := range *runs {
		subject.Seed, subject.Runs, subject.Out = uint64(1+(*first+i)%*runs), 1, t.TempDir()
		// A run that breaks an invariant must replay too.
		summary, err := properties.Explore(t, subject)
		if summary == nil {
			t.Fatal(err)
		}
		for _, f := range summary.Violations {
			if f.Inexact != "" {
				t.Errorf("seed %d: %s", subject.Seed, f.Inexact)
			}
		}
		fmt.Printf("seed %d: digest %s\n", subject.Seed, summary.Digest)
	}
}
