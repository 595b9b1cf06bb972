package source

import (
	"path"
	"regexp"
	"strings"
)

// The lines of the dispatch scripts that charmcraft has written over the years.
var (
	dispatchSetUp = regexp.MustCompile(`^(?:|#.*|fi` +
		`|dispatch_path="\$\(dirname \$\(realpath \$0\)\)"` +
		`|(?:venv_bin_path|python_path)="\$\{\w+\}/(?:venv/bin|venv/bin/python|python)"` +
		`|if \[ ! -e "\$\{python_path\}" \]; then` +
		`|mkdir -p "\$\{venv_bin_path\}"` +
		`|ln -s \$\(which python3\) "\$\{python_path\}"` +
		`|export PYTHONPATH="\$\{dispatch_path\}/lib:\$\{dispatch_path\}/src"` +
		`|export LD_LIBRARY_PATH="\$\{dispatch_path\}/usr/lib:[^"]*")$`)
	dispatchStart = regexp.MustCompile(`^(?:` +
		`JUJU_DISPATCH_PATH="\$\{JUJU_DISPATCH_PATH:-\$0\}" PYTHONPATH=lib:venv (?:exec )?\./([\w./-]+)` +
		`|exec "\$\{python_path\}" "\$\{dispatch_path\}/([\w./-]+)")$`)
)

// entryOf returns the Python file that every hook would run, or "" if the charm has its own way to start.
func entryOf(content tree, entry string) string {
	if content.has(dispatchFile) {
		entry = startedBy(string(content[dispatchFile]))
	}
	first, _, _ := strings.Cut(string(content[entry]), "\n")
	python := path.Ext(entry) == ".py" || strings.HasPrefix(first, "#!") && strings.Contains(first, "python")
	if !content.has(entry) || !python {
		return ""
	}
	return entry
}

// startedBy returns what a dispatch script starts, if charmcraft wrote every line of it.
func startedBy(script string) (entry string) {
	script = strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(script)
	for line := range strings.Lines(script) {
		line = strings.Join(strings.Fields(line), " ")
		if match := dispatchStart.FindStringSubmatch(line); match != nil && entry == "" {
			entry = path.Clean(match[1] + match[2])
		} else if !dispatchSetUp.MatchString(line) {
			return ""
		}
	}
	return entry
}
