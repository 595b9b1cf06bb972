package subjects

import (
	"testing"

	"github.com/squall/squall/suites/internal/replaytest"
)

func TestExactReplay(t *testing.T) {
	t.Run("sandbox", func(t *testing.T) { replaytest.Check(t, agentSandbox(t)) })
	t.Run("lws", func(t *testing.T) { replaytest.Check(t, leaderWorkerSet(t)) })
}
