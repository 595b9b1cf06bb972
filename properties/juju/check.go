package juju

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// DefaultRuns is how many runs a search makes over each input unless told otherwise.
const DefaultRuns = campaign.DefaultRuns

// codeAttempts bounds the runs of one shrink, where a charm's code runs.
const codeAttempts = 150

// Inputs are the user's files.
type Inputs struct {
	// Paths are bundles, scenarios, pasted commands, juju status, Terraform's JSON, charm folders, podspecs, manifests,
	// folders of manifests and kustomizations. Each is explored in a world of its own. With none, applications are generated.
	Paths []string
	// Stdin, if set, holds the file that the path "-" stands for.
	Stdin io.Reader
	// Charms are folders in which charms are looked up. Overlays apply to every bundle.
	Charms, Overlays []string
	// Model picks one from a status, a file of Terraform's, or pasted commands, that have several.
	Model string
	// Juju is the version that the inputs will be played on, if it is known. It decides what is assumed of a charm
	// that is not found. The model's own version is that of [Options.Release].
	Juju string
	// Hints is a file of squall.yaml entries by charm name. Set holds placeholders' values, as KEY=VALUE.
	Hints string
	Set   []string
	// Kubernetes is the release that the API server in memory acts as: "1.34", which is the default, or "1.33".
	Kubernetes string
	// Nodes is how many nodes the cluster starts with. Zero means two.
	Nodes int
	// CharmCode has the charms' own code run, in a sandbox. Venv is their Python environment: by default each has
	// its own, built once. Progress, if set, is told of that building.
	CharmCode bool
	Venv      string
	Progress  io.Writer
}

// loader is [newLoader], but also checks the releases and the nodes.
func (in Inputs) loader() (*loader, error) {
	if in.Kubernetes != "" {
		if err := cluster.CheckRelease(in.Kubernetes); err != nil {
			return nil, err
		}
	}
	if in.Nodes != 0 {
		if err := cluster.CheckNodes(in.Nodes); err != nil {
			return nil, err
		}
	}
	if in.Juju != "" {
		version, err := model.ParseVersion(in.Juju)
		if err != nil {
			return nil, err
		}
		in.Juju = version
	}
	l, err := newLoader(in)
	if err == nil {
		l.library.UseModel(in.Model)
	}
	return l, err
}

// Search is a set of inputs, read and ready to be explored.
type Search struct {
	inputs     []input
	kubernetes string
	nodes      int
	warnings   []string
	// notModelled holds those of the warnings that name a part of the inputs which has no effect.
	notModelled []string
	set         []string
}

// Load reads the inputs. Its error is about them, and names the file and the line, unless it is charm.ErrCannotRun.
func Load(in Inputs) (*Search, error) { return LoadContext(context.Background(), in) }

