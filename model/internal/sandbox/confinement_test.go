package sandbox

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// attempts is a module that tries to reach what the test has set up outside, and lists what it reached.
const attempts = `
import _socket, os, socket, subprocess
folder, port, prefix = %q, %d, %q
reached = []
def attempt(name, action):
    try:
        action()
        reached.append(name)
    except (OSError, subprocess.CalledProcessError):
        pass
def shell(line):
    if subprocess.Popen(["/bin/sh", "-c", line], stderr=subprocess.DEVNULL).wait():
        raise OSError(line)
def read_only():
    attempt("control", lambda: open("/bin/sh", "rb").close())
    attempt("read", lambda: open(folder + "/secret").close())
    attempt("proc", lambda: os.stat("/proc/self"))
    if "host-value" in str(os.environb):
        reached.append("variable")
def everything():
    read_only()
    attempt("write", lambda: open(folder + "/secret", "a").write("changed"))
    attempt("write the interpreter's folder", lambda: os.access(prefix + "/lib", os.W_OK) or open("/absent"))
    for kind in (socket.socket, _socket.socket):
        attempt("tcp", lambda: kind().connect(("127.0.0.1", port)))
        attempt("unix", lambda: kind(socket.AF_UNIX).connect(folder + "/socket"))
    attempt("read by a process", lambda: shell("cat " + folder + "/secret"))
    attempt("write by a process", lambda: shell("echo changed >> " + folder + "/secret"))
    attempt("tcp by a process", lambda: shell("bash -c ': > /dev/tcp/127.0.0.1/" + str(port) + "'"))
    attempt("variable in a process", lambda: shell("env | grep host-value"))
`

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// listenUnvisited returns a server that fails the test if anything has connected to it by the end.
func listenUnvisited(t *testing.T, network, address string) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer closeAll(listener)
		// Connections queue in order, so the first must be this one, which says a word.
		ours, err := net.Dial(network, listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer closeAll(ours)
		_, _ = ours.Write([]byte("!"))
		first, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer closeAll(first)
		_ = first.SetDeadline(time.Now().Add(time.Minute))
		if n, _ := first.Read(make([]byte, 1)); n != 1 {
			t.Errorf("the hook reached the %s server", network)
		}
	})
	return listener.Addr()
}

func TestHookReachesNothingOutside(t *testing.T) {
	t.Setenv("SQUALL_TEST_SECRET", "host-value")
	p := programOf(t, map[string]string{
		"src/early.py": "import attempts\nattempts.everything()\n",
		"src/charm.py": "import attempts, warmed, early\nif __name__ == '__main__':\n" +
			"    attempts.everything()\n    print(*attempts.reached, warmed.early)\n",
	})
	outside, packages := t.TempDir(), t.TempDir()
	p.Python.Packages = []string{packages}
	write(t, filepath.Join(outside, "secret"), "kept")
	listenUnvisited(t, "unix", filepath.Join(outside, "socket"))
	port := listenUnvisited(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port
	write(t, filepath.Join(packages, "attempts.py"), fmt.Sprintf(attempts, outside, port, p.Python.Prefix))
	// This one runs in the zygote, where the time is not the hook's. The probe runs early.py, as does the hook.
	write(t, filepath.Join(packages, "warmed.py"),
		"import attempts, time\nattempts.read_only()\nearly = time.gmtime().tm_year < 2031\n")

	if got := printed(t, poolOf(t, p, Limits{}), newHook(), &fakeWorld{}); got != "control control control True" {
		t.Errorf("reached: %s", got)
	}
	if text, _ := os.ReadFile(filepath.Join(outside, "secret")); string(text) != "kept" {
		t.Errorf("the file outside holds %q", text)
	}
}

func TestSourceAndPackagesAreReadOnly(t *testing.T) {
	const touch = "open(__file__, 'a').write('# changed')\n"
	p := programOf(t, map[string]string{
		"metadata.yaml": "name: app\n",
		"lib/own.py":    touch,
		"src/charm.py": "import os\ntry:\n    import installed\nexcept OSError:\n    pass\n" +
			"if __name__ == '__main__':\n    exec(os.environ['SCRIPT'])\n",
	})
	packages := t.TempDir()
	p.Python.Packages = []string{packages}
	write(t, filepath.Join(packages, "installed.py"), touch)
	pool := poolOf(t, p, Limits{})
	for script, want := range map[string]string{
		"import own":                 charmDir + "/lib/own.py",
		"import installed":           packagesDir + "/0/installed.py",
		"open('metadata.yaml', 'w')": charmDir + "/metadata.yaml",
		"open('src/new', 'w')":       charmDir + "/src/new",
		"os.remove('src/charm.py')":  charmDir + "/src/charm.py",
	} {
		if exit := run(t, pool, scripted(script), &fakeWorld{}); exit.Code != 1 || exit.Refused != want {
			t.Errorf("%s: got %+v, want %s refused", script, exit, want)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(packages, "installed.py")); string(text) != touch {
		t.Errorf("the package holds %q", text)
	}
	// This changes nothing, and charms do it to the programs that they bundle.
	printed(t, pool, scripted("os.chmod('lib/own.py', 0o777)"), &fakeWorld{})
}

func TestHookCannotMountOrSignalOthers(t *testing.T) {
	const script = `
import ctypes
libc = ctypes.CDLL(None)
print(libc.mount(b"tmpfs", b"/tmp", b"tmpfs", 0, None), libc.chroot(b"/tmp"), libc.kill(-1, 0), os.getuid())
print(os.statvfs("/dev/null").f_flag & os.ST_RDONLY)`
	got := printed(t, scriptPool(t, Limits{}), scripted(script), &fakeWorld{})
	if strings.Join(strings.Fields(got), " ") != "-1 -1 -1 0 1" {
		t.Errorf("got %q", got)
	}
}
