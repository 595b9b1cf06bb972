package hosted

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/report"
)

// Lines of progress come after a tenth of the time so far, within these bounds, so that a night's log stays short.
const (
	leastSilence = 3 * time.Second
	mostSilence  = time.Minute
)

// say writes a line under go test -v.
func say(t *testing.T, format string, args ...any) {
	if testing.Verbose() {
		_, _ = fmt.Fprintln(t.Output(), "squall: "+report.Printable(fmt.Sprintf(format, args...)))
	}
}

// progress tells of a search as it goes. It speaks by the clock, since one run or one shrink can take minutes.
type progress struct {
	t     *testing.T
	plan  campaign.Plan
	seed  uint64
	start time.Time
	stop  func()

	mutex sync.Mutex
	// planned is 0 or less if there is no such number. earlier counts the runs of other processes.
	planned, earlier, runs, failing int
	// atWork is empty unless a finding is being shrunk.
	atWork string
	// told holds each finding that has been announced, in each of its forms.
	told map[*report.Finding]bool
}

func startProgress(t *testing.T, record *report.Campaign, plan campaign.Plan) *progress {
	runs := record.Summary().Runs
	p := &progress{
		t: t, plan: plan, seed: record.Seed, start: time.Now(), earlier: runs, runs: runs, told: map[*report.Finding]bool{},
	}
	stopping := make(chan struct{})
	var speaking sync.WaitGroup
	speaking.Go(func() {
		for {
			select {
			case <-time.After(min(max(time.Since(p.start)/10, leastSilence), mostSilence)):
				p.show()
			case <-stopping:
				return
			}
		}
	})
	p.stop = func() {
		close(stopping)
		speaking.Wait()
	}
	return p
}

func (p *progress) begin(planned int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.planned = planned
	line := fmt.Sprint("searching with seed ", p.seed)
	if planned > 0 {
		line += ", up to " + counted(planned, "run")
	}
	if p.plan.For > 0 {
		line += fmt.Sprint(", for ", p.plan.For)
	}
	if p.plan.Shards > 1 {
		line += fmt.Sprintf(", shard %d/%d", p.plan.Shard, p.plan.Shards)
	}
	if p.plan.Workers > 0 {
		line += ", in " + counted(p.plan.Workers, "worker")
	}
	say(p.t, "%s", line)
}

func (p *progress) describeRuns(runs int) string {
	if p.planned > 0 {
		return fmt.Sprintf("%d of %s", runs, counted(p.planned, "run"))
	}
	return counted(runs, "run")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (p *progress) show() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	elapsed := time.Since(p.start)
	say(p.t, "%s, %d failing, %s, %.1f runs/s%s", p.describeRuns(p.runs), p.failing,
		elapsed.Truncate(time.Second), float64(p.runs-p.earlier)/elapsed.Seconds(), p.atWork)
}

func (p *progress) count(runs, failing int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.runs, p.failing = runs, failing
}

func (p *progress) shrinking(run int, _ string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.atWork = fmt.Sprint("; shrinking run ", run)
	say(p.t, "shrinking run %d", run)
}

// saved is told of all findings at each checkpoint.
func (p *progress) saved(findings []*report.Finding) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.atWork = ""
	for _, f := range findings {
		switch {
		case p.told[f]:
		case f.Unshrunk:
			say(p.t, "run %d breaks %s: %s; saved in %s", f.Run, f.Invariant, f.Message, f.Dir)
		default:
			say(p.t, "run %d is shrunk to %s; saved in %s", f.Run, counted(len(f.Steps), "step"), f.Dir)
		}
		p.told[f] = true
	}
}
