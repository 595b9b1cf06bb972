package fuzz

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"github.com/squall/squall/model/diagnose"
)

// FuzzDiagnose wants a file to be refused by its name, or to give findings with evidence that are safe to print.
func FuzzDiagnose(f *testing.F) {
	seed(f,
		"App  Status   Scale  Charm  Channel  Rev  Address  Message\ndb   waiting  0/1    db     stable   1             installing agent\n\n"+
			"Unit  Workload  Agent       Address  Message\ndb/1  waiting   allocating           installing agent\n",
		`controller-0: 10:00:00 ERROR juju.worker.caasapplicationprovisioner.runner exited "db": getting OCI image resources: x`,
		`{"entity":"controller-0","level":"ERROR","module":"juju.upgrade","message":"cannot find k8s artefact for app \"d\u001bb\""}`,
		`{"seq":1,"role":"user","type":"application","text":"application db alive: active, scale 1, revision 1, constraints mem=1M"}`+"\n"+
			`{"seq":2,"role":"user","type":"unit","text":"unit db/0* dying: waiting, agent allocating"}`+"\n"+
			`{"seq":3,"role":"user","type":"storage","text":"storage a/0 alive: attached, claim db-a-01234567-db-0"}`,
		"Model \"admin/m\" is empty.\n$ juju remove-application db\n$ kubectl -n m get all\nNAME READY STATUS RESTARTS AGE\ndb-0 0/1 Init:Error 1 1m\n"+
			"db ClusterIP 10.0.0.1 <none> 65535/TCP,80/TCP 1d\na-01234567-db-0 Terminating pvc-1 1Gi\n1m Warning Failed pod/db-0 no\n",
		"apiVersion: v1\nkind: List\nitems:\n- kind: StatefulSet\n  metadata: {name: db, annotations: {app.juju.is/uuid: 01234567}}\n  spec:\n"+
			"    volumeClaimTemplates: [{metadata: {name: db-a-89abcdef}}]\n    template:\n      spec:\n        volumes: [{name: a, hostPath: {path: /}}]\n"+
			"        containers: [{name: charm, env: [{name: JUJU_CONTAINER_NAMES}], volumeMounts: [{name: db-a-01234567}]}]\n"+
			"- {kind: Secret, metadata: {name: s}, data: {a: YWJjZGVmZ2g=}}\n",
	)
	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := diagnose.Files([]string{"-"}, bytes.NewReader(data))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "stdin:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for _, finding := range found.Findings {
			if len(finding.Evidence) == 0 || (finding.Defect != "") != (len(finding.WayOut) > 0) {
				t.Errorf("incomplete: %+v", finding)
			}
		}
		var text strings.Builder
		_ = found.WriteText(&text)
		if strings.ContainsFunc(text.String(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("a control character is in %q", text.String())
		}
	})
}
