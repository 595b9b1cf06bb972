//go:build linux

package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/suites/internal/benchtest"
	"github.com/squall/squall/suites/internal/plugintest"
)

// BenchmarkPytest runs the module that deploys both example charms, and relates, scales and removes them.
func BenchmarkPytest(b *testing.B) {
	installed, charms := b.TempDir(), b.TempDir()
	must(b, plugintest.Install(b.Context(), "../pytest", installed))
	must(b, os.CopyFS(charms, os.DirFS(exampleCharms)))
	binary, err := filepath.Abs(*program)
	must(b, err)

	var cpuSeconds, seconds []float64
	for turn := range 4 {
		pytest := plugintest.Command(b.Context(), installed, "pytest", "--squall", "--squall-seed=1", "--squall-binary="+binary,
			"tests/integration/test_stock.py")
		pytest.Dir = charms
		before, start := busySeconds(b), time.Now()
		output, err := pytest.CombinedOutput()
		if err != nil || !strings.Contains(string(output), " 5 passed in ") {
			b.Fatalf("%v: %s", err, output)
		}
		if turn > 0 { // The first may have to build the charms' environments.
			cpuSeconds, seconds = append(cpuSeconds, busySeconds(b)-before), append(seconds, time.Since(start).Seconds())
		}
	}
	slices.Sort(cpuSeconds)
	slices.Sort(seconds)
	benchtest.AtMost("a jubilant module of two charms: CPU seconds", cpuSeconds[1], 15, 5)
	benchtest.Note("a jubilant module of two charms: seconds", seconds[1])
}
