package switches

import (
	"slices"
	"testing"
)

func TestASiteIsReachedOnceUntilItIsTaken(t *testing.T) {
	Less(7, 1, 2)
	Less(7, 2, 1)
	Call(2, func() {})
	if got := TakeReached(); !slices.Equal(got, []int{2, 7}) {
		t.Errorf("reached %v", got)
	}
	if got := TakeReached(); got != nil {
		t.Errorf("reached %v again", got)
	}
}
