package charmpod

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
)

// This file is what juju ssh and scp find in a pod.

// jujuFolder is the working directory of the charm's container.
const jujuFolder = "/var/lib/juju"

// stdinFile is gone again before a visit's command starts.
const stdinFile = "/tmp/.squall-stdin"

// AsSeenIn returns a path as a visit to a container takes it.
func AsSeenIn(container, name string) string {
	if container == script.CharmContainer && !path.IsAbs(name) {
		return path.Join(jujuFolder, name)
	}
	return path.Join("/", name)
}

// asVisit takes the hook context from a command, and gives it its input.
func (c *Container) asVisit(h *sandbox.Hook, v *state.Visit) {
	c.root.Put(stdinFile, files.NewFile(v.Data))
	h.Shell = fmt.Sprintf("exec <%[1]s; rm %[1]s; cd %s; %s", stdinFile, jujuFolder, h.Shell)
	h.Tools = nil
	maps.DeleteFunc(h.Env, func(name, _ string) bool { return strings.HasPrefix(name, "JUJU_") || name == "CHARM_DIR" })
	h.Env["JUJU_CONTAINER_NAME"] = script.CharmContainer
}

// pebbleLine matches one call of the pebble command at a workload's socket, and nothing else.
var pebbleLine = regexp.MustCompile(
	`^\s*(?:env +)?PEBBLE_SOCKET=/charm/containers/([\w-]+)/pebble\.socket +(?:/charm/bin/)?(pebble [^;&|<>\n]*)$`)

// outsideSandbox returns a task as a visit that needs no sandbox, or nil. The sandbox has no pebble command.
func outsideSandbox(task *state.Task) *state.Task {
	if v := task.Visit; v != nil && (v.Container != script.CharmContainer || v.Path != "") {
		return task
	}
	if found := pebbleLine.FindStringSubmatch(task.Command); found != nil && found[1] != script.CharmContainer {
		return &state.Task{Command: found[2], Visit: &state.Visit{Container: found[1]}}
	}
	return nil
}

func (c *Container) visit(task *state.Task) state.TaskResult {
	c.actor.SleepBetween(20*time.Millisecond, 200*time.Millisecond)
	v, w := task.Visit, c.Workload(task.Visit.Container)
	var err error
	switch {
	case v.Container == script.CharmContainer:
		return c.upload(AsSeenIn(v.Container, v.Path), v.Data)
	case w == nil || w.server == nil:
		err = notRunning(v.Container)
	case v.Path != "":
		err = w.server.Upload(AsSeenIn(v.Container, v.Path), v.Data)
	default:
		return w.runLine(task.Command, c.actor.Sleep)
	}
	if err != nil {
		return state.TaskResult{Failed: true, Message: err.Error(), Code: 1}
	}
	return state.TaskResult{}
}

func notRunning(container string) error { return fmt.Errorf("container %q not running", container) }

func (c *Container) upload(name string, data []byte) state.TaskResult {
	// The sandbox would hide what is written there.
	inCharm, _, _ := strings.Cut(strings.TrimPrefix(name, c.charmFolder()+"/"), "/")
	if c.Charm.Program().Folder.Children[inCharm] != nil || systemPath.MatchString(name) {
		return state.TaskResult{Lack: "a write to " + name + ", which is read-only in the sandbox"}
	}
	if old := c.root.Get(name); old != nil && old.Mode.IsDir() {
		return state.TaskResult{Failed: true, Message: name + ": is a directory", Code: 1}
	}
	c.root.Put(name, files.NewFile(data))
	c.folder = c.root.Get(c.charmFolder())
	return state.TaskResult{}
}

func (w *Workload) runLine(line string, sleep func(time.Duration)) state.TaskResult {
	out, unanswered, missed := w.server.Visit(line, sleep)
	result := state.TaskResult{Stdout: out.Stdout, Stderr: out.Stderr, Code: out.Code}
	if len(unanswered) > 0 {
		result.Lack = fmt.Sprintf("the programs of the container %s, so %q has no answer: give one under workload.%[1]s.exec in squall.yaml",
			w.Name, strings.Join(unanswered[0], " "))
	}
	for _, name := range missed {
		if out.Code != 0 && w.imageMayHold(name) {
			result.Lack = cmp.Or(result.Lack, imageLack(w.Name, name))
		}
	}
	return result
}

func (w *Workload) imageMayHold(name string) bool {
	return !w.isOnVolume(name) && !strings.HasPrefix(name, "/tmp/") && !w.pod.site.written[placedFile{w.pod.app, w.Name, name}]
}

func imageLack(container, name string) string {
	return fmt.Sprintf("the image of the container %s, which may hold %s: give it under workload.%[1]s.files in squall.yaml", container, name)
}

var (
	systemPath = regexp.MustCompile(`^/(?:bin|charm|dev|lib|lib64|proc|sbin|sys|usr/(?:bin|lib|libexec|sbin|share))/`)
	// jujusProgram matches a shell's complaint about a program that only a real charm container has.
	jujusProgram = regexp.MustCompile(`\S*(?:pebble|containeragent|juju-(?:exec|run|introspect)): (?:(?:command )?not found|No such file)`)
	// noServer matches the complaints of curl and wget.
	noServer = regexp.MustCompile(`(?i)failed to connect to|could not resolve host|unable to resolve host`)
)

// lackBehind names what the sandbox lacks, if a command has failed for that.
func lackBehind(exit sandbox.Exit) string {
	switch program, _, _ := strings.Cut(jujusProgram.FindString(exit.Stderr), ":"); {
	case exit.Code == 0:
	case program != "":
		return "the program " + program + " in the charm's container"
	case noServer.MatchString(exit.Stderr):
		return "the network for a program that is not Python"
	}
	return ""
}

// File returns what a unit's container has at a path, or nil. lack says that its image may well have something there.
func (s *Site) File(u *state.Unit, container, name string) (node *files.Node, lack string, err error) {
	p, name := s.pods[u.Pod], AsSeenIn(container, name)
	if p == nil {
		return nil, "", notRunning(container)
	}
	if container == script.CharmContainer && p.running != nil {
		node = p.running.view().Get(name)
		if node == nil && (systemPath.MatchString(name) || strings.HasPrefix(name, "/etc/") || strings.HasPrefix(name, "/var/log/")) {
			lack = imageLack(container, name)
		}
		return node, lack, nil
	}
	w := p.Workload(container)
	if w == nil || w.server == nil {
		return nil, "", notRunning(container)
	}
	node, unsure := w.server.File(name)
	if unsure && w.imageMayHold(name) {
		lack = imageLack(container, name)
	}
	return node, lack, nil
}

// view returns the container's files with the charm's own among them, and changes neither.
func (c *Container) view() *files.Node {
	root := *c.root
	at := &root
	for part := range strings.SplitSeq(c.charmFolder()[1:], "/") {
		inner := *cmp.Or(at.Children[part], files.NewFolder())
		children := map[string]*files.Node{}
		maps.Copy(children, at.Children)
		children[part], at.Children = &inner, children
		at = &inner
	}
	children := map[string]*files.Node{}
	maps.Copy(children, at.Children)
	maps.Copy(children, c.Charm.Program().Folder.Children)
	at.Children = children
	return &root
}
