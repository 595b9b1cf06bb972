//go:build unix

package suites_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites/internal/realtest"
)

func TestNothingOutlivesAKilledProcess_Long(t *testing.T) {
	const role = "SQUALL_TEST_VICTIM"
	if os.Getenv(role) != "" {
		server, err := envtest.Start(envtest.Options{})
		realtest.Require(t, err)
		fmt.Println(server.Config().Host)
		realtest.Require(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
		select {}
	}
	realtest.Server(t, envtest.Options{})
	temporary := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), role+"=1", "TMPDIR="+temporary)
	// The output ends only when the janitor has, since it shares the stream.
	output, err := victim.CombinedOutput()
	address, parseErr := url.Parse(strings.TrimSpace(string(output)))
	if err == nil || parseErr != nil {
		t.Fatalf("the process was not killed with its servers running: %v: %s", err, output)
	}
	if left := must[[]os.DirEntry](t)(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	// A server that is still dying may accept a connection, but it does not answer.
	if connection, err := net.Dial("tcp", address.Host); err == nil {
		_, _ = fmt.Fprint(connection, "GET / HTTP/1.0\r\n\r\n")
		if n, _ := connection.Read(make([]byte, 1)); n > 0 {
			t.Error("the API server runs on")
		}
		_ = connection.Close()
	}
}
