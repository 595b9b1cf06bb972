//go:build linux

package cli

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/suites/internal/wire"
)

// inShell runs a script in which juju is this binary. The shell owns the models.
func inShell(t *testing.T, script string) string {
	t.Helper()
	bin := t.TempDir()
	self, _ := os.Executable()
	if err := os.WriteFile(filepath.Join(bin, "juju"), fmt.Appendf(nil, "#!/bin/sh\n'%s' juju \"$@\"\n", self), 0o755); err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Env = append(os.Environ(), asCommand+"=1", "PATH="+bin+":"+os.Getenv("PATH"), "JUJU_DATA="+filepath.Join(bin, "data"))
	output, _ := shell.CombinedOutput()
	if _, err := os.Stat(filepath.Join(bin, "data")); err == nil {
		t.Error("Juju's own configuration has been written to")
	}
	return string(output)
}

func TestModelsLastBetweenTheCallsOfOneShell(t *testing.T) {
	inFolder(t, "charms/small/metadata.yaml", "name: small\ncontainers: {web: {}}", "elsewhere/file", "")
	output := inShell(t, `
		juju --seed 7 add-model one
		juju deploy small --charms charms
		(cd elsewhere && timeout 600 juju deploy small second | cat)
		echo "saw $(juju --debug status --format json | grep -c 'second/0')"
		juju --seed 8 status; echo "other seed $?"
		SQUALL_JUJU_FLAGS='--seed 7' juju status -m two; echo "other model $?"
		echo "sockets $(grep -c "squall-juju-$(id -u)-$$-" /proc/net/unix)"
		juju destroy-model one; echo "destroyed $?"
		echo "then $(juju models --format json)"`)
	mustContain(t, output, "saw 1\n", "started without --seed=8", "other seed 2\n", "other model 1\n", "sockets 1\n", "destroyed 0\n", `then {"models":[]}`)
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestACommandInAUnitGetsStandardInput(t *testing.T) {
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/src/charm.py", "pass", "input", "from a file")
	output := inShell(t, `
		juju deploy ./small && juju wait-for unit small/0 --query 'agent-status=="idle"'
		juju ssh small/0 tr a-z A-Z < input
		juju status --format json | grep -c "\"version\":\"$(juju version | cut -d- -f1)\""
		juju destroy-model squall --force`)
	if strings.Contains(output, charm.ErrCannotRun.Error()) && os.Getenv("CI") != "true" {
		t.Skip(output)
	}
	mustContain(t, output, "FROM A FILE1\n")
}

func TestTwoShellsDoNotMeet(t *testing.T) {
	// The first shell has models only once the second has added its own.
	output := inShell(t, `sh -c 'juju add-model inner; echo "inner $?"'; juju add-model inner; echo "outer $?"; juju destroy-model inner`)
	mustContain(t, output, "inner 0\n", "outer 0\n")
}

func TestTheServerEndsWithItsOwnerAndLeavesNothing(t *testing.T) {
	owner := exec.CommandContext(t.Context(), "cat")
	if _, err := owner.StdinPipe(); err != nil || owner.Start() != nil {
		t.Fatal("the owner does not start")
	}
	dir, name := filepath.Join(t.TempDir(), "home"), fmt.Sprint("test-", owner.Process.Pid)
	server := asProcess(t, "juju", "--serve", "--server", name, "--owner", fmt.Sprint(owner.Process.Pid), "--remove", dir)
	stdout, err := server.StdoutPipe()
	if err != nil || os.Mkdir(dir, 0o755) != nil || server.Start() != nil {
		t.Fatal("the server does not start")
	}
	if greeting, _ := bufio.NewReader(stdout).ReadString('\n'); greeting != "ready\n" {
		t.Fatalf("the server says %q", greeting)
	}
	t.Setenv(wire.ServerVariable, name)
	squall(t, "juju", "add-model", "one").exits(t, 0)
	mustContain(t, squall(t, "juju", "add-model", "one").exits(t, 1).stderr, "already exists")
	if owner.Process.Kill() != nil || server.Wait() != nil {
		t.Errorf("the server ends with %v", server.ProcessState)
	}
	_ = owner.Wait()
	if _, err := os.Stat(dir); err == nil {
		t.Error("its folder is left")
	}
	mustContain(t, squall(t, "juju", "status").exits(t, exitBroken).stderr, wire.ErrNoServer.Error())
}

func TestBadFlagsOfJujuStartNoServer(t *testing.T) {
	inFolder(t)
	for flags, says := range map[string]string{
		"--charms nowhere": "no such folder", "--hints gone.yaml": "gone.yaml: no such file", "--juju x": `"x"`,
		"--sead 1": `did you mean "--seed"?`, "--owner 0": "no process 0", "config a=\xff": "is not UTF-8",
	} {
		mustContain(t, squall(t, slices.Concat([]string{"juju"}, strings.Fields(flags), []string{"status"})...).exits(t, exitUsage).stderr, says)
	}
	t.Setenv(flagsVariable, "--seed 1 deploy")
	mustContain(t, squall(t, "juju", "status").exits(t, exitUsage).stderr, flagsVariable)
}

func TestTheBinaryActsAsTheProgramThatItIsNamedAfter(t *testing.T) {
	for argv, want := range map[string]string{
		"/bin/squall run x": "run x", "/bin/juju status": "juju status", "kubectl -n x delete": "juju --as kubectl -- -n x delete",
	} {
		if got := strings.Join(Arguments(strings.Fields(argv)), " "); got != want {
			t.Errorf("%s gives %q", argv, got)
		}
	}
	mustContain(t, squall(t, "juju", "help").exits(t, exitHeld).stdout, "--assume")
}
