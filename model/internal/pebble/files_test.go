package pebble

import (
	"fmt"
	"strings"
	"testing"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

func (c *container) pushError(name, content string) string {
	return c.push(object{"path": name}, content).at(0, "error", "message")
}

func TestTheImageHasEveryFolderThatWasNotRemoved(t *testing.T) {
	c := newContainer(t)
	same(t, "a push", c.pushError("/etc/app/one", ""), "")
	same(t, "commands", c.sh("touch /a/x && mkdir /b/x && cp /a/x /c/ && cd /d && echo >y"), Output{})
	same(t, "the tree", c.tree(), []string{"/a/x", "/b/x", "/c/x", "/d/y", "/etc/app/one"})

	c.remove("/etc/app", true)
	c.remove("/never/seen", true)
	c.sh("mv /a /moved; rm -rf /other")
	for _, name := range []string{"/etc/app/two", "/etc/app/below/two", "/never/seen/x", "/a/x", "/other/x"} {
		same(t, "a push to "+name, c.push(object{"path": name}, "").at(0, "error", "kind"), "not-found")
	}
	same(t, "the missing paths", c.missing, nil)
}

func TestMissingIsToldOfWhatTheImageMightHold(t *testing.T) {
	c := newContainer(t)
	c.sh("mkdir -p /gone/below && rm -r /gone && mkdir /gone && ln -s /real /link")
	same(t, "a pull", c.pull("/etc/x", "/gone/x").at(0, "error", "kind"), "not-found")
	same(t, "a listing", c.get("files?action=list&path=/link/y").HTTP, 404)
	c.remove("/z", false)
	same(t, "a command", c.sh("cat /v; find /w").Code, 1)
	same(t, "the missing paths", c.missing, []string{"/etc/x", "/real/y/", "/z", "/v", "/w/"})
}

func TestManyRemovedPathsStayRemoved(t *testing.T) {
	c := newContainer(t)
	command := []string{"rm", "-f"}
	for i := range 5000 {
		command = append(command, fmt.Sprint("/tmp/", i))
	}
	c.command(command...)
	c.pull("/tmp/0", "/tmp/4999", "/other")
	same(t, "the missing paths", c.missing, []string{"/other"})
}

func TestLinksAndDotsStayWithinTheTree(t *testing.T) {
	c := newContainer(t)
	same(t, "the output", c.sh("mkdir -p /a/b && ln -s ../../../.. /a/b/up && echo one >/a/b/up/x && cat /../a/../x"),
		Output{Stdout: "one\n"})
}

func TestAnyAccountIsAccepted(t *testing.T) {
	c := newContainer(t)
	c.root.Put("/etc/passwd", files.NewFile([]byte("listed:x:5:6::/home/listed:/bin/sh\n")))
	owner := func(item object) string {
		item["path"] = "/x"
		c.push(item, "")
		a := c.get("files?action=list&path=/x")
		return a.at(0, "user") + ":" + a.at(0, "group") + " " + a.at(0, "user-id") + ":" + a.at(0, "group-id")
	}
	same(t, "no owner", owner(object{}), "root:root 0:0")
	same(t, "a listed user", owner(object{"user": "listed"}), "listed: 5:6")
	same(t, "a name with an id", owner(object{"user": "app", "user-id": 584}), "app:app 584:584")
	same(t, "that name alone", owner(object{"user": "app", "group-id": 0}), "app:root 584:0")
	assumed := owner(object{"user": "other", "group": "staff"})
	c.boot()
	same(t, "assumed ids after a restart", owner(object{"user": "other", "group": "staff"}), assumed)

	c.exec(object{"command": []string{"touch", "y"}, "user": "listed"})
	same(t, "the owner of a command's file", c.root.Get("/home/listed/y").UID, 5)
}

func TestAMountPointIsBusy(t *testing.T) {
	c := newContainer(t)
	c.root.Put("/srv/data", files.NewVolume())
	c.sh("touch /srv/data/a /srv/data/b /srv/other")
	same(t, "a move", c.sh("mv /srv/data/a /a && mv /srv/data /b"),
		Output{Stderr: "mv: cannot move '/srv/data' to '/b': Device or resource busy\n", Code: 1})
	same(t, "a removal", c.remove("/srv", true).at(0, "error", "message"),
		"unlinkat /srv/data: device or resource busy")
	same(t, "rm", c.sh("rm -rf /srv").Stderr, "rm: cannot remove '/srv/data': Device or resource busy\n")
	same(t, "the tree", c.tree(), []string{"/a", "/srv/data"})
}

func TestTheDiskFills(t *testing.T) {
	c := newContainer(t)
	c.root.Put("/big", files.NewFile(make([]byte, disk.Capacity-1<<20)))
	half := strings.Repeat("x", 600<<10)
	same(t, "a push and the same again", c.pushError("/a", half)+c.pushError("/a", half), "")
	for route, message := range map[string]string{
		"push": c.pushError("/b", half), "cp": c.sh("cp /a /b").Stderr, "append": c.sh("cat /a >>/b").Stderr,
	} {
		if !strings.Contains(message, "o space left on device") {
			t.Errorf("%s gave %q", route, message)
		}
	}
	same(t, "a copy after making room", c.sh("cp /a /b 2>/dev/null || rm /big && cp /a /b"), Output{})
}

func TestAPullsBoundaryIsNotInTheFile(t *testing.T) {
	c := newContainer(t)
	content := "\r\n--" + boundary(nil) + "\r\n"
	c.pushError("/a", content)
	same(t, "the contents", c.pull("/a").Contents, map[string]string{`form-data; name="files"; filename="/a"`: content})
}
