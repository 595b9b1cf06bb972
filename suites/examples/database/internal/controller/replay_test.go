package controller

import (
	"testing"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/suites/internal/replaytest"
)

func TestExactReplay(t *testing.T) {
	t.Run("correct", func(t *testing.T) { replaytest.Check(t, operator(correct)) })
	// Its requests show the order of a map.
	t.Run("map", func(t *testing.T) { replaytest.Check(t, operator(envFromAMap)) })
	// Its waits are cut short.
	t.Run("polling", func(t *testing.T) { replaytest.Check(t, operator(writesItsStatus)) })
	t.Run("replicas", func(t *testing.T) {
		subject := operator(correct)
		subject.Replicas, subject.Previous, subject.Quiet = 2, &properties.Version{Setup: subject.Setup}, 2*time.Minute
		replaytest.Check(t, subject)
	})
}
