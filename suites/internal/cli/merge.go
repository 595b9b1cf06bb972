package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

func mergeCommand() *cobra.Command {
	s := &shared{}
	s.cmd = &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the --out folders of shards into one summary",
		Long: "Joins the --out folders of a campaign's shards, or a folder that holds them, into what one campaign of the\n" +
			"same runs would have reported. If a shard is missing, the result is never a pass.",
		Example: "  squall merge shard-0 shard-1 shard-2 shard-3 --out all",
		RunE:    func(_ *cobra.Command, dirs []string) error { return s.merge(dirs) },
	}
	s.cmd.Flags().StringVar(&s.out, "out", "", "a `folder` to write the summary and the run folders to")
	defineFormat(s.cmd, &s.format)
	s.defineFailOn(s.cmd)
	return s.cmd
}

func (s *shared) merge(dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("merge needs the folders of the shards")
	}
	if err := errors.Join(oneOf("format", s.format, formats...), oneOf("--fail-on", s.failOn, causes...), s.checkMergeFolder(dirs)); err != nil {
		return err
	}
	unlock, err := s.lockOut()
	if err != nil {
		return err
	}
	defer unlock()
	merged, missing, err := report.Merge(dirs...)
	if err != nil {
		return err
	}
	summary := merged.Summary()
	summary.Interrupted = !merged.Ended
	on, err := blame.Choose(merged.Defects, "")
	if err != nil {
		return err
	}
	if err := blame.Assign(s.cmd.Context(), summary, summary.Violations, on); err != nil {
		return broken(err)
	}
	complain(s.cmd.ErrOrStderr(), "warning", summary.Warnings...)
	verdict := s.finish(summary, summary.Save)
	if len(missing) == 0 {
		return verdict
	}
	incomplete := fmt.Errorf("missing shards: %s", strings.ReplaceAll(strings.Trim(fmt.Sprint(missing), "[]"), " ", ", "))
	if errors.Is(verdict, errInconclusive) {
		return incomplete
	}
	complain(s.cmd.ErrOrStderr(), "error", incomplete.Error())
	return verdict
}

func (s *shared) checkMergeFolder(dirs []string) error {
	if s.out == "" {
		return nil
	}
	out, _ := os.Stat(s.out)
	isOut := func(dir string) bool {
		info, err := os.Stat(dir)
		return err == nil && out != nil && os.SameFile(info, out)
	}
	if _, err := report.ReadCampaign(s.out); err == nil || slices.ContainsFunc(dirs, isOut) {
		return errors.New("--out must not be the folder of a shard")
	}
	return report.CheckFolder(s.out)
}
