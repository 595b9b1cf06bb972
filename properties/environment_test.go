package properties_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/properties"
)

func TestFailuresNeverShareAFolder(t *testing.T) {
	out := t.TempDir()
	t.Setenv("SQUALL_OUT", out)
	failing := copier(t, nil)
	failing.Promises = []properties.Promise{properties.WhenSettled("never", "", func(*properties.Cluster) error { return errNotCopied })}
	first, second := mustFind(t, failing, "never"), mustFind(t, failing, "never")
	if filepath.Dir(first.Dir) != filepath.Join(out, t.Name()) || filepath.Dir(first.Dir) == filepath.Dir(second.Dir) {
		t.Errorf("saved in %s and %s", first.Dir, second.Dir)
	}
}

func TestZeroRunsPlayOnlyWhatIsKept(t *testing.T) {
	t.Setenv("SQUALL_RUNS", "0")
	t.Chdir(t.TempDir())
	_, err := properties.Explore(t, copier(t, nil))
	mustSay(t, err, "SQUALL_RUNS=0", "nothing would be checked")

	kept := filepath.Join("testdata", "squall", t.Name())
	must(t, os.MkdirAll(kept, 0o755))
	must(t, os.WriteFile(filepath.Join(kept, "one.yaml"), []byte("version: 1\nsteps: [create configmap/a]"), 0o644))
	summary, err := properties.Explore(t, copier(t, nil))
	must(t, err)
	if summary.Runs != 1 {
		t.Errorf("made %d runs", summary.Runs)
	}
}

func TestAPassLeavesNothingUnlessAFolderIsNamed(t *testing.T) {
	s, temporary := copier(t, nil), t.TempDir()
	s.Runs, s.Out = 1, ""
	t.Setenv("TMPDIR", temporary)
	properties.Check(t, s)
	if left, err := filepath.Glob(filepath.Join(temporary, "squall-Test*")); err != nil || len(left) > 0 {
		t.Errorf("a pass left %v: %v", left, err)
	}
}
