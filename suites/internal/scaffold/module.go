package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const (
	runtimeModule = "sigs.k8s.io/controller-runtime"
	apiModule     = "k8s.io/apimachinery"
)

// These are as in Squall's own go.mod.
const (
	leastGo      = "1.26.0"
	leastRuntime = "v0.25.3"
	leastAPI     = "v0.37.2"
)

func readModule(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(path, data, nil)
	if err == nil && file.Module == nil {
		err = fmt.Errorf("%s: it names no module", path)
	}
	return file, err
}

// required returns the version at which a module requires another, or "".
func required(file *modfile.File, path string) string {
	if i := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == path }); i >= 0 {
		return file.Require[i].Mod.Version
	}
	return ""
}

func (p *project) planModule(plan *Plan, o Options) error {
	isInside := filepath.IsLocal(relative(p.moduleDir, plan.Out))
	hasSquall := p.module.Module.Mod.Path == squallModule || required(p.module, squallModule) != ""
	switch {
	case plan.Out == p.moduleDir:
		return errors.New("the test needs a folder of its own, and not the module's")
	case o.SameModule && !isInside:
		return fmt.Errorf("%s is outside the project's module", plan.Out)
	case o.SameModule && holderOf("go.mod", plan.Out) != p.moduleDir:
		return fmt.Errorf("%s is in a module of its own: delete that go.mod first", plan.Out)
	case hasSquall && o.Squall == "" && holderOf("go.mod", plan.Out) == p.moduleDir:
		plan.Facts = append(plan.Facts, [2]string{"Module", "the project's, which has Squall already"})
		return nil
	}
	squall, err := findSquall(o.Squall)
	if err != nil {
		return err
	}
	file, into, says := p.module, plan.edits, "the project's, whose go.mod is raised to Squall's versions"
	plan.ModuleDir = p.moduleDir
	if !o.SameModule {
		plan.ModuleDir, into, says = plan.Out, plan.files, "one of its own, so the project's go.mod stays as it is"
		plan.OutsideWorkspace = holderOf("go.work", plan.Out) != ""
		file, err = p.nestedModule(plan.Out)
	}
	if err != nil {
		return err
	}
	if own := required(p.module, runtimeModule); own != "" && semver.Compare(own, leastRuntime) < 0 {
		says += fmt.Sprintf(". The test builds with controller-runtime %s, where the project has %s", leastRuntime, own)
	}
	plan.Facts = append(plan.Facts, [2]string{"Module", says}, [2]string{"Squall", squall.String()})
	if err := errors.Join(p.raiseKubernetes(file), squall.addTo(file)); err != nil {
		return err
	}
	file.Cleanup()
	into[filepath.Join(plan.ModuleDir, "go.mod")], err = file.Format()
	return err
}

// nestedModule has a path under the project's, wherever its folder is, so that it may import internal packages.
func (p *project) nestedModule(dir string) (*modfile.File, error) {
	own, file, goVersion := p.module.Module.Mod.Path, &modfile.File{}, leastGo
	if p.module.Go != nil && version.Compare("go"+p.module.Go.Version, "go"+leastGo) > 0 {
		goVersion = p.module.Go.Version
	}
	// The path is under the project's own folder too, where that is not the module's.
	path := strings.TrimSuffix(own+"/"+relative(p.moduleDir, p.root), "/.") + "/" + DefaultFolder
	errs := []error{
		file.AddModuleStmt(path), file.AddGoStmt(goVersion),
		file.AddRequire(own, unreleased(own)), file.AddReplace(own, "", asDirectory(dir, p.moduleDir), ""),
	}
	// Go reads only the replacements of the main module.
	for _, r := range p.module.Replace {
		target := r.New.Path
		if r.New.Version == "" && !filepath.IsAbs(target) {
			target = asDirectory(dir, filepath.Join(p.moduleDir, target))
		}
		if !isPin(r) {
			errs = append(errs, file.AddReplace(r.Old.Path, r.Old.Version, target, r.New.Version))
		}
	}
	return file, errors.Join(errs...)
}

var kubernetesModule = regexp.MustCompile(`^(k8s\.io/|sigs\.k8s\.io/controller-runtime$)`)

// isPin is true of a replacement that holds one of Kubernetes' modules at a version that Squall cannot use.
func isPin(r *modfile.Replace) bool {
	return r.New.Path == r.Old.Path && kubernetesModule.MatchString(r.Old.Path)
}

// raiseKubernetes keeps the modules of Kubernetes at one release, since they do not compile across two.
func (p *project) raiseKubernetes(file *modfile.File) (err error) {
	release := semver.MajorMinor(required(p.module, apiModule))
	if release == "" || semver.Compare(release, semver.MajorMinor(leastAPI)) >= 0 {
		return nil
	}
	var paths []string
	for _, r := range p.module.Require {
		if strings.HasPrefix(r.Mod.Path, "k8s.io/") && semver.MajorMinor(r.Mod.Version) == release {
			paths = append(paths, r.Mod.Path)
		}
	}
	for _, r := range p.module.Replace {
		switch place := fmt.Sprintf("%s:%d", relative(p.root, p.module.Syntax.Name), r.Syntax.Start.Line); {
		case !isPin(r):
		case file == p.module:
			p.note(place, "this holds %s below the version that Squall needs: remove it", r.Old.Path)
		case semver.MajorMinor(r.New.Version) == release:
			// k8s.io/kubernetes requires these at a version that does not exist.
			err = errors.Join(err, file.AddReplace(r.Old.Path, "", r.Old.Path, leastAPI))
		}
	}
	for _, path := range paths {
		err = errors.Join(err, file.AddRequire(path, leastAPI))
	}
	return err
}

// unreleased returns the version by which go names a module that is replaced by a folder.
func unreleased(path string) string {
	_, major, _ := module.SplitPathVersion(path)
	return module.ZeroPseudoVersion(cmp.Or(strings.TrimLeft(major, "/."), "v0"))
}

// asDirectory returns the way from one folder to another, as a go.mod spells it.
func asDirectory(from, to string) string {
	path := relative(from, to)
	if modfile.IsDirectoryPath(path) {
		return path
	}
	return "./" + path
}
