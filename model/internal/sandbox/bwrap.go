package sandbox

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Check reports whether this machine can make a sandbox.
func Check() error { return checked() }

var checked = sync.OnceValue(check)

func check() error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: the sandbox needs Linux; use a Linux virtual machine", ErrUnavailable)
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return fmt.Errorf("%w: bwrap is not on PATH; install bubblewrap (apt install bubblewrap)", ErrUnavailable)
	}
	trial := []string{"/bin/sh", "-c", ":"}
	// Without unshare, a kernel that refuses nested namespaces is found out by the first hook.
	if _, err := os.Stat("/usr/bin/unshare"); err == nil {
		trial = append([]string{"/usr/bin/unshare", "--user", "--map-root-user", "--mount"}, trial...)
	}
	cmd := exec.Command("bwrap", slices.Concat(viewOf().arguments(), trial)...)
	cmd.Env = []string{}
	if out, err := cmd.CombinedOutput(); err != nil {
		return noNamespaces(fmt.Sprintf("%v: %s", err, out))
	}
	return nil
}

func noNamespaces(detail string) error {
	return fmt.Errorf("%w: the sandbox needs nested user namespaces (%s). On Ubuntu 24.04 or later, run "+
		"`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Elsewhere, check the sysctls "+
		"user.max_user_namespaces and kernel.unprivileged_userns_clone. Start a Docker container with --privileged",
		ErrUnavailable, strings.TrimSpace(detail))
}

// view is all that the sandbox sees of the host.
type view struct {
	// shared are files and folders that show read-only at their own paths. None is inside another.
	shared []string
	links  map[string]string
}

var systemPaths = []string{
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache",
}

// viewOf returns the system's programs and libraries, and those of more that exist.
func viewOf(more ...string) view {
	v := view{links: map[string]string{}}
	for _, name := range systemPaths {
		if target, err := os.Readlink(name); err == nil {
			v.links[name] = target
		} else {
			v.share(name)
		}
	}
	for _, name := range more {
		v.share(path.Clean(name))
	}
	return v
}

func (v *view) share(name string) {
	holds := func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
	if _, err := os.Stat(name); err == nil && !slices.ContainsFunc(v.paths(), holds) {
		v.shared = append(v.shared, name)
	}
}

func (v view) paths() []string { return slices.Concat(v.shared, slices.Sorted(maps.Keys(v.links))) }

func (v view) arguments() []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "charm",
		"--die-with-parent", "--new-session", "--proc", "/proc", "--chdir", "/",
	}
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"} {
		args = append(args, "--dev-bind", device, device)
	}
	for _, name := range v.paths() {
		if target, ok := v.links[name]; ok {
			args = append(args, "--symlink", target, name)
		} else {
			args = append(args, "--ro-bind", name, name)
		}
	}
	return args
}
