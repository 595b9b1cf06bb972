//go:build linux

package pebble

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

var (
	sequences = flag.Int("pebble.sequences", 12, "how many random sequences to compare with real Pebble")
	firstSeed = flag.Int("pebble.seed", 1, "the seed of the first sequence")
)

const (
	stepsInSequence = 200
	// sideBySide is how many real Pebbles run at once. They mostly wait for services to start.
	sideBySide = 12
)

func findPebble(t *testing.T) string {
	program, err := exec.LookPath(cmp.Or(os.Getenv("SQUALL_PEBBLE"), "pebble"))
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("CI must have real Pebble: %v", err)
	}
	if err != nil {
		t.Skipf("no real Pebble: %v", err)
	}
	return program
}

// pair is a real and a simulated Pebble with the same empty folder.
type pair struct {
	t         *testing.T
	real      client
	simulated *container
	folder    string
	// sockets are the connections of the current step.
	sockets []net.Conn
}

func newPair(t *testing.T, program string) *pair {
	home := t.TempDir()
	p := &pair{t: t, simulated: newContainer(t), folder: must(filepath.EvalSymlinks(t.TempDir()))}
	must(0, os.Chmod(p.folder, 0o755))
	p.simulated.server.disk.Exact = true
	p.simulated.server.disk.Creator = disk.Owner{UID: os.Getuid(), GID: os.Getgid()}
	p.simulated.scripts["false"] = Output{Code: 1}
	p.simulated.root.Put("/etc/passwd", files.NewFile(must(os.ReadFile("/etc/passwd"))))
	p.simulated.root.Put("/etc/group", files.NewFile(must(os.ReadFile("/etc/group"))))
	p.simulated.root.Put(p.folder, files.NewFolder())
	p.simulated.server.disk.Chown(p.simulated.root.Get(p.folder), p.simulated.server.disk.Creator)

	daemon := exec.Command("sh", "-c", `umask 022 && exec "$0" run --hold`, program)
	daemon.Env = []string{"PATH=" + os.Getenv("PATH"), "PEBBLE=" + home, "PEBBLE_PERSIST=never", "GOMAXPROCS=2"}
	daemon.Dir, daemon.SysProcAttr = p.folder, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	log := bufio.NewReader(must(daemon.StderrPipe()))
	must(0, daemon.Start())
	t.Cleanup(func() {
		p.hangUp()
		_ = daemon.Process.Signal(syscall.SIGTERM)
		_ = daemon.Wait()
	})
	for seen := ""; !strings.Contains(seen, "Started daemon"); {
		line, err := log.ReadString('\n')
		seen += line
		if err != nil {
			t.Fatalf("Pebble did not start:\n%s", seen)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	p.real = client{t, func(r *http.Request) io.Reader {
		socket := must(net.Dial("unix", filepath.Join(home, ".pebble.socket")))
		p.sockets = append(p.sockets, socket)
		must(0, r.Write(socket))
		return socket
	}}
	return p
}

func (p *pair) hangUp() {
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
	p.sockets = nil
}

// step is some requests, and the answers that must agree.
type step struct {
	name string
	play func(client) []answer
}

// compare plays a step on both. It returns nil, and leaves real Pebble alone, for a command that is not simulated.
func (p *pair) compare(s step) []answer {
	p.t.Helper()
	defer p.hangUp()
	p.simulated.unanswered = nil
	got := s.play(p.simulated.client)
	if p.simulated.unanswered == nil {
		same(p.t, s.name, timeless(got), timeless(s.play(p.real)))
	} else {
		got = nil
	}
	same(p.t, "the files after "+s.name, p.simulatedFiles(), p.realFiles())
	return got
}

var varying = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)`), "TIME"},
	{regexp.MustCompile(`("(Change|id|change-id)": ")\d+|(change )\d+`), "${1}${3}ID"},
	{regexp.MustCompile(`\.\w{12}~`), ".TEMPORARY~"},
}

// timeless returns the lines of answers, without their times and ids.
func timeless(answers []answer) []string {
	text := string(must(json.MarshalIndent(answers, "", " ")))
	for _, v := range varying {
		text = v.pattern.ReplaceAllString(text, v.with)
	}
	return strings.Split(text, "\n")
}

func describeFile(mode fs.FileMode, uid, gid int, data string) string {
	if !utf8.ValidString(data) {
		data = fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(data)))
	}
	return fmt.Sprintf("%v %d:%d %q", mode, uid, gid, data)
}

func (p *pair) simulatedFiles() map[string]string {
	all := map[string]string{}
	for name, node := range p.simulated.root.Get(p.folder).All() {
		all[name] = describeFile(node.Mode, node.UID, node.GID, string(node.Data))
	}
	return all
}

func (p *pair) realFiles() map[string]string {
	all := map[string]string{}
	must(0, filepath.WalkDir(p.folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == p.folder {
			return err
		}
		info := must(entry.Info())
		data, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data = string(must(os.ReadFile(name)))
		}
		owner := info.Sys().(*syscall.Stat_t)
		all[strings.TrimPrefix(name, p.folder)] = describeFile(info.Mode(), int(owner.Uid), int(owner.Gid), data)
		return nil
	}))
	return all
}

func TestOracle(t *testing.T) {
	program := findPebble(t)
	var compared, refusals, skipped atomic.Int64
	var running sync.WaitGroup
	places := make(chan struct{}, sideBySide)
	for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				p := newPair(t, program)
				g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), pair: p}
				for i := 0; i < stepsInSequence && !t.Failed(); i++ {
					answers := p.compare(g.step())
					if answers == nil {
						skipped.Add(1)
						continue
					}
					compared.Add(1)
					if refused(answers[0]) {
						refusals.Add(1)
					}
				}
				if t.Failed() {
					t.Logf("replay: -pebble.seed=%d -pebble.sequences=1\nfiles: %v", seed, p.realFiles())
				}
			})
		})
	}
	running.Wait()
	t.Logf("%d steps compared, of which %d failed in both; %d commands not simulated",
		compared.Load(), refusals.Load(), skipped.Load())
	if skipped.Load()*10 > compared.Load() || refusals.Load()*3 > compared.Load()*2 {
		t.Error("too few steps had an effect to compare")
	}
}

func refused(a answer) bool {
	code := a.at("tasks", 0, "data", "exit-code")
	return a.HTTP >= 400 || a.at(0, "error") != "" || code != "" && code != "0"
}

// A check's timing cannot be part of a random sequence, so its life is compared once.
func TestOracleCheck(t *testing.T) {
	p := newPair(t, findPebble(t))
	p.compare(step{"a check goes down and is stopped", func(c client) []answer {
		added := c.layer("one", `checks: {c: {override: replace, level: alive, period: 1s, threshold: 2,
  exec: {command: "false"}}}`)
		wentDown := c.wait(answer{Change: "1"})
		health := c.get("health?level=ready")
		recovery := c.get("checks").at(0, "change-id")
		running := c.get("changes/" + recovery + "/wait?timeout=1500ms")
		stopped := c.post("checks", object{"action": "stop", "checks": []string{"c"}})
		ended := c.wait(answer{Change: recovery})
		return []answer{added, wentDown, health, running, stopped, {Result: ended.at("status")}, c.get("health")}
	}})
}
