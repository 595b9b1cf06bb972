package controller

import (
	"testing"

	"github.com/squall/squall/suites/internal/replaytest"
)

func TestExactReplay(t *testing.T) {
	t.Run("correct", func(t *testing.T) { replaytest.Check(t, operator(correct)) })
	// Its requests show the order of a map.
	t.Run("map", func(t *testing.T) { replaytest.Check(t, operator(envFromAMap)) })
}
