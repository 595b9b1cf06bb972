package sandbox

import (
	"strings"
	"testing"
)

func TestCommandsAreOfferedToTheWorld(t *testing.T) {
	const script = `
import shutil
open("key", "w").write("content")
subprocess.run(["juju-log", "--", "hello"], check=True)
subprocess.run([shutil.which("relation-set"), "--file", "-"], input="{}", text=True, capture_output=True)
print(subprocess.check_output(["secret-add", "a#file=key", "b#file=absent"]))
result = subprocess.run(["broken"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
print(result.returncode, result.stdout.split())
print(subprocess.check_output(["echo", "real"]), subprocess.call(["absent", "program"]))`
	w := &fakeWorld{}
	got := printed(t, scriptPool(t, Limits{}), scripted(script), w)
	expect(t, "output", got, `b'true\n'`+"\n3 ['out', 'err']\n"+`b'real\n' 0`)
	expect(t, "logs", w.logs, []string{"-- hello"})
	expect(t, "unanswered", w.unanswered, [][]string{{"absent", "program"}})
	expect(t, "commands", w.commands, []Command{
		{Args: []string{"relation-set", "--file", "-"}, Stdin: []byte("{}")},
		{
			Args:  []string{"secret-add", "a#file=key", "b#file=absent"},
			Files: map[string][]byte{"key": []byte("content")},
		},
		{Args: []string{"broken"}}, {Args: []string{"echo", "real"}}, {Args: []string{"absent", "program"}},
	})
}

func TestConnectionsLeadToTheWorld(t *testing.T) {
	const script = `
import select, socket, ssl, stat
from urllib.request import urlopen
def failure(action):
    try:
        action()
    except OSError as error:
        return type(getattr(error, "reason", None) or error).__name__
print(urlopen("http://db.test:81/").read(), urlopen("https://db.test/", data=bytes(1 << 20)).read())
for url in ("http://unknown.test/", "http://10.1.0.9/", "http://db.test/reset"):
    print(failure(lambda: urlopen(url)))
print(failure(lambda: ssl.create_default_context(cafile="/absent")))
print(bool(failure(lambda: ssl.create_default_context(cafile="/etc/hosts"))))
print(socket.getfqdn(), socket.gethostbyname(socket.gethostname()), socket.gethostbyaddr("10.1.0.9")[0])
plain = socket.socket(socket.AF_UNIX)
plain.connect("` + pebbleSocket + `")
ready = lambda: [len(files) for files in select.select([plain], [plain], [], 0)[:2]]
print(ready(), plain.send(b"GET / HTTP/1.1\r\n\r\n"), ready(), plain.recv(4), plain.send(b"dropped"))
print(plain.makefile().read()[-5:], plain.recv(1), stat.S_ISSOCK(os.stat("` + pebbleSocket + `").st_mode))`
	w := &fakeWorld{}
	expect(t, "output", strings.Split(printed(t, scriptPool(t, Limits{}), scripted(script), w), "\n"), []string{
		"b'hello' b'hello'", "gaierror", "ConnectionRefusedError", "ConnectionResetError", "FileNotFoundError", "True",
		"app-0.app-endpoints.test.svc.cluster.local 10.1.0.5 db.test",
		"[0, 1] 18 [1, 1] b'HTTP' 7", "hello b'' True",
	})
	expect(t, "targets", w.targets, []Target{
		{Host: "db.test", Port: 81}, {Host: "db.test", Port: 443, TLS: true}, {Host: "db.test", Port: 80},
		{Socket: pebbleSocket},
	})
	if len(w.requests) > 1 && len(w.requests[1]) < 1<<20 {
		t.Errorf("the large request has %d bytes", len(w.requests[1]))
	}
}

func TestDispatchRunsAsRealProcesses(t *testing.T) {
	pool := poolOf(t, programOf(t, map[string]string{
		"dispatch": `#!/bin/sh -e
juju-log "$JUJU_UNIT_NAME in $PWD"
echo data | relation-set --file - >/dev/null
echo warning >/dev/stderr
python3 -S src/raw.py
PYTHONPATH=lib exec ./src/charm.py
`,
		// Without site there are no shims, so this needs a real socket.
		"src/raw.py": `
import socket
pebble = socket.socket(socket.AF_UNIX)
pebble.connect("` + pebbleSocket + `")
pebble.sendall(b"GET / HTTP/1.1\r\n")
pebble.sendall(b"\r\n")
print(pebble.makefile().read()[-5:])`,
		"src/charm.py": `#!/usr/bin/env python3
import random, subprocess, time
print(subprocess.check_output("is-leader"), time.strftime("%Y"), random.random())
raise KeyError("no")`,
	}), Limits{})
	w := &fakeWorld{}
	exit := run(t, pool, newHook(), w)
	if !strings.HasPrefix(exit.Stdout, "hello\nb'true\\n' 2031 0.") || !strings.HasPrefix(exit.Stderr, "warning\n") ||
		exit.Code != 1 || !strings.Contains(exit.Traceback, `src/charm.py", line 4`) {
		t.Errorf("got %+v", exit)
	}
	expect(t, "logs", w.logs, []string{"app/0 in " + charmDir})
	expect(t, "commands", w.commands, []Command{
		{Args: []string{"relation-set", "--file", "-"}, Stdin: []byte("data\n")}, {Args: []string{"is-leader"}},
	})
	expect(t, "the same hook again", run(t, pool, newHook(), &fakeWorld{}), exit)
}

func TestWithoutDispatchAHookRunsItsOwnScript(t *testing.T) {
	pool := poolOf(t, programOf(t, map[string]string{
		"hooks/install": "#!/bin/sh\necho installing; exit 2\n", "hooks/stop": "no program",
	}), Limits{})
	for _, c := range []struct {
		dispatch, shell string
		want            Exit
	}{
		{dispatch: "hooks/install", want: Exit{Code: 2, Stdout: "installing\n"}},
		{dispatch: "hooks/start"},
		{dispatch: "hooks/stop", want: Exit{Code: 126, Stderr: "cannot run hooks/stop: Exec format error\n"}},
		{dispatch: "hooks/install", shell: "is-leader; kill $$", want: Exit{Code: 143, Stdout: "true\n"}},
	} {
		h := newHook()
		h.Dispatch, h.Shell = c.dispatch, c.shell
		expect(t, c.dispatch, run(t, pool, h, &fakeWorld{}), c.want)
	}
}
