package sandbox

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
)

func TestAnInterruptOfTheCommandsGroupSparesAHook(t *testing.T) {
	const variable = "SQUALL_TEST_INTERRUPTED"
	pool := scriptPool(t, Limits{})
	if os.Getenv(variable) != "" {
		interrupted := make(chan os.Signal, 1)
		signal.Notify(interrupted, os.Interrupt)
		for range 3 {
			got := printed(t, pool, scripted("subprocess.check_output('is-leader')\nprint('alive')"), &fakeWorld{onRun: func() {
				// The test has made this process a group of its own.
				_ = syscall.Kill(-os.Getpid(), syscall.SIGINT)
				<-interrupted
			}})
			if got != "alive" {
				t.Errorf("got %q", got)
			}
		}
		return
	}
	command := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable+"=1")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
