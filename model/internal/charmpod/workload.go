package charmpod

import (
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble"
	"github.com/squall/squall/sim"
)

const livenessPeriod = 5 * time.Second

// Workload is one of a pod's workload containers.
type Workload struct {
	Name string
	// Boots counts its starts, and Since is when the last one was.
	Boots int
	Since time.Duration

	pod *Pod
	up  bool
	// server and root are nil while it is down, and always if no code could talk to it.
	server  *pebble.Server
	root    *files.Node
	records pebble.Records
	// missing holds the paths that the running hook has asked for in vain.
	missing []string
	// unplanned holds the services that it has counted on in vain. planned says that the charm has ever given one.
	unplanned []unplanned
	planned   bool
	// assumed is a service that its image is taken to have.
	assumed string
}

// RunPebble is the program of a workload container.
func (s *Site) RunPebble(a *sim.Actor, object *corev1.Pod) error {
	_, container, _ := strings.Cut(a.Identity().Name, "/")
	var w *Workload
	if p := s.Pod(object); p != nil && p.Workload(container) != nil {
		w = p.Workload(container)
		w.boot(a)
	}
	for {
		if a.Wait(); w == nil || w.server == nil || !w.server.Down("alive") {
			continue
		}
		// The kubelet's next probe finds that out, unless the check recovers first.
		if a.SleepBetween(0, livenessPeriod); w.server.Down("alive") {
			return errors.New("the liveness probe failed")
		}
	}
}

func (w *Workload) boot(a *sim.Actor) {
	p := w.pod
	w.up, w.Since = true, a.World().Now()
	w.Boots++
	if p.Charm.RunsCode() {
		w.root = p.newRoot(w.Name)
		w.server = pebble.New(pebble.Options{
			Root: w.root, Records: &w.records, Clock: clock{a.World()}, Workload: programs{w},
			BootID: string(a.Rand().UID()), OnEvent: func() {
				p.changed.Fire()
				a.Wake()
			},
		})
		if w.assumed != "" {
			w.server.AssumeService(w.assumed, false)
		}
	}
	a.OnExit(func(error) {
		if w.server != nil {
			w.server.Stop()
		}
		w.up, w.server, w.root = false, nil, nil
	})
	p.changed.Fire()
}

// Up reports whether its Pebble answers.
func (w *Workload) Up() bool { return w.up }

// EventsAfter returns the notices and the changes of checks that came after a cursor.
func (w *Workload) EventsAfter(cursor int) ([]pebble.Event, int) {
	return w.records.EventsAfter(cursor)
}

func (w *Workload) socket() string { return "/charm/containers/" + w.Name + "/pebble.socket" }

func (w *Workload) serves() bool {
	return w.server != nil && slices.ContainsFunc(w.server.Services(), func(s pebble.Service) bool { return s.Running })
}

// clock is a world's, to the nanosecond.
type clock struct{ world *sim.World }

func (c clock) Now() time.Time { return c.world.Time().Add(c.world.Now() % time.Second) }

func (c clock) After(d time.Duration, f func()) (stop func()) { return c.world.After(d, f).Stop }

// programs answers for a workload from its charm's squall.yaml.
type programs struct{ *Workload }

func (p programs) Exec(command []string) (pebble.Output, bool) {
	answer, found := p.pod.script(p.Name).Answer(command)
	return pebble.Output{Stdout: string(answer.Stdout), Stderr: string(answer.Stderr), Code: answer.Code}, found
}

func (p programs) Status(port int, path string) (int, bool) {
	reply, found := p.pod.script(p.Name).Route(port, path)
	return reply.Status, found
}

func (p programs) Unanswered(command []string) { p.pod.unansweredCommand(p.Name, command) }

func (p programs) Missing(path string, folder bool) {
	if p.isOnVolume(path) {
		return
	}
	if folder {
		path += "/"
	}
	p.missing = append(p.missing, path)
}

// isOnVolume is true where a volume hides what the image has. It starts empty.
func (w *Workload) isOnVolume(path string) bool {
	return slices.ContainsFunc(w.pod.mounts(w.Name), func(mount corev1.VolumeMount) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(mount.MountPath, "/")+"/")
	})
}
