package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/model/internal/files"
)

func TestOnlyPureModulesStayLoaded(t *testing.T) {
	impure := map[string]string{
		"variable":   "import os; value = os.environ.get('JUJU_UNIT_NAME')",
		"indirect":   "from variable import value",
		"dynamic":    "import importlib; value = importlib.import_module('variable').value",
		"by_package": "from installed import value",
		"host":       "import socket; value = socket.gethostname()",
		"file":       "import os; value = os.path.exists('/data/unit') and open('/data/unit').read()",
		"clock":      "import datetime; value = datetime.date.today().year",
		"chance":     "import random; value = random.random()",
		"command":    "import subprocess; value = subprocess.getoutput('cat /data/unit')",
	}
	texts := map[string]string{
		"metadata.yaml": "name: app",
		"lib/pure.py":   "import json\nmeta = open('metadata.yaml').read()\nseen = []\n",
	}
	charm := "import sys\nwarm = set(sys.modules)\nimport pure\n"
	for name, text := range impure {
		texts["lib/"+name+".py"] = text
		charm += fmt.Sprintf("try:\n    import %s\n    print(%[1]q, %[1]s.value, %[1]q in warm)\n", name) +
			"except OSError:\n    pass\n"
	}
	texts["src/charm.py"] = charm + "pure.seen.append(1)\nprint('pure', pure.seen, 'pure' in warm)\n"
	p := programOf(t, texts)
	p.Python.Packages = []string{t.TempDir()}
	write(t, filepath.Join(p.Python.Packages[0], "installed.py"), impure["variable"])
	pool := poolOf(t, p, Limits{})

	var lines [2][]string
	for i := range lines {
		h := newHook()
		h.Hostname, h.Env["JUJU_UNIT_NAME"] = fmt.Sprint("app-", i), fmt.Sprint("app/", i)
		h.Seed = uint64(i)
		h.Root.Put("/data/unit", files.NewFile([]byte(h.Hostname)))
		w := &fakeWorld{slept: start.AddDate(i, 0, 0).Sub(start)}
		h.Now = w.Now()
		lines[i] = strings.Split(printed(t, pool, h, w), "\n")
		if len(lines[i]) != len(impure)+1 || lines[i][len(impure)] != "pure [1] True" {
			t.Fatalf("hook %d printed %q", i, lines[i])
		}
	}
	for i, line := range lines[0][:len(impure)] {
		if line == lines[1][i] || !strings.HasSuffix(line, "False") {
			t.Errorf("two units saw %q and %q", line, lines[1][i])
		}
	}
}
