package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/squall/squall/model/internal/files"
)

const (
	charmDir     = "/var/lib/juju/agents/unit-app-0/charm"
	pebbleSocket = "/charm/containers/web/pebble.socket"
)

var start = time.Date(2031, time.March, 4, 5, 6, 7, 0, time.UTC)

var findPython = sync.OnceValues(func() (Python, error) {
	const script = "import os, sys; print(os.path.realpath(sys.executable)); print(sys.base_prefix)"
	out, err := exec.Command("python3", "-c", script).Output()
	executable, prefix, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return Python{Executable: executable, Prefix: prefix}, errors.Join(err, Check())
})

// programOf returns a charm of these files. If it has src/charm.py and no dispatch, it goes the fast way.
func programOf(t testing.TB, texts map[string]string) Program {
	t.Helper()
	python, err := findPython()
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	p := Program{Source: files.NewFolder(), Python: python}
	for name, text := range texts {
		p.Source.Put(name, &files.Node{Mode: 0o755, Data: []byte(text)})
	}
	if texts["src/charm.py"] != "" && texts["dispatch"] == "" {
		p.Entry = "src/charm.py"
	}
	return p
}

func poolOf(t testing.TB, p Program, l Limits) *Pool {
	pool := NewPool(p, l)
	t.Cleanup(pool.Close)
	return pool
}

// scriptPool returns a pool whose charm runs the Python that scripted gives each hook.
func scriptPool(t testing.TB, l Limits) *Pool {
	t.Helper()
	const charm = "import os, subprocess, sys\nif __name__ == '__main__':\n    exec(os.environ['SCRIPT'])\n"
	return poolOf(t, programOf(t, map[string]string{"src/charm.py": charm}), l)
}

func scripted(script string) Hook {
	h := newHook()
	h.Env["SCRIPT"] = script
	return h
}

func newHook() Hook {
	return Hook{
		Dispatch: "hooks/install", Env: map[string]string{"JUJU_UNIT_NAME": "app/0"}, CharmDir: charmDir,
		Hostname: "app-0", FQDN: "app-0.app-endpoints.test.svc.cluster.local", Address: "10.1.0.5",
		Root: files.NewFolder(), Sockets: []string{pebbleSocket}, Now: start,
		Tools: []string{"juju-log", "is-leader", "relation-set", "secret-add"},
	}
}

func run(t testing.TB, p *Pool, h Hook, w World) Exit {
	t.Helper()
	exit, err := p.Run(h, w)
	if err != nil {
		t.Fatal(err)
	}
	return exit
}

// printed runs a hook that has to succeed, and returns its output.
func printed(t testing.TB, p *Pool, h Hook, w World) string {
	t.Helper()
	exit := run(t, p, h, w)
	if exit.Code != 0 {
		t.Fatalf("exit code %d %s\n%s%s", exit.Code, exit.Limit, exit.Stdout, exit.Stderr)
	}
	return strings.TrimSpace(exit.Stdout)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fakeWorld knows one host, db.test. It answers hook tools with "true", and HTTP with "hello".
type fakeWorld struct {
	slept      time.Duration
	logs       []string
	commands   []Command
	unanswered [][]string
	targets    []Target
	requests   []string
	// onRun and onExchange, if set, are called before the answer.
	onRun, onExchange func()
}

func (w *fakeWorld) Now() time.Time           { return start.Add(w.slept) }
func (w *fakeWorld) Sleep(d time.Duration)    { w.slept += d }
func (w *fakeWorld) Log(args []string)        { w.logs = append(w.logs, strings.Join(args, " ")) }
func (w *fakeWorld) Unanswered(args []string) { w.unanswered = append(w.unanswered, args) }

func (w *fakeWorld) Resolve(name string) (string, bool)    { return "10.1.0.9", name == "db.test" }
func (w *fakeWorld) Reverse(address string) (string, bool) { return "db.test", address == "10.1.0.9" }

func (w *fakeWorld) Run(c Command) (Output, bool) {
	w.commands = append(w.commands, c)
	if w.onRun != nil {
		w.onRun()
	}
	switch c.Args[0] {
	case "is-leader", "relation-set", "secret-add":
		return Output{Stdout: "true\n"}, true
	case "broken":
		return Output{Stdout: "out\n", Stderr: "err\n", Code: 3}, true
	}
	return Output{}, false
}

func (w *fakeWorld) Connect(t Target) syscall.Errno {
	if t.Socket != pebbleSocket && t.Host != "db.test" {
		return syscall.ECONNREFUSED
	}
	return 0
}

func (w *fakeWorld) Exchange(t Target, request []byte) ([]byte, bool, syscall.Errno) {
	if !strings.Contains(string(request), "\r\n\r\n") {
		return nil, false, 0
	}
	w.targets, w.requests = append(w.targets, t), append(w.requests, string(request))
	if w.onExchange != nil {
		w.onExchange()
	}
	if strings.HasPrefix(string(request), "GET /reset") {
		return nil, true, syscall.ECONNRESET
	}
	return []byte("HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello"), true, 0
}
