package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var errNoUV = missingTool("uv is needed to build the charm's Python environment: " +
	"install it, as with `pipx install uv`, or give --venv")

// The user's variables that can change which packages uv installs.
var resultVariables = strings.Fields(`UV_BUILD_CONSTRAINT UV_CONSTRAINT UV_DEFAULT_INDEX UV_EXCLUDE UV_EXCLUDE_NEWER
	UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_FORK_STRATEGY UV_INDEX UV_INDEX_STRATEGY UV_INDEX_URL UV_NO_BINARY
	UV_NO_BINARY_PACKAGE UV_NO_CONFIG UV_NO_INDEX UV_OVERRIDE UV_PRERELEASE UV_RESOLUTION`)

// The variables that would point uv, or a Python that it starts, at the user's own project.
var projectVariables = strings.Fields(`CONDA_PREFIX PYTHONHOME PYTHONPATH UV_DEV UV_FROZEN UV_LOCKED UV_NO_PROJECT
	UV_PROJECT UV_PROJECT_ENVIRONMENT UV_PYTHON UV_WORKING_DIR UV_WORKING_DIRECTORY VIRTUAL_ENV`)

// uv runs uv in an empty folder, where no file of the charm's has a say.
type uv struct {
	program, dir string
	progress     io.Writer
}

// findUV returns nil if uv is not installed.
func findUV(dir string, progress io.Writer) *uv {
	program, err := exec.LookPath("uv")
	if err != nil {
		return nil
	}
	return &uv{program: program, dir: dir, progress: progress}
}

// run returns uv's standard output. What it has to say goes to progress, and into the error.
func (u *uv) run(ctx context.Context, args ...string) (string, error) {
	// With this file, uv looks for none in the folders above. The user's and the system's still apply.
	if err := writeTree(u.dir, tree{"uv.toml": nil}); err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, u.program, args...)
	command.Dir, command.WaitDelay = u.dir, time.Second
	command.Env = slices.DeleteFunc(command.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(projectVariables, name)
	})
	command.Env = append(command.Env, "UV_PYTHON_DOWNLOADS=never", "NO_COLOR=1")
	if os.Getenv("UV_SYSTEM_CERTS") == "" && os.Getenv("UV_NATIVE_TLS") == "" {
		command.Env = append(command.Env, "UV_SYSTEM_CERTS=1")
	}
	var said bytes.Buffer
	command.Stderr = io.MultiWriter(&said, u.progress)
	output, err := command.Output()
	if err == nil || ctx.Err() != nil {
		return string(output), ctx.Err()
	}
	return "", fmt.Errorf("uv failed (%w); --venv takes an environment that you have made yourself:\n%s",
		err, strings.TrimSpace(said.String()))
}

// findPython returns "" if uv finds none, or trips over a broken one.
func (u *uv) findPython(ctx context.Context, request string) string {
	if u == nil {
		return ""
	}
	quiet := uv{program: u.program, dir: u.dir, progress: io.Discard}
	found, _ := quiet.run(ctx, "python", "find", "--system", "--no-project", request)
	return strings.TrimSpace(found)
}

// install takes a wheel wherever the chosen version has one, and else builds the package, as `uv sync` does.
func (u *uv) install(ctx context.Context, python interpreter, n *needs, target string) error {
	lists := tree{
		requirementsFile:  []byte(strings.Join(n.Requirements, "\n")),
		"constraints.txt": []byte(strings.Join(n.Constraints, "\n")),
	}
	// Links into uv's cache would lead nowhere in the sandbox.
	args := []string{"pip", "install", "--python", python.Executable, "--target", target, "--link-mode=copy"}
	args = append(args, "-r", requirementsFile)
	if len(n.Constraints) > 0 {
		args = append(args, "-c", "constraints.txt")
	}
	if n.Locked {
		args = append(args, "--no-deps")
	}
	// uv itself reads this variable only in a project.
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("UV_NO_BUILD"))) {
		args = append(args, "--no-build")
	}
	if err := writeTree(u.dir, lists); err != nil {
		return err
	}
	_, err := u.run(ctx, args...)
	return err
}

// uvSettings returns those of the user's settings that can change which packages uv installs.
func uvSettings() (settings []string) {
	for _, name := range resultVariables {
		if value := os.Getenv(name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	home, _ := os.UserHomeDir()
	paths := []string{os.Getenv("UV_CONFIG_FILE")}
	dirs := []string{folderFrom("XDG_CONFIG_HOME", home, ".config"), "/etc/xdg", "/etc", os.Getenv("APPDATA")}
	for _, dir := range append(dirs, filepath.SplitList(os.Getenv("XDG_CONFIG_DIRS"))...) {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, "uv", "uv.toml"))
		}
	}
	for _, name := range []string{"UV_BUILD_CONSTRAINT", "UV_CONSTRAINT", "UV_EXCLUDE", "UV_OVERRIDE"} {
		paths = append(paths, strings.Fields(os.Getenv(name))...)
	}
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			settings = append(settings, string(content))
		}
	}
	return settings
}
