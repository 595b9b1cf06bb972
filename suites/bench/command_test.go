//go:build unix

package bench

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites/internal/benchtest"
	"github.com/squall/squall/suites/internal/realtest"
)

var (
	program  = flag.String("squall", "../../bin/squall", "the command to measure")
	campaign = flag.Duration("campaign", 10*time.Minute, "how long the campaign is whose memory is watched")
)

func TestMain(m *testing.M) { realtest.Main(m) }

// peak is built by make bench.
const peak = "../../bin/peak"

// cost is that of one process: the median of its turns.
type cost struct {
	seconds, cpuSeconds, mebibytes float64
	summary                        report.Summary
}

func runOnce(build string, args ...string) (c cost, err error) {
	var notes strings.Builder
	command, start := exec.Command(peak, slices.Concat([]string{build}, args, []string{"--format", "json"})...), time.Now()
	command.Stderr = &notes
	output, err := command.Output()
	if err != nil {
		return c, fmt.Errorf("%s: %w\n%s", command, err, &notes)
	}
	state := command.ProcessState
	c.seconds, c.cpuSeconds = time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds()
	kibibytes, err := strconv.ParseFloat(notes.String()[strings.LastIndex(notes.String(), "\n")+1:], 64)
	if err != nil {
		return c, err
	}
	c.mebibytes = kibibytes / 1024
	err = json.Unmarshal(output, &c.summary)
	return c, err
}

func measure(b *testing.B, name string, turns int, args ...string) (c cost) {
	var seconds, sizes []float64
	measured := b.Run(name, func(b *testing.B) {
		// What takes less than -benchtime is called again and again, and has been measured by then.
		for len(seconds) < turns {
			var err error
			c, err = runOnce(*program, append(args, "--seed", "1")...)
			must(b, err)
			seconds, sizes = append(seconds, c.seconds), append(sizes, c.mebibytes)
		}
		c.seconds, c.mebibytes = slices.Sorted(slices.Values(seconds))[turns/2], slices.Sorted(slices.Values(sizes))[turns/2]
		b.ReportMetric(c.seconds*1e9, "ns/op")
		b.ReportMetric(c.mebibytes, "MiB")
	})
	if !measured {
		b.FailNow() // A ratio without this figure would be wrong.
	}
	return c
}

func scenario(b *testing.B, applications, units int, steps ...string) string {
	dir, bundle := b.TempDir(), "bundle: kubernetes\napplications:\n"
	for i := range applications {
		bundle += fmt.Sprintf("  app%d: {charm: %s, scale: %d}\n", i, []string{"webapp", "webapp", "webapp", "webapp", "keeper"}[i%5], units)
	}
	if applications > 0 {
		steps = slices.Insert(steps, 0, "juju deploy bundle.yaml")
	}
	must(b, os.WriteFile(filepath.Join(dir, "bundle.yaml"), []byte(bundle), 0o600))
	must(b, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte("version: 1\nsteps:\n- "+strings.Join(steps, "\n- ")), 0o600))
	return filepath.Join(dir, "s.yaml")
}

func BenchmarkSearch(b *testing.B) {
	search, err := juju.Load(juju.Inputs{})
	must(b, err)
	tenRuns := func(name string, o juju.Options) float64 {
		return benchtest.Seconds(b, name, func(b *testing.B) {
			for o.Seed, o.Runs, o.Jobs = 1, 10, 1; b.Loop(); {
				_, err := search.Check(context.Background(), o)
				must(b, err)
			}
		})
	}
	ours := tenRuns("memory", juju.Options{})
	actual := tenRuns("envtest", juju.Options{Backend: realtest.Server(b, envtest.Options{}).NewWorld})
	benchtest.AtLeast("check: speed against envtest", actual/ours, 50, 200)
}

func BenchmarkJobs(b *testing.B) {
	withJobs := func(jobs string) cost { return measure(b, jobs, 1, "check", "--runs", "300", "--jobs", jobs) }
	var two cost
	pair := benchtest.MedianPair("300 runs with two jobs against one: seconds", 5, func() benchtest.Pair {
		two = withJobs("2")
		return benchtest.Pair{Ours: two.seconds, Theirs: withJobs("1").seconds}
	})
	benchtest.AtLeast("check: speed of two jobs against one", pair.Speed(), 1.6, 1.9)
	benchtest.Note("check: runs a second for each of two cores", float64(two.summary.Runs)/pair.Ours/2)
	benchtest.Note("check: simulated hours in a real second, on two cores", float64(two.summary.SimulatedSeconds)/3600/pair.Ours)
	benchtest.Note("bugs: seconds", measure(b, "bugs", 1, "bugs").seconds)
}

