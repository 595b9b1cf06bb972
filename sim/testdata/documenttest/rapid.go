package documenttest

import (
	"errors"
	"flag"
	"log"
	"testing"

	_ "pgregory.net/rapid" // It defines the flags.
)

// RunSeeded runs a package's tests so that rapid tries the same cases each time, and leaves no files
// behind. Flags on the command line are parsed later, and so still win.
func RunSeeded(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
