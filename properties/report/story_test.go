package report

import (
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/judge"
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

func TestAFileInAStepIsCutShort(t *testing.T) {
	step := "juju deploy web --resource page=data:application/gzip;base64," + strings.Repeat("H4sI", 500) + "== --trust"
	r := &Recording{Events: []sim.Event{{Seq: 1, Fact: judge.Step{Text: step}}}}
	f := r.Finding(judge.Violation{Seq: 1})
	f.Steps = []string{step}
	var text strings.Builder
	if err := f.WriteText(&text); err != nil || strings.Count(text.String(), "base64,H4sIH4sIH4sIH4sI... --trust\n") != 2 {
		t.Error(err, &text)
	}
}
