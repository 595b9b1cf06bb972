package source

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// wish is which Pythons a charm can run with.
type wish struct {
	// Bases are the minor versions that the charm is made for, the newest first.
	Bases []int
	// Strict is true if no other version will do.
	Strict bool

	// stated is the text of allowed.
	stated  string
	allowed versionRange
}

// order returns the minor versions to look for, the best first.
func (w wish) order() []int {
	var others []int
	for minor := newestPython; minor >= oldestPython && !w.Strict; minor-- {
		if !slices.Contains(w.Bases, minor) {
			others = append(others, minor)
		}
	}
	// Of two that are as near, the newer is the likelier to run the code.
	slices.SortStableFunc(others, func(a, b int) int { return w.distance(a) - w.distance(b) })
	return slices.DeleteFunc(slices.Concat(w.Bases, others), func(minor int) bool {
		return minor < oldestPython || !w.allowed.allowsMinor(minor)
	})
}

func (w wish) distance(minor int) int {
	nearest := newestPython
	for _, base := range w.Bases {
		nearest = min(nearest, max(base-minor, minor-base))
	}
	return nearest
}

// rivals returns the programs that would have been chosen before this one, had they worked.
func (w wish) rivals(chosen interpreter) (programs []string) {
	for _, minor := range w.order() {
		if minor == chosen.Version.minor() || !slices.Contains(w.Bases, minor) {
			break
		}
		programs = append(programs, candidates(minor)...)
	}
	return programs
}

// choose finds the best interpreter. It downloads none. tool may be nil.
func (w wish) choose(ctx context.Context, tool *uv) (interpreter, error) {
	order := w.order()
	var found interpreter
	fits := func(minors ...int) func(string) bool {
		return func(program string) bool {
			var err error
			if !filepath.IsAbs(program) {
				return false
			}
			found, err = describe(ctx, program)
			return err == nil && slices.Contains(minors, found.Version.minor()) && w.allowed.allows(found.Version)
		}
	}
	usual, _ := exec.LookPath("python3")
	if len(w.Bases) == 0 && fits(order...)(usual) {
		return found, nil
	}
	for _, minor := range order {
		if slices.ContainsFunc(candidates(minor), fits(minor)) ||
			slices.Contains(w.Bases, minor) && fits(minor)(tool.findPython(ctx, fmt.Sprintf("3.%d", minor))) {
			return found, nil
		}
	}
	if len(order) > 0 {
		request := fmt.Sprintf(">=3.%d,<3.%d", slices.Min(order), slices.Max(order)+1)
		if fits(order...)(usual) || fits(order...)(tool.findPython(ctx, request)) {
			return found, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return interpreter{}, err
	}
	return interpreter{}, w.missing(order)
}

func (w wish) missing(order []int) error {
	if len(order) == 0 {
		needed := w.stated
		if w.Strict {
			needed = w.names()
		}
		return fmt.Errorf("it needs Python %s, and Squall runs charms with 3.%d to 3.%d",
			needed, oldestPython, newestPython)
	}
	best, needed := order[0], w.names()
	if !slices.Contains(w.Bases, best) {
		best, needed = slices.Min(order), w.stated
	}
	if needed == "" {
		needed = fmt.Sprintf("3.%d or later", oldestPython)
	}
	return missingTool(fmt.Sprintf("it needs Python %s, which was not found: run `uv python install 3.%d`",
		needed, best))
}

func (w wish) names() string {
	var names []string
	for _, minor := range w.Bases {
		names = append(names, fmt.Sprintf("3.%d", minor))
	}
	return strings.Join(names, " or ")
}

// warnings says so if an interpreter is not the one that the charm would have.
func (w wish) warnings(charm string, chosen interpreter) []string {
	if len(w.Bases) == 0 || slices.Contains(w.Bases, chosen.Version.minor()) {
		return nil
	}
	return []string{fmt.Sprintf("%s runs with Python %s, but its base has %s", charm, chosen.Version, w.names())}
}
