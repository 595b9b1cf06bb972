package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

const squallModule = "github.com/squall/squall"

// squall is where the test gets Squall from. One of the fields is set.
type squall struct{ checkout, version string }

func findSquall(given string) (squall, error) {
	if given == "" {
		return ownSource()
	}
	dir, err := filepath.Abs(given)
	switch {
	case err == nil && isCheckout(dir):
		return squall{checkout: dir}, nil
	case semver.IsValid(given) && semver.Canonical(given) == given:
		return squall{version: given}, nil
	}
	return squall{}, fmt.Errorf("--squall %s is neither a checkout of Squall nor a version such as v1.2.3", given)
}

// ownSource returns what this program was built from.
func ownSource() (squall, error) {
	var main debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		main = info.Main
	}
	_, file, _, _ := runtime.Caller(0)
	program, _ := os.Executable() // Without it, only the path of the source can lead to a checkout.
	return sourceOf(main, file, program)
}

// sourceOf looks for a checkout around some files, unless the main module was downloaded, and so has a sum.
func sourceOf(main debug.Module, files ...string) (squall, error) {
	for _, file := range files {
		dir := holderOf("go.mod", filepath.Dir(file))
		if main.Sum == "" && filepath.IsAbs(file) && dir != "" && isCheckout(dir) {
			return squall{checkout: dir}, nil
		}
	}
	if semver.IsValid(main.Version) && semver.Build(main.Version) == "" {
		return squall{version: main.Version}, nil
	}
	return squall{}, errors.New("this squall has no version, and the checkout that it was built from is not to be found: " +
		"name either with --squall")
}

func isCheckout(dir string) bool {
	file, err := readModule(dir)
	return err == nil && file.Module.Mod.Path == squallModule
}

func (s squall) addTo(file *modfile.File) error {
	if s.checkout == "" {
		return errors.Join(file.AddRequire(squallModule, s.version), file.DropReplace(squallModule, ""))
	}
	return errors.Join(file.AddRequire(squallModule, unreleased(squallModule)), file.AddReplace(squallModule, "", s.checkout, ""))
}

func (s squall) String() string {
	if s.checkout == "" {
		return s.version
	}
	return "the checkout " + s.checkout + ". For other machines, give --squall a version"
}
