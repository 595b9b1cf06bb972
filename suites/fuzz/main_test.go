package fuzz

import (
	"errors"
	"flag"
	"os"
	"os/signal"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	flag.Func("interrupt-after", "ends fuzzing after this long, as Ctrl-C would", interruptAfter)
	m.Run()
}

// interruptAfter stands in for -test.fuzztime, which has a race: the coordinator can see its deadline
// pass before the workers' context is cancelled, and then reports the deadline as a failure. After
// an interrupt, testing drops that one error by its identity, and still reports any other.
func interruptAfter(value string) error {
	limit, err := time.ParseDuration(value)
	if err != nil || limit <= 0 {
		return errors.New("want a duration such as 10m")
	}
	// A worker gets the same flags, after -test.fuzzworker. The coordinator stops it.
	if flag.Lookup("test.fuzzworker").Value.String() == "true" {
		return nil
	}
	// An interrupt that comes before the fuzzer listens must not kill the process.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	time.AfterFunc(limit, keepInterrupting)
	return nil
}

func keepInterrupting() {
	self, err := os.FindProcess(os.Getpid())
	if err == nil {
		err = self.Signal(os.Interrupt)
	}
	if err != nil {
		panic(err)
	}
	time.AfterFunc(time.Second, keepInterrupting)
}
