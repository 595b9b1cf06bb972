package report

import (
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/sim"
)

func TestLongValuesAreCutWhereTheyPart(t *testing.T) {
	same := strings.Repeat("é", 200)
	before, after := abridgeBoth([]byte(same+"left"+same), []byte(same+"right"+same))
	if !strings.Contains(before, "left") || !strings.Contains(after, "right") || len([]rune(after)) > valueLength+6 {
		t.Errorf("%s -> %s", before, after)
	}
}

func TestARepeatedLogLineLeavesRoomForOthers(t *testing.T) {
	r := &Recording{Events: []sim.Event{{Seq: 1, Fact: sim.Log{Level: sim.Error, Message: "the cause", Loose: true}}}}
	for seq := 2; seq <= 50; seq++ {
		r.Events = append(r.Events, sim.Event{Seq: seq, At: time.Duration(seq) * time.Second, Fact: sim.Log{Level: sim.Info, Message: "retrying", Loose: true}})
	}
	if log := r.log(50); log != " 0:00.000  error: the cause\n 0:50.000  info: retrying (49 times so far)" {
		t.Error(log)
	}
}
