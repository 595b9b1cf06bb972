package controller

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/suites/internal/benchtest"
	"github.com/squall/squall/suites/internal/realtest"
)

var turns = flag.Int("turns", 1, "how often TestScaling plays its steps")

// It prints its time for the benchmark, which cannot play the steps itself: a bubble needs a *testing.T.
func TestScaling(t *testing.T) {
	subject := operator(correct)
	subject.RealQuiet = time.Second
	var spent time.Duration
	for range *turns {
		start := time.Now()
		cluster, err := properties.Start(t, subject)
		if realtest.Require(t, err); os.Getenv("SQUALL_BACKEND") == "control-plane" {
			start = time.Now()
		}
		if err := cluster.Do("create database/db", "wait 20s", "scale database/db 3", "wait 20s", "upgrade database/db 2.0", "settle"); err != nil {
			t.Fatal(err)
		}
		spent += time.Since(start)
		if err := cluster.Stop(); err != nil {
			t.Fatal(err)
		}
	}
	t.Log("seconds:", spent.Seconds()/float64(*turns))
}

func BenchmarkOperator(b *testing.B) {
	seconds := func(backend string, turns int) float64 {
		command := exec.Command(os.Args[0], "-test.v", "-test.run=^TestScaling$", fmt.Sprint("-turns=", turns))
		command.Env = append(os.Environ(), "SQUALL_BACKEND="+backend)
		output, err := command.CombinedOutput()
		found := regexp.MustCompile(`seconds: (\S+)`).FindSubmatch(output)
		if err != nil || found == nil {
			b.Fatalf("%v\n%s", err, output)
		}
		spent, _ := strconv.ParseFloat(string(found[1]), 64)
		b.ReportMetric(spent*1000, backend+"-ms")
		return spent
	}
	benchtest.AtLeast("the example operator: speed against the control plane", seconds("control-plane", 2)/seconds("memory", 50), 20, 100)
}
