package cli

import "testing"

func TestAPodspecsPriorityClassIsAssumed(t *testing.T) {
	inFolder(t, "c/metadata.yaml", "name: c\nseries: [kubernetes]\n",
		"c/podspec.yaml", `version: 3
containers: [{name: c, image: "c:1", ports: [{containerPort: 80}]}]
kubernetesResources: {pod: {priorityClassName: high, priority: 7}}
`,
		"s.yaml", steps("juju deploy ./c", "settle", "expect priorityclass/high .value=7"))
	squall(t, "run", "s.yaml").exits(t, exitHeld)
}
