package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/squall/squall/model/diagnose"
)

var diagnosisSchema = func() func() (*jsonschema.Schema, error) {
	path, _ := filepath.Abs("../../../docs/schemas/diagnosis.schema.json") // Tests change the working folder.
	return sync.OnceValues(func() (*jsonschema.Schema, error) { return jsonschema.NewCompiler().Compile(path) })
}()

// diagnosed runs the command, and holds its JSON to the schema.
func diagnosed(t *testing.T, code int, paths ...string) (found diagnose.Report) {
	t.Helper()
	out := squall(t, append([]string{"diagnose", "--format", "json"}, paths...)...).exits(t, code).stdout
	schema, err := diagnosisSchema()
	if err != nil {
		t.Fatal(err)
	}
	instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(out))
	if err := schema.Validate(instance); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(out), &found); err != nil {
		t.Fatal(err)
	}
	return found
}

const (
	stuckUnit = "Unit  Workload  Agent       Address  Ports  Message\ndb/0  waiting   allocating                  installing agent\n"
	noImage   = `controller-0: 10:00:00 ERROR juju.worker.caasapplicationprovisioner.runner exited "db": getting OCI image resources: x`
	soundUnit = "Unit   Workload  Agent  Address   Ports  Message\ndb/0*  active    idle   10.1.0.4\n"
)

func TestDiagnoseExitsByWhatItFinds(t *testing.T) {
	inFolder(t, "stuck.txt", stuckUnit, "debug.log", noImage, "sound.txt", soundUnit, "empty", "", "prose.md", "It hangs.\n")
	mustContain(t, squall(t, "diagnose", "stuck.txt", "debug.log").exits(t, exitViolated).stdout,
		"db: silent-resource-error\n", "debug.log:1: controller-0:", "stuck.txt:2: db/0", "Fixed in:", "juju attach-resource db")
	mustContain(t, squall(t, "diagnose", "sound.txt").exits(t, exitHeld).stdout,
		"sound.txt: 1 status", "Not given", "juju debug-log", "Nothing is wrong in what was read.")
	mustContain(t, squall(t, "diagnose", "sound.txt", "empty", "prose.md", "absent").exits(t, exitUsage).stderr,
		"empty: it holds no juju status", "prose.md: it holds no", "absent: no such file")
	withEmpty := squall(t, "diagnose", "empty", "stuck.txt", "debug.log").exits(t, exitViolated)
	mustContain(t, withEmpty.stdout+withEmpty.stderr, "db: silent-resource-error\n", "empty: it holds no juju status")
	mustContain(t, squall(t, "diagnose", "sound.txt", "empty").exits(t, exitUsage).stderr, "empty: it holds no", "nothing is wrong in the rest")
	squall(t, "diagnose").exits(t, exitUsage)
	squall(t, "diagnose", "sound.txt", "--format", "xml").exits(t, exitUsage)
}

func TestDiagnoseReadsStandardInput(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0], "diagnose", "-")
	command.Env, command.Stdin = append(os.Environ(), asCommand+"=1"), strings.NewReader(stuckUnit+noImage)
	out, _ := command.Output()
	mustContain(t, string(out), "stdin:3: controller-0:")
	if command.ProcessState.ExitCode() != exitViolated {
		t.Error(command.ProcessState)
	}
}

func TestDiagnoseLearnsNothingFromARunsAnswers(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "juju add-unit webapp"))
	squall(t, "run", "s.yaml", "--defects", "early-scale-lost", "--out", "run").exits(t, exitViolated)
	found := diagnosed(t, exitViolated, "run")
	if len(found.Read) != 4 || found.Findings[0].Defect != "early-scale-lost" {
		t.Errorf("found %+v", found)
	}
	// The trace has the StatefulSet's changes and the violation, but a user has only its status and its log.
	if f := diagnosed(t, exitViolated, "run/trace.jsonl").Findings[0]; f.Defect != "" || len(f.Candidates) == 0 {
		t.Errorf("found %+v", f)
	}
	for _, answer := range []string{"run/scenario.yaml", "run/report.html"} {
		squall(t, "diagnose", answer).exits(t, exitUsage)
	}
}
