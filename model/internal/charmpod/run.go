package charmpod

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/hooktool"
	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// What can go wrong around a hook.
const (
	RequestFailed = "a request to Kubernetes failed during the hook"
	workloadEnded = "a workload container ended during the hook"
	leaseLost     = "the unit lost its leadership during the hook"
)

// mostRewordings is how many routine hooks in a row may change a status message. One that holds the time would
// keep the model from ever settling.
const mostRewordings = 2

// Outcome is a hook whose process has ended.
type Outcome struct {
	// Conclude makes its held writes if it has succeeded, and says how it went. It is called in a transaction.
	Conclude func() status.Hook
	// Reordered says that its sets had an order of their own.
	Reordered bool
	// Changed reports, after Conclude, whether it has changed anything outside the charm. It may be nil.
	Changed func() bool
}

// session is one run of a charm's code. It is the sandbox's world.
type session struct {
	*Container
	tools *hooktool.Context
	// name is the hook's or the action's.
	name               string
	before             []surveyed
	reordered, changed bool
	struck             string
	// led says that the unit was the leader when the hook began.
	led bool
	// refused says that Juju or Pebble refused the last request, and disconnected that some connection was.
	refused, disconnected bool
	// undefined is a custom resource that was asked for. A real cluster may lack it too, so only a failure makes it a gap.
	undefined string
}

var hashSeeds = func() map[int]bool {
	seeds := map[int]bool{}
	for seed := range sandbox.HashSeeds {
		seeds[seed] = true
	}
	return seeds
}()

func (c *Container) newSession(name string, o hooktool.Options) *session {
	s := &session{Container: c, name: name, led: c.unit.IsLeader()}
	s.before = s.survey()
	c.actor.SleepBetween(100*time.Millisecond, 1200*time.Millisecond) // Python starts.
	o.Actor, o.State, o.Unit, o.Charm = c.actor, c.site.st, c.unit, c.Charm
	o.Stores, o.Cache, o.Resource, o.Gap = c.Stores(), c.cache, c.resource, c.gap
	s.tools = hooktool.New(o)
	return s
}

// RunHook runs a hook. A routine one shows only the status that it ends with.
func (c *Container) RunHook(h *state.Hook, routine bool) Outcome {
	s := c.newSession(h.Name(), hooktool.Options{Hook: h, Routine: routine})
	exit := s.execute(sandbox.Hook{Dispatch: "hooks/" + h.Name()})
	// A container may also have ended between the poll that raised its hook and the hook's beginning.
	if w := c.Workload(h.Of); w != nil && !w.up && strings.HasPrefix(string(h.Kind), "pebble-") {
		s.struck = workloadEnded
	}
	for _, output := range []string{exit.Stdout, exit.Stderr} {
		if output = strings.TrimSpace(output); output != "" && exit.Traceback == "" {
			s.tools.Log(sim.Warning, output)
		}
	}
	return Outcome{
		Reordered: s.reordered, Conclude: func() status.Hook { return s.conclude(exit) }, Changed: func() bool { return s.changed },
	}
}

// RunTask runs an action, a command or a visit. conclude is as [Outcome.Conclude].
func (c *Container) RunTask(task *state.Task) (conclude func() (status.Task, state.TaskResult)) {
	if visit := outsideSandbox(task); visit != nil {
		result := c.visit(visit)
		return func() (status.Task, state.TaskResult) { return factOf(task, result), result }
	}
	s := c.newSession(cmp.Or(task.Action, "juju exec"), hooktool.Options{Task: task})
	hook := sandbox.Hook{Shell: task.Command}
	if task.Action != "" {
		hook.Dispatch = "actions/" + task.Action
	}
	exit := s.execute(hook)
	return func() (status.Task, state.TaskResult) {
		ended, said := s.conclude(exit), s.tools.Outcome
		result := state.TaskResult{
			Failed: said.Failed, Message: said.Message, Values: said.Results, Stdout: exit.Stdout, Stderr: exit.Stderr, Code: exit.Code,
		}
		fact := factOf(task, result)
		if ended.Stage == status.Failed {
			fact.Failed, fact.Message = true, ended.Failure
		}
		// To Juju, a command that exits with an error has completed all the same.
		switch {
		case exit.Limit != "" || (exit.Code == 0 && ended.Stage == status.Failed):
			result.Failed, result.Message = true, ended.Failure
		case task.Action == "":
			result.Lack = lackBehind(exit)
		case exit.Code != 0:
			result.Failed, result.Message = true, "exit status "+strconv.Itoa(exit.Code)
		}
		return fact, result
	}
}

func factOf(task *state.Task, r state.TaskResult) status.Task {
	return status.Task{
		Unit: task.Unit.Name(), Action: task.Action, Failed: r.Failed, Message: r.Message,
		Results: state.WithChanges(r.Values, map[string]string{"return-code": strconv.Itoa(r.Code), "stdout": r.Stdout, "stderr": r.Stderr}),
	}
}

