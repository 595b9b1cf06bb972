package scenario_test

import (
	"errors"
	"flag"
	"log"
	"testing"

	_ "pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Every run tries the same cases, and leaves no files behind.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
