package hosted

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

const upgradeName = "upgrade"

// Version is a properties.Version, where the fields are explained.
type Version struct {
	Scheme               *runtime.Scheme
	Setup                func(manager.Manager) error
	Start                startFunc
	CRDs, Webhooks, RBAC []string
}

// release is a [Version] with its files read.
type release struct {
	programs  []host.Program
	installed install.Set
}

// readPrevious leaves the subject's previous nil if it has none.
func (s *Subject) readPrevious() error {
	if s.Previous == nil {
		return nil
	}
	v := *s.Previous
	if v.Setup == nil && v.Start == nil {
		return errors.New("the Subject's Previous needs Setup or Start")
	}
	v.Scheme = cmp.Or(v.Scheme, s.Scheme)
	if v.CRDs == nil {
		v.CRDs = s.CRDs
	}
	if v.Webhooks == nil {
		v.Webhooks = s.Webhooks
	}
	programs, programsErr := s.programsOf(v)
	s.previous = &release{programs: programs}
	crdsErr := s.previous.installed.Read(v.CRDs, kind.Definition)
	webhooksErr := s.previous.installed.Read(v.Webhooks, kind.MutatingWebhooks, kind.ValidatingWebhooks)
	if err := errors.Join(programsErr, crdsErr, webhooksErr); err != nil {
		return fmt.Errorf("the Subject's Previous: %w", err)
	}
	return nil
}

// running returns the version that is installed now.
func (h *instance) running() *release {
	if h.previous {
		return h.subject.previous
	}
	return &h.subject.release
}

// startsPrevious is true of a script, and of steps that have an upgrade. All others are of the present version alone.
func (s *Subject) startsPrevious(steps []play.Step) bool {
	return s.previous != nil && (s.scripted || slices.ContainsFunc(steps, s.isUpgrade))
}

func (s *Subject) isUpgrade(step play.Step) bool {
	return s.previous != nil && len(step.Words) == 1 && step.Words[0] == upgradeName
}

func upgradeStep() play.Step {
	return play.Step{Words: []string{upgradeName}, Do: func(r *play.Run) error { return r.Instance.(*instance).upgrade() }}
}

type commandParser = func(scenario.Step) ([]play.Step, error)

// upgradeParser leaves the rest to own, which is nil unless the user has a step of that name too, as for a database.
func (s *Subject) upgradeParser(own commandParser) commandParser {
	return func(written scenario.Step) ([]play.Step, error) {
		switch {
		case s.isUpgrade(play.Step{Words: written.Words}):
			return []play.Step{upgradeStep()}, nil
		case own != nil:
			return own(written)
		case s.previous == nil:
			return nil, errors.New("upgrade needs the Subject's Previous")
		}
		return nil, errors.New("upgrade takes no arguments")
	}
}

// upgraded says that a replica's place has gone to the present version.
type upgraded struct{ process string }

func (upgraded) Type() string     { return upgradeName }
func (upgraded) IsProgress() bool { return true }
func (u upgraded) String() string { return u.process + " is replaced by the new version" }

// upgrade applies the new files, and begins to replace one replica after another. Later steps meet that under way.
func (h *instance) upgrade() error {
	if !h.previous {
		return errors.New("the controller has been upgraded already")
	}
	h.previous = false
	s, w := h.subject, h.world
	replicas := slices.DeleteFunc(slices.Clone(s.programs), func(p host.Program) bool { return s.Others[p.Name] != nil })
	replace := func(p host.Program) {
		w.Publish(install.Installer, upgraded{p.Name})
		h.host.Replace(p)
	}
	// No user could get past this either, and a run that went on would check nothing.
	if err := s.installed.Over(&s.previous.installed, w, h.served); err != nil {
		w.Halt(fmt.Errorf("the upgrade is refused: %w", err))
		return err
	}
	random, after := w.Rand(upgradeName), time.Duration(0)
	first := random.IntN(len(replicas))
	replace(replicas[first])
	for _, p := range slices.Delete(replicas, first, first+1) {
		after += random.Between(time.Second, 30*time.Second)
		w.After(after, func() { replace(p) })
	}
	return nil
}

// excusePrevious passes over what the previous version does by itself, which nobody can mend any more.
func (h *instance) excusePrevious() string {
	if h.previous {
		return "the previous version did it, before the upgrade"
	}
	return ""
}

// upgrades reports whether a search does.
func (s *Subject) upgrades() bool {
	return s.previous != nil && !slices.Contains(s.Disable, upgradeName)
}

// placeUpgrade gives half of the runs one, somewhere after the first creation. It mostly meets a world at rest, where
// no command can be taken for the cause of what follows.
func (w *writer) placeUpgrade() {
	if !w.subject.upgrades() || !w.Percent(50) {
		return
	}
	first := 1 + slices.IndexFunc(w.Steps, func(s play.Step) bool { return s.Words[0] == "create" })
	at := first + w.IntN(len(w.Steps)-first+1)
	rest := slices.Clone(w.Steps[at:])
	// What a fault does to the previous version is not under test.
	w.Steps = slices.DeleteFunc(w.Steps[:at], func(s play.Step) bool { return s.Words[0] == "fault" })
	atRest := w.Percent(70)
	if atRest {
		w.Add(play.Settle())
	}
	w.Add(upgradeStep())
	if len(w.Faults) > 0 && w.Percent(40) {
		w.Add(w.Moment()...)
		w.AddFault()
	}
	if atRest {
		w.Add(generate.OneOf(w.Draw, []play.Step{play.Settle()}, []play.Step{play.Settle()}, w.Pause())...)
	}
	w.Add(rest...)
}

// freshSteps returns the steps of a fresh start, which is of the present version alone. After an upgrade, others is one
// of the previous version alone: where the two differ, an object may rightly stay as it was.
func (s *Subject) freshSteps(commands []play.Step) (steps, others []play.Step) {
	steps = play.AtOnce(slices.DeleteFunc(slices.Clone(commands), s.isUpgrade))
	if !slices.ContainsFunc(commands, s.isUpgrade) {
		return steps, nil
	}
	neverComes := play.Step{Words: []string{upgradeName}, Do: func(*play.Run) error { return nil }}
	return steps, append(slices.Clone(steps), neverComes)
}

// upgradeCauses lets a new version clear away what it needs no more, unless that runs or holds data.
type upgradeCauses struct {
	invariant.Causes
	upgrading bool
}

func (h *instance) causesWithUpgrades(history *judge.History) invariant.Causes {
	return &upgradeCauses{Causes: h.causes(history)}
}

func (c *upgradeCauses) Observe(e sim.Event) {
	c.Causes.Observe(e)
	switch e.Fact.(type) {
	case upgraded:
		c.upgrading = true
	case judge.Settled:
		c.upgrading = false
	}
}

func (c *upgradeCauses) MayDelete(owner *judge.Owner, o kind.Object, by sim.Identity) bool {
	k := kind.Of(o)
	isLight := kind.Template(o) == nil && k != kind.Pod && k != kind.Claim && k != kind.Volume && k != kind.Namespace && !k.IsCustom()
	return (c.upgrading && isLight) || c.Causes.MayDelete(owner, o, by)
}
