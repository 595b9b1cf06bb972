package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/squall/squall/model/diagnose"
)

func diagnoseCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "diagnose FILE...",
		Short: "Say what is wrong with a Juju model, from its status, logs and kubectl output",
		Long: "Diagnose reads juju status, juju debug-log and kubectl get, in any mix: files, folders, a pasted report, or - for\n" +
			"standard input. It names a known defect with its evidence, its fix and a way out, or else says what is stuck.\n" +
			"It never touches a cluster. It exits with 0 if nothing is wrong, and 1 if something is.",
		Example: "  juju status --format yaml > status.yaml\n" +
			"  juju debug-log --replay --no-tail > debug.log\n" +
			"  kubectl -n MODEL get all,pvc,events -o yaml > cluster.yaml\n" +
			"  squall diagnose status.yaml debug.log cluster.yaml",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("diagnose needs the output of juju status, juju debug-log or kubectl get: a file, or - for standard input")
			}
			return oneOf("format", format, "text", "json")
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := diagnose.Files(args, cmd.InOrStdin())
			if err != nil {
				return err
			}
			complain(cmd.ErrOrStderr(), "warning", found.Warnings...)
			if format == "json" {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				err = encoder.Encode(found)
			} else {
				err = found.WriteText(cmd.OutOrStdout())
			}
			if err == nil && len(found.Findings) > 0 {
				return errViolated
			}
			return broken(err)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text or json")
	return cmd
}