// LoadContext is [Load] with a way to stop it, since a manifest is tried out as it is read.
func LoadContext(ctx context.Context, in Inputs) (*Search, error) {
	l, err := in.loader()
	if err != nil {
		return nil, err
	}
	s := &Search{kubernetes: in.Kubernetes, nodes: in.Nodes}
	var errs []error
	for _, path := range in.Paths {
		l.newWorld()
		var read input
		if path == "-" && in.Stdin != nil {
			path = stdinName
			read, err = l.openStdin(ctx, in)
		} else {
			read, err = l.open(ctx, path, in)
		}
		read.name, read.charms = path, slices.Collect(maps.Keys(l.folders))
		s.inputs, errs = append(s.inputs, read), append(errs, err)
	}
	hasBundle := s.anyInput(func(in input) bool { return in.isBundle })
	if len(in.Overlays) > 0 && !hasBundle && errors.Join(errs...) == nil {
		errs = append(errs, errors.New("--overlay needs a bundle to apply to"))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if err := l.prepare(ctx, in); err != nil {
		return nil, err
	}
	if in.CharmCode && len(l.code) == 0 {
		return nil, errors.New("--charm-code needs a sidecar charm that has code, such as src/charm.py")
	}
	if len(in.Paths) == 0 {
		s.inputs = []input{{}}
	}
	s.set = l.library.Settings()
	hasSteps := s.anyInput(func(in input) bool { return in.scenario != nil && !in.isPlain() })
	s.warnings, s.notModelled = l.remarksOn(in, hasBundle || hasSteps)
	return s, nil
}

// Warnings say what was assumed about the inputs.
func (s *Search) Warnings() []string { return s.warnings }

// Subject is "manifests" if every input is one, so that the model of Juju takes no part. Otherwise it is empty.
func (s *Search) Subject() string {
	if s.anyInput(func(in input) bool { return !in.isPlain() }) {
		return ""
	}
	return manifests.Name
}

// Options steer a search. The zero value makes DefaultRuns runs of the reference model, with every command and fault.
type Options struct {
	Release model.Release
	// Releases, by [Wanted.Input], take the place of Release for some inputs.
	Releases map[string]model.Release
	Seed     uint64
	// Strategy is "mixed", which is the default, or "sweep".
	Strategy string
	// Runs is the number for each input. A negative one goes on until the context ends. A sweep ends by itself,
	// and by default not before.
	Runs int
	// Only, if set, is the number of the one run to make.
	Only *int
	// Jobs defaults to the number of cores. It changes nothing in the result.
	Jobs int
	// Commands and Faults are what to explore with: all if nil, and none if empty.
	Commands []model.Verb
	Faults   []faults.Fault
	// Budget bounds the scheduler's events in one run. Zero means a scenario's own, or else the default.
	Budget int
	// Backend returns a world on a real API server, as envtest.Server.NewWorld does. Nil means the one in memory.
	Backend func(sim.Options) (*sim.World, error)
	// StopAtFirst ends the search with its first violation.
	StopAtFirst bool
	// VerdictOnly lets a scenario that passes drop a long trace, which saves most of its memory.
	VerdictOnly bool
	// Progress, if set, is called after each run.
	Progress func(runs, violations int)
	// Shrinking, if set, is told of a violation before it is shrunk, where charms' code makes that slow.
	Shrinking func(run int, invariant string)

	// Choices, if not nil, decide the steps in place of the seed. They are a fuzzer's input.
	Choices []byte
	// Unshrunk leaves each finding as it was found.
	Unshrunk bool
	// Campaign, if set, is the record to go on from, and gives the seed, the shard and the known violations.
	Campaign *report.Campaign
	// Checkpoint, if set, is called every few seconds, and soon after each new finding.
	Checkpoint func() error
	// WrapUp, if set, ends what goes on after the search's own context has: the recording of findings, and the table
	// of impacts. A finding is then reported as it was found.
	WrapUp context.Context
}

func (o Options) backend(kubernetes string, nodes int) play.Backend {
	return play.Backend{Budget: o.Budget, Kubernetes: kubernetes, Nodes: nodes, NewWorld: o.Backend}
}

// Check explores. If ctx ends first, it reports the runs so far. An error means that Squall itself failed.
// If violations had been found by then, the summary comes with it.
func (s *Search) Check(ctx context.Context, o Options) (*report.Summary, error) {
	for _, in := range s.inputs {
		defer play.Hold(in.steps())()
	}
	s, refused := s.onVersions(o)
	ignored := slices.Concat(refused, s.ignored(o), s.ignoredByScenarios(o))
	warnings := slices.Concat(s.warnings, s.leftOut(o), ignored)
	if o.WrapUp == nil {
		o.WrapUp = context.WithoutCancel(ctx)
	}
	if o.Commands == nil {
		o.Commands = Commands()
	}
	if o.Faults == nil {
		o.Faults = faults.All()
	}
	if o.Campaign == nil {
		o.Campaign = report.NewCampaign(o.Seed, nil)
	}
	search, err := s.campaign(ctx, o)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if sweep, ok := search.Strategy.(*strategy.Sweep); ok {
		o.Campaign.Sweep = &report.Sweep{Scenarios: sweep.Tours, Points: sweep.Points, Runs: sweep.Runs()}
		ignored, warnings = append(ignored, unswept(sweep, o)...), append(warnings, unswept(sweep, o)...)
	}
	o.Campaign.Warnings = union(warnings, o.Campaign.Warnings)
	o.Campaign.NotModelled = union(slices.Concat(s.notModelled, ignored), o.Campaign.NotModelled)
	o.Campaign.Subject, o.Campaign.Planned = s.Subject(), search.End-search.First
	if search.End == math.MaxInt {
		o.Campaign.Planned = -1
	}
	err = search.Run(ctx, o.Campaign, o.Checkpoint)
	summary := o.Campaign.Summary()
	if err != nil && summary.Verdict != report.Violation {
		return nil, err
	}
	if hooks, runsCode := summary.Checked[hooksSucceedName]; runsCode && hooks.Judged == 0 {
		summary.Doubt("no hook of a charm's code was judged")
	}
	// The inputs take turns.
	if o.Campaign.Shards == 1 && summary.Runs < min(len(s.inputs), search.End-search.First) {
		summary.Doubt(fmt.Sprintf("no run ended for %d of the %d paths", len(s.inputs)-summary.Runs, len(s.inputs)))
	}
	if err == nil && len(o.Commands) == 0 && summary.Sweep == nil && len(o.Faults) > 0 && summary.Runs > 0 {
		summary.Impacts, err = s.impacts(o.WrapUp, search, o.Campaign, summary)
	}
	return summary, err
}

func (s *Search) anyInput(is func(input) bool) bool { return slices.ContainsFunc(s.inputs, is) }

func (s *Search) campaign(ctx context.Context, o Options) (campaign.Campaign, error) {
	var subjects []subject.Subject
	backend := o.backend(s.kubernetes, s.nodes)
	for _, in := range s.inputs {
		subjects = append(subjects, in.subject(o, backend))
	}
	c := campaign.Campaign{
		Strategy: strategy.Random(subjects), End: math.MaxInt, Jobs: cmp.Or(o.Jobs, runtime.GOMAXPROCS(0)),
		Backend: backend, StopAtFirst: o.StopAtFirst, Progress: o.Progress, WrapUp: o.WrapUp,
	}
	// A charm may make keys that no seed decides. Each attempt costs it seconds.
	if s.anyInput(func(in input) bool { return play.RunsCode(in.steps()) }) {
		c.Retries, c.Attempts, c.Slow, c.Shrinking = 1, codeAttempts, true, o.Shrinking
	}
	if o.Unshrunk {
		c.Attempts = -1
	}
	switch runs := cmp.Or(o.Runs, DefaultRuns); {
	case o.Only != nil:
		c.First, c.End = *o.Only, *o.Only+1
	case o.Runs == 0 && o.Strategy == strategy.SweepName:
	case runs > 0 && runs <= math.MaxInt/len(subjects):
		c.End = runs * len(subjects)
	}
	switch {
	case o.Choices != nil:
		c.Strategy = strategy.Fuzzed{Subjects: subjects, Choices: o.Choices}
	// With no commands, a mixed search leaves the deployment in peace.
	case len(o.Commands) > 0 || cmp.Or(o.Strategy, strategy.MixedName) != strategy.MixedName:
		err := c.Use(ctx, o.Strategy, o.Campaign.Seed, subjects...)
		return c, err
	}
	return c, nil
}

// Strategies returns what [Options.Strategy] can be, the default first.
func Strategies() []string { return strategy.Names() }

// Fingerprint stands for all that was read from the inputs.
func (s *Search) Fingerprint() string {
	sum := sha256.New()
	_, _ = fmt.Fprint(sum, s.kubernetes)
	if s.nodes != 0 {
		_, _ = fmt.Fprintln(sum, " nodes", s.nodes)
	}
	for _, o := range s.inputs {
		steps := o.steps()
		_, _ = fmt.Fprintln(sum, steps)
		if o.scenario != nil {
			_, _ = fmt.Fprint(sum, o.describeScenario())
		}
		files := play.Files(steps)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			_, _ = fmt.Fprintf(sum, "%q %d %s", name, len(files[name]), files[name])
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
