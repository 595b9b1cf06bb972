package sandbox

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model/internal/files"
)

func listing(root *files.Node) []string {
	var lines []string
	for name, node := range root.All() {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %d %s", name, node.Mode, node.UID, node.Data)))
	}
	return lines
}

func TestFilesRoundTrip(t *testing.T) {
	h := scripted(`
import shutil
os.chdir("/data")
print(open("link").read(), os.stat("kept").st_mtime, os.stat("dated").st_mtime, oct(os.stat("dated").st_mode))
open("changed", "a").write("!")
os.chown("changed", 9, 9)
os.chmod("dated", 0)
shutil.rmtree("gone")
os.remove("swapped"); os.mkdir("swapped", 0o700)
os.symlink("/etc/passwd", "new-link")
os.mkdir("closed"); open("closed/file", "w").write("in"); os.chmod("closed", 0)
os.mkfifo("pipe")
open("/tmp/new", "w").write("new")
shutil.rmtree("/volume")`)
	kept, volume := files.NewFile([]byte("kept")), files.NewVolume()
	h.Root.Put("/data/kept", kept)
	h.Root.Put("/data/changed", &files.Node{Mode: 0o600, UID: 7, Data: []byte("changed")})
	h.Root.Put("/data/dated", &files.Node{Mode: 0o751, Modified: time.Unix(1000, 0)})
	h.Root.Put("/data/link", &files.Node{Mode: fs.ModeSymlink | 0o777, Data: []byte("kept")})
	h.Root.Put("/data/gone/deep/file", files.NewFile(nil))
	h.Root.Put("/data/swapped", files.NewFile(nil))
	h.Root.Put("/usr/bin/hidden", files.NewFile(nil))
	h.Root.Put("/volume", volume)
	h.Root.Put("/volume/file", files.NewFile(nil))

	pool := scriptPool(t, Limits{})
	if got := printed(t, pool, h, &fakeWorld{}); got != "kept 1577836800.0 1000.0 0o100751" {
		t.Errorf("the hook saw %s", got)
	}
	want := []string{
		"/data drwxr-xr-x 0", "/data/changed -rw------- 7 changed!", "/data/closed d--------- 0",
		"/data/closed/file -rw-r--r-- 0 in", "/data/dated ---------- 0", "/data/kept -rw-r--r-- 0 kept",
		"/data/link Lrwxrwxrwx 0 kept", "/data/new-link Lrwxrwxrwx 0 /etc/passwd", "/data/swapped drwx------ 0",
		"/tmp dtrwxrwxrwx 0", "/tmp/new -rw-r--r-- 0 new",
		"/usr drwxr-xr-x 0", "/usr/bin drwxr-xr-x 0", "/usr/bin/hidden -rw-r--r-- 0", "/volume drwxr-xr-x 0",
	}
	expect(t, "files", listing(h.Root), want)
	if h.Root.Get("/data/kept") != kept || h.Root.Get("/volume") != volume {
		t.Error("a node that the hook did not change was replaced")
	}
	if got := h.Root.Get("/tmp/new").Modified; !got.Equal(start) {
		t.Errorf("a new file is dated %s", got)
	}

	h.Env["SCRIPT"] = "print(open('/data/closed/file').read())"
	if got := printed(t, pool, h, &fakeWorld{}); got != "in" {
		t.Errorf("the next hook saw %q", got)
	}
	expect(t, "files after a hook that wrote nothing", listing(h.Root), want)
}

func TestFilesAreKeptWhenTheWorldPanics(t *testing.T) {
	pool := scriptPool(t, Limits{})
	h := scripted(`
open("before", "w").write("written")
try:
    subprocess.run("is-leader")
finally:
    open("after", "w").close()`)
	defer func() {
		if got := recover(); got != "killed" {
			t.Errorf("recovered %v", got)
		}
		expect(t, "files", listing(h.Root.Get(charmDir)), []string{"/before -rw-r--r-- 0 written"})
	}()
	run(t, pool, h, &fakeWorld{onRun: func() { panic("killed") }})
}

func TestVolumesAreInStepAroundAnExchange(t *testing.T) {
	h := scripted(`
import socket
open("/srv/data/from-hook", "w").write("hook")
pebble = socket.socket(socket.AF_UNIX)
pebble.connect("` + pebbleSocket + `")
pebble.sendall(b"GET / HTTP/1.1\r\n\r\n")
pebble.recv(1)
print(*sorted(os.listdir("/srv/data")), open("/srv/data/sub/from-pebble").read(), open("/srv/data/from-hook").read())`)
	volume := files.NewVolume()
	volume.Put("/old", files.NewFile(nil))
	h.Root.Put("/srv/data", volume)
	var seen []string
	w := &fakeWorld{onExchange: func() {
		seen = listing(volume)
		delete(volume.Children, "old")
		volume.Get("/from-hook").Data = []byte("replaced")
		volume.Put("/sub/from-pebble", &files.Node{Mode: 0o644, UID: 5, Data: []byte("pebble")})
	}}
	if got := printed(t, scriptPool(t, Limits{}), h, w); got != "from-hook sub pebble replaced" {
		t.Errorf("the hook saw %q", got)
	}
	expect(t, "what Pebble saw", seen, []string{"/from-hook -rw-r--r-- 0 hook", "/old -rw-r--r-- 0"})
	want := []string{"/from-hook -rw-r--r-- 0 replaced", "/sub drwxr-xr-x 0", "/sub/from-pebble -rw-r--r-- 5 pebble"}
	expect(t, "files", listing(volume), want)
}
