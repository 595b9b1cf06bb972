package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/squall/squall/model/internal/files"
)

// These are also in runner/paths.py.
const (
	sourceDir   = "/squall/charm"
	libDir      = "/squall/lib"
	packagesDir = libDir + "/packages"
	toolsDir    = "/squall/bin"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// commonEnv is the environment that every hook has, and so the one that warm modules are imported under.
func commonEnv(python Python, hashSeed int) map[string]string {
	return map[string]string{
		"PATH":           toolsDir + ":" + libDir + "/venv/bin:" + systemPath,
		"LANG":           "C.UTF-8",
		"HOME":           "/root",
		"PYTHONPATH":     sourceDir + "/lib:" + sourceDir + "/src",
		"PYTHONHASHSEED": fmt.Sprint(hashSeed + 1),
		// Without /proc, this is how an interpreter that was built to be moved finds its libraries.
		"LD_ORIGIN_PATH": path.Dir(python.Executable),
		// With tracing on, a thread would write spans to a database at no fixed time.
		"OTEL_SDK_DISABLED":     "true",
		"CHARM_TRACING_ENABLED": "0",
	}
}

// withDispatch adds the file without which old versions of ops take the event's name from argv[0].
func withDispatch(p Program) *files.Node {
	if p.Entry == "" || p.Source.Children["dispatch"] != nil {
		return p.Source
	}
	source := files.NewFolder()
	maps.Copy(source.Children, p.Source.Children)
	script := "#!/bin/sh\nexec python3 './" + strings.ReplaceAll(p.Entry, "'", `'\''`) + "'\n"
	source.Children["dispatch"] = &files.Node{Mode: 0o755, Data: []byte(script)}
	return source
}

// reserved returns the paths that the runner fills in a hook's root. They hide what Hook.Root has there.
func (p *Pool) reserved(h Hook) []string {
	names := append(p.view.paths(), "/squall", "/dev")
	for name := range p.program.Source.Children {
		names = append(names, path.Join(h.CharmDir, name))
	}
	return append(names, h.Sockets...)
}

// image returns what a container has before its first hook. It reaches Hook.Root only where a hook changes it.
func image(h Hook) *files.Node {
	root := files.NewFolder()
	for _, name := range []string{"/root", "/run", "/usr/local/share/ca-certificates", "/etc/ssl/certs", h.CharmDir} {
		root.Put(name, files.NewFolder())
	}
	for _, name := range []string{"/tmp", "/var/tmp"} {
		root.Put(name, files.NewFolder())
		root.Get(name).Mode |= fs.ModeSticky | 0o777
	}
	for name, text := range map[string]string{
		"hostname": h.Hostname + "\n",
		"hosts":    fmt.Sprintf("127.0.0.1\tlocalhost\n%s\t%s\t%s\n", h.Address, h.FQDN, h.Hostname),
		"passwd":   "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
		"group":    "root:x:0:\nnogroup:x:65534:\n",
	} {
		root.Put("/etc/"+name, files.NewFile([]byte(text)))
	}
	return root
}

// tidier shortens the file names in tracebacks, so that they are the same on every machine and for every unit.
func tidier(python Python, charmDir string) *strings.Replacer {
	const file = `File "`
	pairs := []string{file + sourceDir + "/", file, file + charmDir + "/./", file, file + charmDir + "/", file}
	for i := range python.Packages {
		pairs = append(pairs, fmt.Sprintf("%s%s/%d/", file, packagesDir, i), file+"venv/")
	}
	return strings.NewReplacer(append(pairs, file+python.Prefix+"/lib", file+"/usr/lib")...)
}
