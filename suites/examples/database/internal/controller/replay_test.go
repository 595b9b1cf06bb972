package controller

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/host"
)

var replays = flag.Int("replays", 10, "how many runs each process makes in the test of exact replay")

func TestRunsReplayExactlyAcrossProcesses(t *testing.T) {
	if !host.Seeded() {
		t.Skip("this holds under squall test, which make exact runs")
	}
	const role = "SQUALL_TEST_REPLAY"
	// The variant's requests show the order of a map, and those of both show crypto/rand.
	digests := func() (text string) {
		subject := operator(correct)
		subject.Runs, subject.Out = *replays, t.TempDir()
		for _, s := range []properties.Subject{subject, operator(envFromAMap)} {
			s.Out = subject.Out
			summary, err := properties.Explore(t, s)
			if summary == nil {
				t.Fatal(err)
			}
			for _, f := range summary.Violations {
				text += f.Recording.Digest.String() + f.Inexact
			}
			text += summary.Digest.String()
		}
		return "digests " + text
	}
	if os.Getenv(role) != "" {
		fmt.Println(digests())
		return
	}
	want := digests()
	for _, cores := range []string{"1", "4"} {
		other := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", fmt.Sprint("-replays=", *replays))
		other.Env = append(os.Environ(), role+"=1", "GOMAXPROCS="+cores)
		output, err := other.CombinedOutput()
		if got := regexp.MustCompile(`digests \w+`).Find(output); err != nil || string(got) != want {
			t.Errorf("with %s cores: %v, want %s, got:\n%s", cores, err, want, output)
		}
	}
}
