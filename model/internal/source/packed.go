package source

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	sitePackages = regexp.MustCompile(`^lib/python3\.(\d{1,2})/site-packages`)
	// The end of the name of a module that only one version of Python, on one kind of machine, can load.
	binarySuffix = regexp.MustCompile(`\.cpython-3(\d{1,2})[a-z]*-[\w-]+\.so$`)
)

// planUnpacking takes a packed charm's own packages, which are in its venv itself or in a site-packages folder there.
func (c *Code) planUnpacking(venv tree) build {
	packages, w := venv, wish{Bases: c.recipe.pythons}
	for _, name := range sortedKeys(venv) {
		if match := sitePackages.FindStringSubmatch(name); match != nil {
			minor, _ := strconv.Atoi(match[1])
			packages, w.Bases = venv.under(match[0]), []int{minor}
			break
		}
	}
	hash, suffixes := sha256.New(), map[string]int{}
	for _, name := range sortedKeys(packages) {
		_, _ = fmt.Fprintf(hash, "%q %d\n", name, len(packages[name]))
		hash.Write(packages[name])
		if match := binarySuffix.FindStringSubmatch(name); match != nil {
			suffixes[match[0]], _ = strconv.Atoi(match[1])
		}
		// A module for the stable ABI names no version, but may need the base's.
		w.Strict = w.Strict || strings.HasSuffix(name, ".abi3.so") && len(w.Bases) > 0
	}
	if len(suffixes) > 0 {
		w.Bases, w.Strict = builtFor(w.Bases, slices.Collect(maps.Values(suffixes))), true
	}
	return build{
		key:  keyOf([]string{fmt.Sprintf("%x", hash.Sum(nil)), fmt.Sprint(w.Bases, w.Strict)}),
		wish: w,
		what: "Unpacking the environment of " + c.path,
		fillUsing: func(_ *uv, python interpreter, target string) error {
			if _, fits := suffixes[python.Suffix]; len(suffixes) > 0 && !fits {
				return fmt.Errorf("its modules are built for another kind of machine (*%s, and here *%s): "+
					"give the charm's source tree, or --venv", sortedKeys(suffixes)[0], python.Suffix)
			}
			return writeTree(target, packages)
		},
	}
}

// builtFor returns the versions that there are modules for, the newest first. Those of the bases come before others,
// since a package may bring modules for several.
func builtFor(bases, modules []int) []int {
	both := slices.DeleteFunc(slices.Clone(bases), func(minor int) bool { return !slices.Contains(modules, minor) })
	if len(both) > 0 {
		return both
	}
	slices.Sort(modules)
	slices.Reverse(modules)
	return slices.Compact(modules)
}
