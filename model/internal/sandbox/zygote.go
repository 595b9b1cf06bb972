package sandbox

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"
)

//go:embed runner/*.py
var runner embed.FS

// bootstrap writes the runner into the sandbox, so that no file is made on the host.
const bootstrap = `
import json, os, sys
settings, runner = json.load(sys.stdin.buffer)
os.makedirs("` + libDir + `/_squall")
for name, text in runner.items():
    with open("` + libDir + `/_squall/" + name, "w") as file:
        file.write(text)
sys.path.append("` + libDir + `")
from _squall import zygote
zygote.main(settings)
`

const (
	// exitUnavailable is the runner's exit code when the kernel refuses it a namespace.
	exitUnavailable = 77
	// startTime is how long the runner's own steps may take on a busy machine.
	startTime = 2 * time.Minute
	maxPlan   = 512 << 20
)

// errImport means that the charm's imports ended the interpreter or never finished.
var errImport = errors.New("the interpreter did not get ready")

// sandboxSettings is Sandbox in runner/settings.py.
type sandboxSettings struct {
	Entry     string            `json:"entry"`
	Shared    []string          `json:"shared"`
	Links     map[string]string `json:"links"`
	Env       map[string]string `json:"env"`
	Memory    int64             `json:"memory"`
	Disk      int64             `json:"disk"`
	Inodes    int               `json:"inodes"`
	Processes int               `json:"processes"`
	Probe     bool              `json:"probe"`
}

// zygote is an interpreter under bubblewrap, which forks for each hook.
type zygote struct {
	cmd     *exec.Cmd
	control *net.UnixConn
	// output may be read once ended is closed.
	output lastBytes
	ended  chan struct{}
}

// startZygote returns a zygote that has followed a plan of imports, and its last message. A probe's is a plan.
func (p *Pool) startZygote(hashSeed int, probe bool, plan string) (*zygote, string, error) {
	z, err := p.launch(hashSeed, probe)
	if err != nil {
		return nil, "", fmt.Errorf("starting the sandbox: %w", err)
	}
	if err := p.furnish(z, plan); err != nil {
		z.stop(time.Second)
		if z.cmd.ProcessState.ExitCode() == exitUnavailable {
			return nil, "", noNamespaces(string(z.output))
		}
		return nil, "", fmt.Errorf("starting %s in the sandbox: %w\n%s", p.program.Python.Executable, err, z.output)
	}
	wait := startTime
	if probe {
		// The probe also compiles, which a hook need not.
		wait = 3 * p.limits.Time
	}
	_ = z.control.SetDeadline(time.Now().Add(wait))
	last, err := readMessage(z.control, maxPlan)
	if err != nil {
		z.stop(0)
		return nil, "", fmt.Errorf("%w: %w\n%s", errImport, err, z.output)
	}
	return z, last[0], z.control.SetDeadline(time.Time{})
}

func (p *Pool) launch(hashSeed int, probe bool) (*zygote, error) {
	env := commonEnv(p.program.Python, hashSeed)
	input, err := bootstrapInput(sandboxSettings{
		Entry: p.program.Entry, Shared: p.view.shared, Links: p.view.links, Env: env, Probe: probe,
		Memory: p.limits.Memory, Disk: p.limits.Disk, Inodes: maxFiles, Processes: maxAllProcesses,
	})
	if err != nil {
		return nil, err
	}
	args := p.view.arguments()
	for i, folder := range p.program.Python.Packages {
		args = append(args, "--ro-bind", folder, fmt.Sprintf("%s/%d", packagesDir, i))
	}
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	cmd := exec.Command("bwrap", append(args, p.program.Python.Executable, "-S", "-c", bootstrap)...)
	ownGroup(cmd)
	z := &zygote{cmd: cmd, control: control, ended: make(chan struct{})}
	cmd.Env = []string{"LANG=" + env["LANG"], "PYTHONHASHSEED=" + env["PYTHONHASHSEED"]}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = bytes.NewReader(input), &z.output, &z.output, []*os.File{theirs}

	started := make(chan error)
	go func() {
		// --die-with-parent watches the thread that started bwrap, so that thread has to last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(z.ended)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		closeAll(control)
		return nil, err
	}
	return z, nil
}

func bootstrapInput(settings sandboxSettings) ([]byte, error) {
	entries, err := fs.ReadDir(runner, "runner")
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, entry := range entries {
		text, err := runner.ReadFile("runner/" + entry.Name())
		if err != nil {
			return nil, err
		}
		texts[entry.Name()] = string(text)
	}
	return json.Marshal([]any{settings, texts})
}

// furnish writes the charm's source into the sandbox, and waits until all there is read-only.
func (p *Pool) furnish(z *zygote, plan string) error {
	_ = z.control.SetDeadline(time.Now().Add(startTime))
	received, err := receiveFiles(z.control, 1)
	if err != nil {
		return err
	}
	source, err := openDisk(received[0], nil, 0)
	if err != nil {
		return err
	}
	defer source.close()
	if err := source.write("", p.program.Source); err != nil {
		return err
	}
	if err := (message{plan}).write(z.control); err != nil {
		return err
	}
	_, err = readMessage(z.control, 64)
	return err
}

// fork starts a hook's first process. Closing life ends the hook; if the hook ends first, life gives its exit code.
func (z *zygote) fork() (channel, life *net.UnixConn, err error) {
	channel, theirChannel, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer closeAll(theirChannel)
	life, theirLife, err := socketPair()
	if err != nil {
		closeAll(channel)
		return nil, nil, err
	}
	defer closeAll(theirLife)
	if err := sendFiles(z.control, theirChannel, theirLife); err != nil {
		closeAll(channel, life)
		return nil, nil, err
	}
	return channel, life, nil
}

func (z *zygote) hasEnded() bool {
	select {
	case <-z.ended:
		return true
	default:
		return false
	}
}

// stop ends the zygote and its hooks. If it exits by itself within the grace, they are all gone when stop returns.
func (z *zygote) stop(grace time.Duration) {
	closeAll(z.control)
	select {
	case <-z.ended:
	case <-time.After(grace):
		_ = z.cmd.Process.Kill()
		<-z.ended
	}
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(data []byte) (int, error) {
	*b = append(*b, data...)
	*b = (*b)[max(0, len(*b)-4096):]
	return len(data), nil
}

// closeAll closes what holds no unwritten data, so that an error would say nothing.
func closeAll[C io.Closer](all ...C) {
	for _, c := range all {
		_ = c.Close()
	}
}
