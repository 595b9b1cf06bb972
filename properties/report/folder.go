package report

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
)

// ScenarioFile is the file of a run folder that replays it.
const ScenarioFile = "scenario.yaml"

// Save writes the summary's folder. For one scenario that is its run folder. Otherwise it holds summary.json,
// index.html and a run folder for each violation or scenario. Of what was saved there before, the findings stay.
func (s *Summary) Save(dir string) error { return saveIn(dir, s.save) }

func (s *Summary) save(out *folder) error { return (&Saver{}).finish(s, out) }

// noteEarlier takes those of the run folders that are not the summary's own.
func (s *Summary) noteEarlier(out *folder, names []string) {
	own := map[string]bool{}
	for _, f := range s.Violations {
		own[f.Dir] = true
	}
	for _, played := range s.Scenarios {
		own[played.Dir] = true
	}
	s.Earlier = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return own[filepath.Join(out.dir, name)] })
}

var notPortable = regexp.MustCompile(`[^\pL\pN._-]`)

// saveViolations gives each violation a run folder, if it has none there yet.
func (s *Summary) saveViolations(out *folder) (err error) {
	for _, f := range s.Violations {
		var name string
		switch from := f.Dir; {
		case from != "" && (filepath.Dir(from) == filepath.Clean(out.dir) || from == filepath.Clean(out.dir)):
			continue
		case f.Recording != nil:
			name = notPortable.ReplaceAllString(f.Invariant, "_") + "-" + f.Recording.shortName()
			err = f.Recording.save(out, name, pageNotes{Findings: []*Finding{f}, NotModelled: s.NotModelled, test: s.Test})
		case from != "":
			name = filepath.Base(from)
			err = out.copyIn(name, from)
		default:
			continue
		}
		if err != nil {
			return err
		}
		f.placeIn(filepath.Join(out.dir, name), s.Test)
	}
	return nil
}

// shortName tells runs apart, even those that did not end and so have no digest.
func (r *Recording) shortName() string {
	if r.Digest == 0 {
		return shortHash(r.Scenario())
	}
	return r.Digest.String()[:8]
}

func (s *Summary) saveIndex(out *folder) error {
	return errors.Join(out.write("summary.json", s.WriteJSON), out.write("index.html", s.writeIndex), s.saveJUnit(out))
}

func (s *Summary) saveJUnit(out *folder) error {
	if s.Test == nil {
		return nil
	}
	return out.write(junitFile, func(w io.Writer) error { return s.WriteJUnit(w) })
}

// Scenario returns the scenario file that replays the run.
func (r *Recording) Scenario() []byte {
	s := scenario.Scenario{Seed: &r.Case.Seed, Trace: r.Digest.String(), ExpectViolation: scenario.Word{Text: r.ExpectViolation}}
	s.Subject.Text, s.CharmCode = play.NameOf(r.Case.Subject), play.RunsCode(r.Case.Steps)
	s.Nodes, s.Juju.Text = r.Ground.Nodes, play.VersionOf(r.Case.Subject)
	if r.Ground.Budget != sim.DefaultBudget {
		s.MaxEvents = r.Ground.Budget
	}
	if r.Ground.Backend == nil {
		s.Kubernetes.Text = r.Ground.Kubernetes
	}
	if r.Ground.Backend != nil || r.Digest == 0 {
		s.Trace = "" // A real server picks addresses of its own, and a run that did not end has no digest.
	}
	for _, defect := range r.defectsInPlay() {
		s.Defects = append(s.Defects, scenario.Word{Text: defect})
	}
	for _, step := range r.Case.Steps {
		s.Steps = append(s.Steps, scenario.Step{Words: step.Words})
	}
	return s.Marshal()
}

// defectsInPlay returns none for plain manifests, which are played without the model.
func (r *Recording) defectsInPlay() []string {
	if play.NameOf(r.Case.Subject) != "" {
		return nil
	}
	return r.Defects
}

// SaveScenario writes a run folder that holds only its scenario, inside the folder of a summary.
//
// Deprecated: it is exported only for Squall's own use.
func SaveScenario(dir string, content []byte) error {
	return saveIn(filepath.Dir(dir), func(out *folder) error {
		if err := out.makeWay(filepath.Base(dir), content); err != nil {
			return err
		}
		return out.write(filepath.Join(filepath.Base(dir), ScenarioFile), literally(content))
	})
}

func (r *Recording) save(out *folder, name string, notes pageNotes) error {
	files, scenario := play.Files(r.Case.Steps), r.Scenario()
	if err := out.makeWay(name, scenario); err != nil {
		return err
	}
	var errs []error
	write := func(file string, content func(io.Writer) error) {
		errs = append(errs, out.write(filepath.Join(name, file), content))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		write(filepath.FromSlash(path), literally(files[path]))
	}
	// What replays the run comes first, in case the disk has no room for the rest.
	write(ScenarioFile, literally(scenario))
	write(pageName, func(w io.Writer) error { return r.writePage(w, name, notes) })
	for _, file := range r.traceFiles() {
		write(file.name, file.write)
	}
	return cmp.Or(errs...)
}
