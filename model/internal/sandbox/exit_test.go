package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHookEndsAsARealInterpreterDoes(t *testing.T) {
	pool := scriptPool(t, Limits{})
	for _, c := range []struct {
		script string
		want   Exit
	}{
		{"sys.exit(3)", Exit{Code: 3}},
		{"sys.exit('why')", Exit{Code: 1, Stderr: "why\n"}},
		{"os.write(1, b'a'); os._exit(4)", Exit{Code: 4, Stdout: "a"}},
		{"os.kill(os.getpid(), 15)", Exit{Code: 143}},
		{"import ctypes; ctypes.memset(0, 0, 1)", Exit{Code: 139}},
		{"os.execv('/bin/sh', ['sh', '-c', 'is-leader; exit 5'])", Exit{Code: 5, Stdout: "true\n"}},
		{"import atexit; atexit.register(print, 'last')", Exit{Stdout: "last\n"}},
		{"kept = open('/dev/stderr', 'w'); kept.write('flushed')", Exit{Stderr: "flushed"}},
		{"if os.fork(): os.wait(); print('end')\nelse: subprocess.call('is-leader')", Exit{Stdout: "true\nend\n"}},
		{"from threading import *\nThread(target=lambda: print(main_thread().join())).start()", Exit{Stdout: "None\n"}},
	} {
		expect(t, c.script, run(t, pool, scripted(c.script), &fakeWorld{}), c.want)
	}
}

func TestTracebackNamesOnlyTheCharmAndItsPackages(t *testing.T) {
	p := programOf(t, map[string]string{
		"src/charm.py": "import sys\nsys.excepthook = lambda kind, *_: print(kind.__name__)\nimport own\n",
		"lib/own.py":   "import installed\ninstalled.fail()\n",
	})
	packages := t.TempDir()
	p.Python.Packages = []string{packages}
	if err := os.Mkdir(filepath.Join(packages, "more"), 0o755); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(packages, "more.pth"), "more\n")
	write(t, filepath.Join(packages, "more", "installed.py"),
		"import subprocess\ndef fail():\n    subprocess.check_output(['broken'])\n")

	exit := run(t, poolOf(t, p, Limits{}), newHook(), &fakeWorld{})
	var names []string
	for _, frame := range strings.Split(exit.Traceback, `File "`)[1:] {
		name, _, _ := strings.Cut(frame, `"`)
		if !strings.HasPrefix(name, "/usr/lib") {
			names = append(names, name)
		}
	}
	if got := strings.Join(names, " "); got != "src/charm.py lib/own.py venv/more/installed.py" {
		t.Errorf("got %s in\n%s", got, exit.Traceback)
	}
	expect(t, "what the excepthook printed", exit.Stdout, "CalledProcessError\n")
	if exit.Code != 1 || !strings.Contains(exit.Traceback, "installed.fail()") {
		t.Errorf("got %+v", exit)
	}
}

func TestCharmThatCannotBeImportedFailsItsHook(t *testing.T) {
	for charm, want := range map[string]string{
		"def (":                  "SyntaxError",
		"import absent":          "ModuleNotFoundError",
		"import os; os._exit(9)": "",
	} {
		pool := poolOf(t, programOf(t, map[string]string{"src/charm.py": charm}), Limits{})
		if exit := run(t, pool, newHook(), &fakeWorld{}); exit.Code == 0 || !strings.Contains(exit.Traceback, want) {
			t.Errorf("%s: got %+v", charm, exit)
		}
	}
}