func (s *session) execute(h sandbox.Hook) sandbox.Exit {
	order := sim.MapOrder(s.actor, hashSeeds)
	s.reordered = !slices.IsSorted(order)
	h.HashSeed, h.Salt, h.Seed = order[0], uint64(order[1]), uint64(s.actor.Rand().IntN(math.MaxInt32))
	h.CharmDir, h.Root, h.Tools, h.Now = s.charmFolder(), s.root, hooktool.Names(), s.Now()
	h.Hostname, h.FQDN, h.Address = s.object.Name, FQDN(s.app.Name, s.object.Name), s.address()
	h.Env = s.tools.Environment()
	maps.Copy(h.Env, map[string]string{
		"JUJU_DISPATCH_PATH": h.Dispatch, "JUJU_CHARM_DIR": h.CharmDir, "CHARM_DIR": h.CharmDir,
		"KUBERNETES_SERVICE_HOST": apiAddress, "KUBERNETES_SERVICE_PORT": "443",
	})
	if task := s.tools.Task; task != nil && task.Visit != nil {
		s.asVisit(&h, task.Visit)
	}
	for _, w := range s.Workloads {
		h.Sockets, w.missing, w.unplanned = append(h.Sockets, w.socket()), nil, nil
	}
	pool := s.Charm.Program().Pool()
	if pool == nil {
		s.halt(fmt.Errorf("the code of %s has not been prepared", s.Charm.Name))
	}
	// A hook that is killed keeps what it has written.
	defer func() { s.folder = s.root.Get(h.CharmDir) }()
	exit, err := pool.Run(h, s)
	if err != nil {
		s.halt(fmt.Errorf("running %s of %s: %w", s.name, s.unit.Name(), err))
	}
	s.compare()
	for _, w := range s.Workloads {
		// What Pebble has refused, the real one may well have taken.
		if w.missedService() != "" {
			s.refused = false
		}
	}
	if exit.Code != 0 {
		s.explain(exit)
	}
	return exit
}

// halt stops the world, and does not return.
func (s *session) halt(err error) {
	s.site.world.Halt(err)
	for {
		s.actor.Wait()
	}
}

func (s *session) conclude(exit sandbox.Exit) status.Hook {
	if s.tools.Rewords() {
		s.rewordings++
	} else if !s.tools.Routine {
		s.rewordings = 0
	}
	if !s.tools.Rewords() || s.rewordings <= mostRewordings {
		s.tools.ShowStatus()
	}
	if exit.Code != 0 || exit.Limit != "" {
		if s.tools.Lapsed || s.led && !s.unit.IsLeader() {
			s.struck = cmp.Or(s.struck, leaseLost)
		}
		return status.Hook{
			Stage: status.Failed, Failure: cmp.Or(exit.Limit, errorOf(exit.Traceback), lastLine(exit.Stderr), "exit status "+strconv.Itoa(exit.Code)),
			Traceback: cmp.Or(exit.Traceback, exit.Stderr), Struck: s.struck, Refused: s.refused, Capped: exit.Limit != "",
		}
	}
	before := s.site.records(s.unit)
	if err := s.tools.Commit(); err != nil {
		return status.Hook{Stage: status.Failed, Failure: err.Error(), Struck: leaseLost}
	}
	s.publishEffects(before, s.site.records(s.unit))
	return status.Hook{Stage: status.Succeeded}
}

// errorOf returns the first line of a traceback's last exception.
func errorOf(traceback string) string {
	_, rest, _ := strings.Cut(traceback[max(0, strings.LastIndex(traceback, "\n  File \"")+1):], "\n")
	for line := range strings.Lines(rest) {
		if !strings.HasPrefix(line, " ") {
			return strings.TrimSpace(line)
		}
	}
	return lastLine(traceback)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (s *session) Now() time.Time { return clock{s.site.world}.Now() }

func (s *session) Sleep(d time.Duration) { s.actor.Sleep(d) }

func (s *session) Log(args []string) {
	s.tools.Run(sandbox.Command{Args: append([]string{"juju-log"}, args...)})
}

func (s *session) Run(command sandbox.Command) (sandbox.Output, bool) {
	name := path.Base(command.Args[0])
	answer, answered := s.script(script.CharmContainer).Answer(command.Args)
	// The machine's own would rebuild a store of certificates that no connection here consults.
	if !hooktool.Has(name) && !answered && name != "update-ca-certificates" {
		return sandbox.Output{}, false
	}
	s.actor.SleepBetween(2*time.Millisecond, 20*time.Millisecond)
	if !hooktool.Has(name) {
		return sandbox.Output{Stdout: string(answer.Stdout), Stderr: string(answer.Stderr), Code: answer.Code}, true
	}
	out := s.tools.Run(command)
	if name != "is-leader" && name != "juju-log" { // ops asks these about a refusal, on its way out.
		s.refused = out.Code != 0
	}
	return out, true
}

func (s *session) Unanswered(args []string) { s.unansweredCommand(script.CharmContainer, args) }
