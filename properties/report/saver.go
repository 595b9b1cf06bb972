package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Saver saves a summary's scenarios as they are played, so that their runs need not stay in memory.
//
// Deprecated: it is exported only for Squall's own use.
type Saver struct {
	// Dir must be kept by [LockFolder]. If it is empty, nothing is saved.
	Dir string

	// out is nil until the first save. kept names the run folders of earlier findings that were in it.
	out  *folder
	kept []string
	// saved and released count the scenarios that have been.
	saved, released int
	err             error
}

// Release saves the scenarios played so far, and keeps of their runs only what is printed. Call it only if another
// scenario is to follow. An error shows in [Saver.Save].
func (v *Saver) Release(s *Summary) {
	if v.Dir != "" && v.err == nil && len(s.Scenarios) > 0 {
		v.err = v.within(func(out *folder) error { return v.saveScenarios(s, out, false) })
	}
	for _, played := range s.Scenarios[v.released:] {
		// Its findings share the recording.
		*played.Recording = Recording{Digest: played.Recording.Digest, Status: played.Recording.Status}
	}
	v.released = len(s.Scenarios)
}

// Save is [Summary.Save] for what is left.
func (v *Saver) Save(s *Summary) error {
	if v.err != nil {
		return v.err
	}
	return v.within(func(out *folder) error { return v.finish(s, out) })
}

// within reads the folder's manifest only once.
func (v *Saver) within(work func(*folder) error) error {
	if v.out == nil {
		return saveIn(v.Dir, work)
	}
	return work(v.out)
}

func (v *Saver) finish(s *Summary, out *folder) error {
	alone := len(s.Scenarios) == 1 && v.saved == 0
	err := v.saveScenarios(s, out, alone)
	if err == nil {
		err = s.saveViolations(out)
	}
	// Some may have been moved aside.
	if err == nil && len(v.kept) > 0 {
		v.kept, err = out.findings()
		s.noteEarlier(out, v.kept)
	}
	if err != nil {
		return err
	}
	if alone {
		return s.saveJUnit(out)
	}
	return s.saveIndex(out)
}

// begin clears what earlier commands left, but for their findings.
func (v *Saver) begin(out *folder) (err error) {
	v.out = out
	v.kept, err = out.clearPasses()
	if err != nil || len(v.kept) > 0 {
		return err
	}
	return out.within(func(root *os.Root) error { return out.remove(root, indexFiles) })
}

// saveScenarios makes the folder itself the run folder of a scenario that is alone.
func (v *Saver) saveScenarios(s *Summary, out *folder, alone bool) error {
	if v.out == nil {
		if err := v.begin(out); err != nil {
			return err
		}
	}
	for ; v.saved < len(s.Scenarios); v.saved++ {
		played := s.Scenarios[v.saved]
		name := strings.TrimSuffix(filepath.Base(played.Path), filepath.Ext(played.Path))
		name = fmt.Sprintf("%d-%s", v.saved, notPortable.ReplaceAllString(name, "_"))
		var notModelled []string
		if alone {
			name, notModelled = ".", s.NotModelled
		}
		if err := played.Recording.save(out, name, played.notes(notModelled, s.Test)); err != nil {
			return err
		}
		played.Dir = filepath.Join(out.dir, name)
		for _, f := range played.Findings {
			f.placeIn(played.Dir, s.Test)
		}
	}
	return nil
}
