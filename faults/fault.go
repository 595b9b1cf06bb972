// Package faults holds what can go wrong, one file for each fault.
//
// A fault acts on the world, on the cluster, or on a small interface that the subject offers. What
// its arguments leave open it picks from the seed, and the picks are written back into its step.
package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/document"
)

// Fault is one kind of fault.
type Fault struct {
	Name string
	// Usage shows its arguments, and Summary says what happens.
	Usage, Summary string
	// Weight says how many times more often than the rest a search should inject a fault that has many outcomes.
	Weight int
	// Lasting faults never end, so a search does well to inject one early.
	Lasting bool
	// Aimable faults take --process NAME, and then strike only that process of the subject.
	Aimable bool
	// Variants are arguments that a search should try, because the seed does not pick them.
	Variants [][]string
	parse    func(args []string) (plan, error)
	// needs is nil for a fault that any subject and backend can have.
	needs func(Offer) error
}

// plan is a fault with its arguments.
type plan interface {
	// resolve picks what the arguments leave open.
	resolve(t Target, pick *sim.Rand) plan
	args() []string
	// inject returns an error if there is nothing to strike.
	inject(s *striker) error
}

var all = []Fault{
	reboot, forceRemove, etcdTimeout, mapReorder, workerCrash, staleRead, rewind, watchDrop, throttle, slowDelete, nodeLoss, crashLoop,
	slowStop, hookKill, containerRestart, slowStart, leaderChange, controllerLag, pause,
}

// All returns every fault.
func All() []Fault { return slices.Clone(all) }

// Find returns the fault of this name.
func Find(name string) (Fault, error) {
	var names []string
	for _, f := range all {
		if f.Name == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Fault{}, errors.New(document.Unknown("fault", name, names))
}

// Subject is the provisioner under test.
type Subject interface {
	// Restart kills it, with all that it holds in memory, and starts it again after down.
	Restart(down time.Duration)
}

// Target is what a fault can act on.
type Target struct {
	Cluster *cluster.Cluster
	Subject Subject
	// Namespace is where named objects are looked for.
	Namespace string
	// Offer, if set, has a fault refused that is not available.
	Offer *Offer
}

// Injection is a fault with its arguments, some of which may still be open.
type Injection struct {
	name string
	plan plan
	// process is empty unless the fault is aimed at one.
	process string
}

// Parse reads a fault's name and arguments.
func Parse(words ...string) (Injection, error) {
	if len(words) == 0 {
		return Injection{}, errors.New("fault needs a name, such as reboot")
	}
	f, err := Find(words[0])
	if err != nil {
		return Injection{}, err
	}
	i, err := f.injection(words[1:])
	if err != nil {
		usage := strings.TrimSpace(f.Name + " " + f.Usage)
		if f.Aimable {
			usage += " [" + processFlag + " NAME]"
		}
		return Injection{}, fmt.Errorf("fault %s: %w (usage: fault %s)", f.Name, err, usage)
	}
	return i, nil
}

func (f Fault) injection(args []string) (i Injection, err error) {
	if f.Aimable {
		i.process, args, err = cutProcess(args)
		if err != nil {
			return i, err
		}
	}
	i.name = f.Name
	i.plan, err = f.parse(args)
	if p, ok := i.plan.(partlyAimable); ok && err == nil && i.process != "" {
		err = p.checkAimed()
	}
	return i, err
}

// Words returns what [Parse] reads as this injection.
func (i Injection) Words() []string {
	words := append([]string{i.name}, i.plan.args()...)
	if i.process != "" {
		words = append(words, processFlag, i.process)
	}
	return words
}

// Resolve picks from the seed what the arguments leave open. The picks have a stream of their own,
// so a resolved injection does exactly what the open one did.
func (i Injection) Resolve(t Target) Injection {
	i.plan = i.plan.resolve(t, t.Cluster.World().Rand("pick/"+i.name))
	return i
}

// Inject starts a resolved injection. An error says why there was nothing to strike.
func (i Injection) Inject(t Target) error {
	if t.Offer != nil {
		f, _ := Find(i.name) // It was parsed.
		if err := f.Available(*t.Offer); err != nil {
			return err
		}
	}
	w := t.Cluster.World()
	s := &striker{Target: t, world: w, rand: w.Rand("fault/" + i.name), who: sim.Identity{Name: i.name, Role: sim.Fault}}
	s.args = strings.Join(i.Words()[1:], " ")
	if err := s.aimAt(i.process); err != nil {
		return err
	}
	return i.plan.inject(s)
}

// striker is one injection at work.
type striker struct {
	Target
	world  *sim.World
	rand   *sim.Rand
	who    sim.Identity
	args   string
	struck bool
	needed []string
	// process is what the fault is aimed at, if anything, and aimed holds the processes that this stood for then.
	process string
	aimed   []string
}

// strike publishes that the fault really did something.
func (s *striker) strike(format string, args ...any) { s.publish("", fmt.Sprintf(format, args...)) }

// strikeNeeding is for an effect that not every cluster can have. It publishes the first one of each need.
func (s *striker) strikeNeeding(need, format string, args ...any) {
	if !slices.Contains(s.needed, need) {
		s.needed = append(s.needed, need)
		s.publish(need, fmt.Sprintf(format, args...))
	}
}

func (s *striker) publish(need, effect string) {
	s.world.ExtendFaults(0)
	s.world.Publish(s.who, sim.Strike{Fault: s.who.Name, Args: s.args, Effect: effect, Again: s.struck, Needs: need})
	s.struck = true
}

// strikeOnce is for a fault whose effects are too many, and too alike, to list.
func (s *striker) strikeOnce(format string, args ...any) {
	if !s.struck {
		s.strike(format, args...)
	}
}

// mustDo makes a write of the fault's own, on an object that it has just seen.
func (s *striker) mustDo(r sim.Request) {
	if _, err := s.world.Do(s.who, r); err != nil {
		s.world.Halt(fmt.Errorf("fault %s could not %s: %w", s.who.Name, r, err))
	}
}

// intercept puts i in front of the API server for a while, or with no duration until stop is called.
func (s *striker) intercept(d time.Duration, i sim.Interceptor) (stop func()) {
	stop = s.world.Intercept(i)
	if d > 0 {
		s.world.ExtendFaults(d)
		s.world.After(d, stop)
	}
	return stop
}
