package cli

import (
	"strings"
	"testing"
)

func TestBadInputNamesItsPlaceAndCause(t *testing.T) {
	inFolder(t,
		"broken.yaml", "bundle: kubernetes\napplications:\n  a: {charm: webapp}\n  b: c: d\n",
		"steps.yaml", steps("juju deploy webapp", "setle", "juju deploi webapp", "fault rebot", "juju deploy webapp --forse", "wait soon", "juju deploy ./nowhere", "juju deploy gone.yaml"),
		"names.yaml", steps("settle")+"defects: [unsorted-file]\nexpect-violation: no-chrun\n",
		"future.yaml", "version: 2\nsteps: []\n",
		"other.yaml", "colour: blue\n", "empty.yaml", "")
	for command, messages := range map[string][]string{
		"check missing.yaml": {"missing.yaml: no such file"},
		"run missing.yaml":   {"missing.yaml: no such file"},
		"check broken.yaml":  {"broken.yaml:4: not valid YAML"},
		"run broken.yaml":    {"broken.yaml:4: not valid YAML"},
		"run steps.yaml": {
			`steps.yaml:5: unknown step "setle"; did you mean "settle"?`, `steps.yaml:6: unknown juju command "deploi"`,
			`steps.yaml:7: unknown fault "rebot"`, `steps.yaml:8: juju deploy: unknown flag "--forse"`,
			`steps.yaml:9: "soon" is not a duration`, `steps.yaml:10: no charm "./nowhere"`, "steps.yaml:11: gone.yaml: no such file",
		},
		"run names.yaml":             {`names.yaml:5: unknown defect "unsorted-file"`, `names.yaml:6: unknown invariant "no-chrun"`},
		"run future.yaml":            {"future.yaml:1: this Squall reads scenarios of version 1, not 2"},
		"check other.yaml":           {"other.yaml:1: not a bundle"},
		"check empty.yaml":           {"empty.yaml: it is empty"},
		"check steps.yaml":           {`steps.yaml:5: unknown step "setle"`},
		"check --charms nowhere":     {"nowhere: no such folder"},
		"check --overlay other.yaml": {"--overlay needs a bundle"},
		"check --faults rebot":       {`did you mean "reboot"?`},
		"check --commands explode":   {`unknown juju command "explode"`},
		"check --run 5":              {`did you mean "--runs"?`},
		"check --runs 0":             {"at least 1"},
		"check --format xml":         {`unknown format "xml"`},
		"list things":                {`unknown list "things"`},
		"run":                        {"needs a scenario"},
		"chek":                       {`unknown command "chek"`},
	} {
		t.Run(command, func(t *testing.T) {
			r := squall(t, strings.Fields(command)...).exits(t, exitUsage)
			if mustContain(t, r.stderr, messages...); r.stdout != "" {
				t.Errorf("standard output is for results, but has %q", r.stdout)
			}
		})
	}
}

func TestList(t *testing.T) {
	for what, name := range map[string]string{"faults": "etcd-timeout", "invariants": "no-churn", "defects": "unsorted-files"} {
		mustContain(t, squall(t, "list", what).exits(t, exitHeld).stdout, name+"  ")
	}
}

func TestARealBackendWithoutBinariesSaysHowToGetThem(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	for _, backend := range []string{"envtest", "control-plane"} {
		mustContain(t, squall(t, "check", "--backend", backend).exits(t, exitBroken).stderr, "no etcd in KUBEBUILDER_ASSETS", "micromamba create", "setup-envtest")
	}
}
