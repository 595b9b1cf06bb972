package hosted

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/properties/report"
)

// explorations tells apart the temporary folders of one test.
var explorations atomic.Int64

// claimFolder names the folder for results. A temporary one is made only if there is something to save.
func (e *exploration) claimFolder() (release func(), err error) {
	name, owner := campaign.FolderName(e.t.Name()), e.t.Name()
	e.out, release = e.settings.Out, func() {}
	// Shards on one machine may share SQUALL_OUT.
	if e.plan.Shards > 1 {
		owner += fmt.Sprintf("\nshard %d", e.plan.Shard)
	}
	switch {
	case e.settings.OutShared:
		e.out, release, err = campaign.Claim(e.settings.Out, name, owner)
	case e.out == "":
		e.out = filepath.Join(os.TempDir(), fmt.Sprintf("squall-%.80s-%d-%d", name, os.Getpid(), explorations.Add(1)))
	}
	if err != nil {
		return nil, err
	}
	// One run must not take the place of a campaign's results.
	if _, err := os.Stat(filepath.Join(e.out, campaign.File)); err == nil && e.playsOne() {
		e.out = filepath.Join(e.out, "replay")
	}
	if err := report.CheckFolder(e.out); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// saveScript saves the run of a script if SQUALL_OUT is set, whatever its verdict.
func (s *Subject) saveScript(recording *report.Recording, result *play.Result) error {
	if !s.settings.OutShared || worker.Assigned() != nil {
		return nil
	}
	// The folder is not that of the test's search, which may hold a campaign to go on with.
	dir, release, err := campaign.Claim(s.settings.Out, campaign.FolderName(s.t.Name())+"-script", s.t.Name())
	if err != nil {
		return err
	}
	defer release()
	summary := report.New(s.settings.Seed)
	summary.AddScenario(s.t.Name(), "", "", recording, result)
	return summary.Save(dir)
}