// BenchmarkInputs measures a search of a user's files, as BenchmarkJobs does that of generated applications.
func BenchmarkInputs(b *testing.B) {
	for _, input := range []struct{ name, path string }{
		{"a bundle", "../../fixtures/examples/shop.yaml"},
		{"manifests", "testdata/manifests"},
	} {
		c := measure(b, input.name, 5, "check", input.path, "--runs", "300", "--jobs", "2")
		benchtest.Note(input.name+": runs a second for each of two cores", float64(c.summary.Runs)/c.seconds/2)
	}
}

func BenchmarkScale(b *testing.B) {
	// With GOGC set the command has no ballast, which would add the same garbage to both sides.
	b.Setenv("GOGC", "100")
	// What an empty run costs is taken off both sides, since it would flatter the ratio. It must check something to pass.
	empty := measure(b, "empty", 5, "run", scenario(b, 0, 0, "expect namespace/default .status.phase=Active"))
	compare := func(what string, small, large cost) {
		benchtest.AtMost(what+": time", (large.seconds-empty.seconds)/(small.seconds-empty.seconds), 13, 10)
		benchtest.AtMost(what+": memory", (large.mebibytes-empty.mebibytes)/(small.mebibytes-empty.mebibytes), 13, 10)
	}
	applications := func(n int) cost {
		return measure(b, fmt.Sprint(n, " applications"), 3, "run", scenario(b, n, 2, "settle", "fault reboot"))
	}
	compare("300 applications against 30", applications(30), applications(300))
	steps := func(n int) cost {
		round := []string{
			"juju scale-application app0 3", "wait 10s", "juju config app1 greeting=a", "juju refresh app0", "fault reboot controller",
			"juju scale-application app0 1", "juju remove-application app1 --destroy-storage", "wait gone app1", "juju deploy webapp app1", "settle",
		}
		return measure(b, fmt.Sprint(n, " steps"), 3, "run", scenario(b, 2, 1, slices.Repeat(round, n/len(round))...))
	}
	compare("10,000 steps against 1,000", steps(1000), steps(10_000))
	busy, idle := measure(b, "settled", 9, "run", scenario(b, 5, 2, "settle")), measure(b, "idle week", 9, "run", scenario(b, 5, 2, "settle", "wait 168h"))
	benchtest.Note("an idle week: milliseconds", 1000*(idle.seconds-busy.seconds))
}

func BenchmarkLargeModel(b *testing.B) {
	large := measure(b, "1000 applications", 1, "run", scenario(b, 1000, 5, "settle", "fault reboot"))
	benchtest.AtMost("1,000 applications and 5,000 units: MiB", large.mebibytes, 1536, 500)
	benchtest.Note("1,000 applications and 5,000 units: seconds", large.seconds)
}

func BenchmarkCampaign(b *testing.B) { watchMemory(b) }

func watchMemory(b *testing.B, args ...string) {
	command := exec.Command(*program, append([]string{"check", "--for", campaign.String(), "--seed", "1", "--out", b.TempDir()}, args...)...)
	var output strings.Builder
	command.Stdout = &output
	must(b, command.Start())
	// The collector makes the size swing, so each tenth of the campaign counts by its mean.
	var tenths [10]float64
	const looks = 20
	clock := time.NewTicker(*campaign / (10*looks + 2))
	defer clock.Stop()
	for i := range 10 * looks {
		<-clock.C
		tenths[i/looks] += residentMebibytes(b, command.Process.Pid) / looks
	}
	if err := command.Wait(); err != nil {
		b.Errorf("%v\n%s", err, &output)
	}
	b.Logf("MiB in each tenth: %.0f", tenths)
	benchtest.AtMost("a campaign's memory: the most against that of its second tenth", slices.Max(tenths[1:])/tenths[1], 1.1, 1.1)
}

// residentMebibytes adds up a process and those of its descendants that last: a hook's are gone within moments.
func residentMebibytes(b *testing.B, root int) (total float64) {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=,etime=").Output()
	must(b, err)
	children, sizes := map[int][]int{}, map[int]float64{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var size float64
		var age string
		_, err := fmt.Sscan(line, &pid, &parent, &size, &age)
		must(b, err)
		if !strings.HasPrefix(age, "00:0") || pid == root {
			children[parent], sizes[pid] = append(children[parent], pid), size
		}
	}
	for family := []int{root}; len(family) > 0; family = append(family[1:], children[family[0]]...) {
		total += sizes[family[0]] / 1024
	}
	return total
}
