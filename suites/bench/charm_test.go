//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/suites/internal/benchtest"
)

const exampleCharms = "../examples/charms"

// busySeconds is the CPU time of the whole machine so far. A sandbox's processes are not the command's children,
// and the kernel takes their namespaces down by itself, so nothing less would count all.
func busySeconds(b *testing.B) float64 {
	stat, err := os.ReadFile("/proc/stat")
	must(b, err)
	var user, nice, system, idle, waiting, interrupts, softInterrupts float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f %f %f", &user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts)
	must(b, err)
	const ticks = 100 // USER_HZ
	return (user + nice + system + interrupts + softInterrupts) / ticks
}

func charmCost(b *testing.B, args ...string) (seconds float64, c cost) {
	before := busySeconds(b)
	c, err := runOnce(*program, append(args, "--charm-code", "--seed", "1")...)
	must(b, err)
	return busySeconds(b) - before, c
}

// hookSeconds returns what one hook of the shop costs, over the set-up of several deployments.
func hookSeconds(b *testing.B, dir string, deployments int) float64 {
	play := func(n int) (seconds float64, hooks int) {
		round := []string{"juju deploy ./shop --trust", "settle", "juju remove-application shop", "settle"}
		path := filepath.Join(dir, "s.yaml")
		must(b, os.WriteFile(path, []byte("version: 1\nsteps:\n- "+strings.Join(slices.Repeat(round, n), "\n- ")), 0o600))
		seconds, c := charmCost(b, "run", path)
		return seconds, c.summary.Checked["hooks-succeed"].Judged
	}
	play(1) // The environment may have to be built.
	few, fewHooks := play(1)
	many, manyHooks := play(1 + deployments)
	return (many - few) / float64(manyHooks-fewHooks)
}

func BenchmarkCharms(b *testing.B) {
	warm, fresh := b.TempDir(), b.TempDir()
	for _, dir := range []string{warm, fresh} {
		must(b, os.CopyFS(dir, os.DirFS(exampleCharms)))
	}
	// A dispatch of the charm's own has each hook start an interpreter, and each hook tool a process.
	must(b, os.WriteFile(filepath.Join(fresh, "shop", "dispatch"), []byte("#!/bin/sh\ntrue\nexec python3 src/charm.py\n"), 0o700))
	pair := benchtest.MedianPair("a hook of the example, warm against fresh: CPU milliseconds", 3, func() benchtest.Pair {
		return benchtest.Pair{Ours: 1000 * hookSeconds(b, warm, 20), Theirs: 1000 * hookSeconds(b, fresh, 1)}
	})
	benchtest.AtLeast("a hook: speed against a fresh interpreter", pair.Speed(), 20, 50)

	// Each run deploys three units and injects faults. Its twins and its fresh start count too.
	const few, many = 10, 40
	runs := func(n int) float64 {
		seconds, _ := charmCost(b, "check", filepath.Join(warm, "bundle.yaml"), "--commands", "none", "--runs", fmt.Sprint(n))
		return seconds
	}
	benchtest.AtMost("a faulted run of the example bundle: CPU seconds", (runs(many)-runs(few))/(many-few), 3, 1)
}

func BenchmarkCharmCampaign(b *testing.B) {
	watchMemory(b, filepath.Join(exampleCharms, "bundle.yaml"), "--charm-code")
}
