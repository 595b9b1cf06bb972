package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/scaffold"
)

type initializer struct {
	scaffold.Options
	cmd           *cobra.Command
	force, noTidy bool
}

func initCommand() *cobra.Command {
	i := &initializer{}
	i.cmd = &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write the first test for a kubebuilder project",
		Long: `Write a test for the kubebuilder or operator-sdk project in DIR, by default the working folder. It sets the manager
up as the project's main.go does, and takes the CRDs, webhooks, roles and samples from config. What cannot be carried
over is printed, and is a TODO in the test.

The test is a module of its own, so the project's go.mod is not changed. init runs go mod tidy there.`,
		Example: "  squall init\n  go test -C test/squall -v",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			i.Dir = cmp.Or(strings.Join(args, ""), ".")
			return i.run()
		},
	}
	flags := i.cmd.Flags()
	flags.StringVar(&i.Out, "out", "", "the `folder` for the test (default DIR/"+scaffold.DefaultFolder+")")
	flags.BoolVar(&i.SameModule, "same-module", false, "put the test in the project's module, and raise its go.mod to Squall's versions")
	flags.StringVar(&i.Squall, "squall", "", "the `version` or the checkout of Squall to require (default: this program's own)")
	flags.BoolVar(&i.force, "force", false, "overwrite the test and its go.mod")
	flags.BoolVar(&i.noTidy, "no-tidy", false, "do not run go mod tidy, which downloads modules")
	return i.cmd
}

func (i *initializer) run() error {
	plan, err := scaffold.Prepare(i.Options)
	if err != nil {
		return err
	}
	written, err := plan.Write(i.force)
	if err != nil {
		return err
	}
	for _, fact := range plan.Facts {
		i.say("%-9s %s", fact[0]+":", fact[1])
	}
	for _, path := range written {
		i.say("Wrote:    %s", nearby(path))
	}
	for _, note := range plan.Notes {
		complain(i.cmd.ErrOrStderr(), "warning", note.String())
	}
	next := []string{goCommand(plan, plan.Out, "test", "-v")}
	if plan.ModuleDir != "" && (i.noTidy || !i.tidy(plan.ModuleDir)) {
		next = append([]string{goCommand(plan, plan.ModuleDir, "mod tidy", "")}, next...)
		if !i.noTidy {
			err = broken(fmt.Errorf("the test is written, but go mod tidy failed in %s", nearby(plan.ModuleDir)))
		}
	}
	i.say("\nNow run this. The first build takes some minutes:\n  %s", strings.Join(next, "\n  "))
	return err
}

func (i *initializer) say(format string, args ...any) {
	_, _ = fmt.Fprintln(i.cmd.OutOrStdout(), report.Printable(fmt.Sprintf(format, args...)))
}

// tidy reports whether it worked. It has said why not.
func (i *initializer) tidy(dir string) bool {
	i.say("Running go mod tidy in %s", nearby(dir))
	tidy := exec.CommandContext(i.cmd.Context(), "go", "mod", "tidy")
	tidy.Dir, tidy.Stdout, tidy.Stderr = dir, i.cmd.ErrOrStderr(), i.cmd.ErrOrStderr()
	err := tidy.Run()
	if err != nil {
		complain(i.cmd.ErrOrStderr(), "warning", "go mod tidy: "+err.Error())
	}
	return err == nil
}

// goCommand returns a line for a shell.
func goCommand(plan *scaffold.Plan, dir, command, flags string) string {
	word, _ := syntax.Quote(nearby(dir), syntax.LangBash) // A path has no NUL.
	line := strings.TrimSpace(fmt.Sprintf("go %s -C %s %s", command, word, flags))
	if plan.OutsideWorkspace {
		return "GOWORK=off " + line
	}
	return line
}

// nearby returns a path from the working folder, if it is within that.
func nearby(path string) string {
	here, _ := os.Getwd() // Without one, no path is within it.
	if within, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(within) {
		return within
	}
	return path
}
