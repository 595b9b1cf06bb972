// Package realtest shares real API servers among the tests of one package.
package realtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/squall/squall/sim/envtest"
)

var (
	mutex   sync.Mutex
	servers = map[envtest.Options]*envtest.Server{}
)

// Main runs a package's tests and then stops the servers that they started, also after Ctrl-C.
func Main(m *testing.M) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupts
		exit(1)
	}()
	exit(m.Run())
}

func exit(code int) {
	if err := stopAll(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func stopAll() (err error) {
	mutex.Lock()
	defer mutex.Unlock()
	for _, server := range servers {
		err = errors.Join(err, server.Stop())
	}
	clear(servers)
	return err
}

// T is what a test of either testing or Ginkgo offers.
type T interface {
	Helper()
	Skip(args ...any)
	Fatal(args ...any)
	Failed() bool
	Cleanup(func())
}

// Server returns the package's server of this sort, starting it if need be.
func Server(t T, o envtest.Options) *envtest.Server {
	t.Helper()
	// A test that panics ends the process straight after its clean-ups.
	t.Cleanup(func() {
		if t.Failed() {
			Require(t, stopAll())
		}
	})
	mutex.Lock()
	defer mutex.Unlock()
	if servers[o] == nil {
		server, err := envtest.Start(o)
		Require(t, err)
		servers[o] = server
	}
	return servers[o]
}

// Require skips the test for want of binaries, except in CI, and fails it for any other error.
func Require(t T, err error) {
	t.Helper()
	if errors.Is(err, envtest.ErrNoBinaries) && os.Getenv("CI") != "true" {
		t.Skip("make test gets them by itself;", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Program returns the first of some programs that is beside the Kubernetes binaries or on the PATH. Without one the test is skipped, except in CI.
func Program(t T, names ...string) string {
	t.Helper()
	for _, name := range names {
		for _, candidate := range []string{filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name), name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path
			}
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("CI needs", names[0])
	}
	t.Skip("install", names[0], "to run this")
	return ""
}
