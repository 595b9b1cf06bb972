package sim

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes/fake"
)

// Role says on whose behalf something acts.
type Role string

// The roles.
const (
	// Cluster is Kubernetes itself: its controllers, scheduler and kubelets.
	Cluster Role = "cluster"
	// Subject is the provisioner under test.
	Subject Role = "subject"
	// Workload is code that runs inside a container.
	Workload Role = "workload"
	// User is whoever gives the scenario's commands.
	User Role = "user"
	// Fault is an injected fault.
	Fault Role = "fault"
)

// Identity says who did something.
type Identity struct {
	Name string
	Role Role
}

// ErrParentEnded is why an actor ends when the one that started it does.
var ErrParentEnded = errors.New("its parent ended")

// Actor is a thread of control inside a world. Its blocking methods may be called only from its own function.
type Actor struct {
	world *World
	name  string
	role  Role
	rand  *Rand
	spent *int
	spin  spin

	parent   *Actor
	children []*Actor
	onExit   []func(error)

	run    func(*Actor) error
	timer  Timer
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool

	waiting, woken, dead bool
	client               *fake.Clientset
}

// killed unwinds a dead actor's stack.
type killed struct{}

// Go starts an actor.
func (w *World) Go(who Identity, run func(*Actor) error) *Actor { return w.root.GoAs(who, run) }

// Go starts an actor of the same role, which ends when this one does.
func (a *Actor) Go(name string, run func(*Actor) error) *Actor {
	return a.GoAs(Identity{Name: name, Role: a.role}, run)
}

// GoAs is [Actor.Go] with a role of its own.
func (a *Actor) GoAs(who Identity, run func(*Actor) error) *Actor {
	w := a.world
	spent := w.spentBy[who.Name]
	if spent == nil {
		spent = new(int)
		w.spentBy[who.Name] = spent
	}
	child := &Actor{world: w, name: who.Name, role: who.Role, rand: w.Rand(who.Name), spent: spent, parent: a, run: run}
	if a.dead {
		child.dead = true
		return child
	}
	a.children = append(a.children, child)
	child.timer = Timer{fire: child.proceed, actor: child}
	w.arm(&child.timer, w.now+child.schedulingDelay())
	return child
}

// World returns the actor's world.
func (a *Actor) World() *World { return a.world }

// Identity returns the actor's name and role.
func (a *Actor) Identity() Identity { return Identity{Name: a.name, Role: a.role} }

// Rand returns the actor's own stream of choices. An actor restarted under the same name continues it.
func (a *Actor) Rand() *Rand { return a.rand }

// Alive reports whether the actor has neither returned nor been killed.
func (a *Actor) Alive() bool { return !a.dead }

// OnExit has f called when the actor ends, with the error it returned or was killed with.
// Unlike a deferred call, f runs at the moment of a crash. It must not block.
func (a *Actor) OnExit(f func(error)) { a.onExit = append(a.onExit, f) }

// Sleep lets d pass.
func (a *Actor) Sleep(d time.Duration) {
	a.exitIfDead()
	a.world.arm(&a.timer, a.world.now+d)
	a.pause()
}

// SleepBetween lets a seeded time pass.
func (a *Actor) SleepBetween(low, high time.Duration) { a.Sleep(a.rand.Between(low, high)) }

// Wait blocks until Wake is called. It returns at once if Wake was called since the last wait.
func (a *Actor) Wait() { a.WaitAtMost(-1) }

// WaitAtMost is [Actor.Wait] with a time limit. A negative limit is none.
func (a *Actor) WaitAtMost(limit time.Duration) {
	a.exitIfDead()
	switch {
	case a.woken:
		// Yielding all the same lets the budget catch an actor that keeps waking itself.
		a.world.arm(&a.timer, a.world.now+a.schedulingDelay())
	case limit >= 0:
		a.world.arm(&a.timer, a.world.now+limit)
	}
	a.waiting = true
	a.pause()
	a.waiting, a.woken = false, false
}

// Wake ends the actor's present or next wait.
func (a *Actor) Wake() {
	if a.dead || a.woken {
		return
	}
	a.woken = true
	if a.waiting {
		a.world.arm(&a.timer, a.world.now+a.schedulingDelay())
	}
}

// Kill ends the actor and all that it started. Its memory is lost and its deferred calls reach nothing.
func (a *Actor) Kill(reason error) {
	if a.dead {
		return
	}
	a.dead = true
	a.timer.Stop()
	if a.stop != nil {
		a.world.unwind = append(a.world.unwind, a)
	}
	if a.parent != nil && !a.parent.dead {
		i := slices.Index(a.parent.children, a)
		a.parent.children = slices.Delete(a.parent.children, i, i+1)
	}
	for _, child := range a.children {
		child.Kill(ErrParentEnded)
	}
	for _, f := range a.onExit {
		f(reason)
	}
	a.children, a.onExit = nil, nil
}

// schedulingDelay is how the seed decides who runs next.
func (a *Actor) schedulingDelay() time.Duration { return a.rand.Between(0, 2*time.Millisecond) }

func (a *Actor) proceed() {
	if a.resume == nil {
		a.resume, a.stop = iter.Pull(a.body)
	}
	a.resume()
}

func (a *Actor) body(yield func(struct{}) bool) {
	defer func() {
		if r := recover(); r != nil && r != (killed{}) {
			a.world.Halt(fmt.Errorf("%s panicked: %v\n%s", a.name, r, debug.Stack()))
		}
	}()
	a.yield = yield
	growStack(-1)
	a.Kill(a.run(a))
}

// growStack makes room for an API call while the stack is empty, and so cheap to move.
//
//go:noinline
func growStack(i int) byte {
	if i < 0 {
		return 0 // The frame's size counts all the same, and it need not be cleared.
	}
	var frame [10 << 10]byte
	return frame[i]
}

func (a *Actor) pause() {
	a.yield(struct{}{})
	a.exitIfDead()
}

func (a *Actor) exitIfDead() {
	if a.dead {
		panic(killed{})
	}
}

// unwindDead frees dead actors' stacks. It waits until now because an actor may kill itself or its parent.
func (w *World) unwindDead() {
	for i := 0; i < len(w.unwind); i++ {
		w.unwind[i].stop()
	}
	clear(w.unwind)
	w.unwind = w.unwind[:0]
}
