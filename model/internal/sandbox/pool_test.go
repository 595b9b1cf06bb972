package sandbox

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// lingering starts a process that the host can recognise, and calls the World once it runs.
func lingering(mark string) Hook {
	return scripted(fmt.Sprintf(`
child = subprocess.Popen(["sh", "-c", "echo; sleep 1000; : %s"], stdout=subprocess.PIPE, start_new_session=True)
child.stdout.readline()
subprocess.run(["is-leader"])`, mark))
}

func isRunning(mark string) bool {
	names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range names {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), mark) {
			return true
		}
	}
	return false
}

// awaitEnd fails unless a process that has been killed goes away.
func awaitEnd(t *testing.T, mark string) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); isRunning(mark); {
		if time.Now().After(giveUp) {
			t.Fatalf("the process %s is still running", mark)
		}
	}
}

func TestBackgroundProcessEndsWithItsHook(t *testing.T) {
	mark, seen := rand.Text(), false
	printed(t, scriptPool(t, Limits{}), lingering(mark), &fakeWorld{onRun: func() { seen = isRunning(mark) }})
	if !seen {
		t.Error("the process never ran")
	}
	awaitEnd(t, mark)
}

func TestCloseEndsParkedHooks(t *testing.T) {
	pool, mark := scriptPool(t, Limits{}), rand.Text()
	_, err := pool.Run(lingering(mark), &fakeWorld{onRun: func() {
		pool.Close()
		if isRunning(mark) {
			t.Error("a process has outlived Close")
		}
	}})
	if err == nil {
		t.Error("the hook's end is blamed on the charm")
	}
	if got := printed(t, pool, scripted("print('again')"), &fakeWorld{}); got != "again" {
		t.Errorf("after Close, got %q", got)
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	const variable = "SQUALL_TEST_MARK"
	pool := scriptPool(t, Limits{})
	if mark := os.Getenv(variable); mark != "" {
		run(t, pool, lingering(mark), &fakeWorld{onRun: func() {
			fmt.Println("parked")
			_, _ = os.Stdin.Read(make([]byte, 1))
		}})
		return
	}
	mark := rand.Text()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), variable+"="+mark)
	_, _ = parent.StdinPipe()
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	seen := isRunning(mark)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	if line != "parked\n" || !seen {
		t.Fatalf("the process never ran: %q", line)
	}
	awaitEnd(t, mark)
}

func TestHooksAreParkedAtOnce(t *testing.T) {
	const count = 8
	pool := scriptPool(t, Limits{})
	var parked, done sync.WaitGroup
	parked.Add(count)
	for i := range count {
		done.Go(func() {
			h := scripted("open('/tmp/own', 'x').write(os.uname()[1])\nsubprocess.check_output('is-leader')\n" +
				"print(open('/tmp/own').read(), end='')")
			h.Hostname, h.HashSeed = fmt.Sprint("app-", i), i%2
			arrive := sync.OnceFunc(parked.Done)
			defer arrive()
			exit, err := pool.Run(h, &fakeWorld{onRun: func() { arrive(); parked.Wait() }})
			if err != nil || exit.Stdout != h.Hostname {
				t.Errorf("%s: got %+v, %v", h.Hostname, exit, err)
			}
		})
	}
	done.Wait()
}

func TestMissingBubblewrapIsUnavailable(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := check(); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestMissingInterpreterIsAnError(t *testing.T) {
	p := programOf(t, nil)
	p.Python.Executable = filepath.Join(t.TempDir(), "python3")
	_, err := poolOf(t, p, Limits{}).Run(newHook(), &fakeWorld{})
	if err == nil || !strings.Contains(err.Error(), p.Python.Executable) {
		t.Errorf("got %v", err)
	}
}
