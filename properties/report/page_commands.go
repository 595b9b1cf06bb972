package report

import (
	"path"
	"strings"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
)

// pageCommand is a command with a path in it. A folder may be moved, so the page holds only a relative path, and its
// script makes that absolute.
type pageCommand struct {
	Before, After string
	// Path is relative to the page, and Word is how a shell in the page's folder reads it. Both may be empty.
	Path, Word string
}

func onScenario(verb, folder string) pageCommand {
	file := path.Join(folder, ScenarioFile)
	return pageCommand{Before: "squall " + verb + " ", Path: file, Word: CommandLine(file)}
}

// replayIn is given no test for the subjects of the command.
func replayIn(folder string, test *campaign.Test) pageCommand {
	if test == nil {
		return onScenario("run", folder)
	}
	const variable = "SQUALL_REPLAY="
	before, after, _ := strings.Cut(test.With(variable), variable)
	// A test runs in the folder of its package.
	word := `"$PWD"`
	if folder != "." {
		word += "/" + CommandLine(folder)
	}
	return pageCommand{Before: before + variable, Path: folder, Word: word, After: after}
}

// commands returns those that replay the run and serve its cluster. A controller's cannot be served.
func (r *Recording) commands(test *campaign.Test) (replay, serve *pageCommand) {
	if script, ok := r.Case.Subject.(play.Scripted); ok && script.Rerun() != "" {
		return &pageCommand{Before: script.Rerun()}, nil
	}
	if test == nil {
		serve = new(onScenario("serve", "."))
	}
	return new(replayIn(".", test)), serve
}
