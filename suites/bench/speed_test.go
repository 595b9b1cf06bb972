//go:build unix

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/suites/internal/benchtest"
)

var baseline = flag.String("baseline", os.Getenv("SQUALL_BASELINE"), "another build of the command, to compare with")

// fixedScenarios returns a folder with each scenario of testdata under some seeds. Release 0c675fd reads them all.
func fixedScenarios(b *testing.B, seeds int) string {
	dir := b.TempDir()
	paths, err := filepath.Glob("testdata/*.yaml")
	must(b, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(b, err)
		for seed := 1; seed <= seeds; seed++ {
			name := filepath.Join(dir, fmt.Sprint(seed, "-", filepath.Base(path)))
			must(b, os.WriteFile(name, fmt.Appendf(nil, "%sseed: %d\n", text, seed), 0o600))
		}
	}
	return dir
}

// play returns what a build of the command takes to play scenarios with their own seeds.
func play(b *testing.B, build string, args ...string) cost {
	c, err := runOnce(build, append([]string{"run"}, args...)...)
	must(b, err)
	return c
}

func BenchmarkScenarios(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1")
	dir := fixedScenarios(b, 15)
	ours := play(b, *program, dir)
	benchtest.Note("fixed scenarios: runs for each CPU-second", float64(ours.summary.Runs)/ours.cpuSeconds)
	if *baseline == "" {
		b.Log("SQUALL_BASELINE names no other build to compare with")
		return
	}
	pair := benchtest.MedianPair("fixed scenarios against the baseline: CPU-seconds", 7, func() benchtest.Pair {
		return benchtest.Pair{Ours: play(b, *program, dir).cpuSeconds, Theirs: play(b, *baseline, dir).cpuSeconds}
	})
	benchtest.AtLeast("fixed scenarios: speed against the baseline", pair.Speed(), 1.5, 3)
}

func BenchmarkUnits(b *testing.B) {
	b.Setenv("GOMAXPROCS", "1")
	b.Setenv("GOGC", "100") // As in BenchmarkScale.
	empty := scenario(b, 0, 0, "expect namespace/default .status.phase=Active")
	for _, charm := range []string{"webapp", "dashboard", "keeper"} {
		for _, then := range []struct{ name, step string }{
			{"deploy", "settle"},
			{"scale down", "juju scale-application app 1"},
			{"refresh", "juju refresh app"},
			{"remove", "juju remove-application app --destroy-storage"},
		} {
			with := func(units int) string {
				return scenario(b, 0, 0, fmt.Sprint("juju deploy ", charm, " app -n ", units), "settle", then.step)
			}
			small, large, what := with(40), with(400), charm+", "+then.name+": 400 units against 40"
			pair := benchtest.MedianPair(what, 5, func() benchtest.Pair {
				// An empty run would flatter the ratio. The short runs are repeated, since they are the noisier.
				var start, few float64
				const turns = 4
				for range turns {
					start += play(b, *program, empty).cpuSeconds / turns
					few += play(b, *program, small).cpuSeconds / turns
				}
				return benchtest.Pair{Ours: play(b, *program, large).cpuSeconds - start, Theirs: few - start}
			})
			benchtest.AtMost(what, 1/pair.Speed(), 13, 10)
		}
	}
}

func BenchmarkFolder(b *testing.B) {
	few, many := fixedScenarios(b, 20), fixedScenarios(b, 200)
	compare := func(what string, flags func() []string) {
		small, large := play(b, *program, append(flags(), few)...), play(b, *program, append(flags(), many)...)
		benchtest.Note(what+": MiB for 120 scenarios", small.mebibytes)
		benchtest.Note(what+": MiB for 1,200 scenarios", large.mebibytes)
		benchtest.AtMost(what+": memory of 1,200 scenarios against 120", large.mebibytes/small.mebibytes, 1.2, 1)
	}
	compare("a folder", func() []string { return nil })
	compare("a folder with --out", func() []string { return []string{"--out", b.TempDir()} })
}
