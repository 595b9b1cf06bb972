package pebble

import (
	"archive/tar"
	"strings"
	"testing"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
)

func TestOutputOfEverySizeArrivesAtOnce(t *testing.T) {
	c := newContainer(t)
	began := c.time
	for _, size := range []int{0, 125, 126, 65535, 65536} {
		c.scripts["app"] = Output{strings.Repeat("x", size), "warning", 3}
		same(t, "the output", c.command("app"), c.scripts["app"])
	}
	same(t, "the time", c.time, began)
	same(t, "a socket that was read", c.get("tasks/1/websocket/stdio").HTTP, 404)
}

func TestTheScriptIsAskedFirstAndForEachCommand(t *testing.T) {
	c := newContainer(t)
	c.scripts["rm /x"], c.scripts["app --version"] = Output{Code: 1}, Output{Stdout: "1.2\n"}
	output := c.sh("touch /x; rm /x || A=b app --version >/v && unknown 'a' && /bin/update-ca-certificates; cat /v")
	same(t, "the output", output, Output{Stdout: "1.2\n"})
	same(t, "the unanswered", c.unanswered, []string{"unknown a"})
	same(t, "the tree", c.tree(), []string{"/v", "/x"})
}

func TestWhatIsNotImplementedIsUnansweredAndHasNoEffect(t *testing.T) {
	for _, line := range []string{
		"ls -l", "cat", "cat -", "rm -i /a/x", "rm --force=false /a/x", "rm -rf /", "ln /a/x /b", "echo -e x",
		"chmod --reference=/a /a", "chmod u+q /a", "cp -r /a /a/b", "test a -nt b", "tar -czf /t /a", "tar -xf -",
		"tar -xf /a/x", "find /a -mtime 1 -delete", "find /a -name", `find /a \( -print`, "find /a -exec rm {}",
		"find /a -type s", "a | b", "a &", "echo $(a)", "echo $UNSET", "echo ${HOME:-x}", "echo ~", "echo ~root",
		"echo {1..9}", "if a; then b; fi", "(a)", "A=b", "export A=b", "a </a/x", "a >/dev/stderr", `echo 'a\nb'`,
		"set -x", "cd", "sh /a/x", "echo 'open", "echo $((1))", "X='sh -c \"$X\"' sh -c 'sh -c \"$X\"'",
	} {
		c := newContainer(t)
		c.root.Put("/a/x", files.NewFile([]byte("one")))
		script := "echo two >>/a/x; chmod 600 /a/x; rm -rf /gone; touch /new/y; cat /absent; unknown; " + line
		same(t, line, c.sh(script), Output{})
		same(t, line+": the unanswered", c.unanswered, []string{"sh -c " + script})
		same(t, line+": the tree", c.tree(), []string{"/a/x"})
		same(t, line+": the file", c.root.Get("/a/x"), files.NewFile([]byte("one")))
		c.pull("/gone")
		same(t, line+": the missing", c.missing, []string{"/gone"})
	}
}

func TestACharmSwapsItsConfigurationFromAnArchive(t *testing.T) {
	c := newContainer(t)
	c.sh("touch /opt/juju/ingress_old.yaml /opt/juju/other.yaml")
	c.pushError("/tmp/all.tgz", archive(tar.Header{Name: "ingress_new.yaml", Mode: 0o644, Size: 2}))
	same(t, "unpacking", c.sh("mkdir -p /tmp/stage && tar -xzf /tmp/all.tgz -C /tmp/stage"), Output{})
	swap := "find /opt/juju -name 'ingress_*.yaml' -delete && mv /tmp/stage/*.yaml /opt/juju/"
	same(t, "swapping", c.sh(swap), Output{})
	same(t, "cleaning", c.command("rm", "-rf", "/tmp/stage", "/tmp/all.tgz"), Output{})
	same(t, "the tree", c.tree(), []string{"/opt/juju/ingress_new.yaml", "/opt/juju/other.yaml", "/tmp"})
	same(t, "what the workload was told", append(c.unanswered, c.missing...), nil)
}

func TestAnArchiveCannotOverfillTheDiskOrLeaveItsFolder(t *testing.T) {
	c := newContainer(t)
	c.pushError("/big.tgz", archive(tar.Header{Name: "big", Size: disk.Capacity + 1}))
	c.pushError("/up.tgz", archive(tar.Header{Name: "first"}, tar.Header{Name: "../up"}))
	output := c.sh("tar -xzf /big.tgz -C /")
	if output.Code != 2 || !strings.Contains(output.Stderr, "No space left on device") {
		t.Errorf("got %v", output)
	}
	c.command("tar", "-xzf", "/up.tgz", "-C", "/out")
	same(t, "the unanswered", c.unanswered, []string{"tar -xzf /up.tgz -C /out"})
	same(t, "the tree", c.tree(), []string{"/big.tgz", "/up.tgz"})
}

func TestACommandRunsInItsServicesContext(t *testing.T) {
	c := newContainer(t)
	c.plan("services: {web: {override: replace, command: web, working-dir: /srv, environment: {A: a, B: b}}}")
	body := object{
		"command": []string{"sh", "-c", "echo $A$B >x"}, "service-context": "web", "environment": object{"B": "c"},
	}
	c.exec(body)
	same(t, "the file", string(c.root.Get("/srv/x").Data), "ac\n")
	c.remove("/srv", true)
	same(t, "the error", c.exec(body).at("message"), `cannot call exec: working directory "/srv" does not exist`)
}
