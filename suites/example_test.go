package suites_test

import (
	"context"
	"fmt"
	"log"

	"github.com/squall/squall/suites"
)

func ExampleStory() {
	outcome, err := suites.Story{
		Defects: []string{"service-reset"},
		Steps:   []string{"juju deploy gateway", "settle", "fault reboot"},
	}.Play(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Violations[0].Invariant)
	// Output: foreign-fields-kept
}
