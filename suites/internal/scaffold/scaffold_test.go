package scaffold

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

const (
	crdFile     = "config/crd/bases/example.com_databases.yaml"
	sampleFile  = "config/samples/v1_database.yaml"
	emptySample = "apiVersion: example.com/v1\nkind: Database\nmetadata: {name: empty}\nspec:\n  # TODO(user): Add fields here\n"
	strictCRD   = `kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Database}
  versions:
  - {name: v1, schema: {openAPIV3Schema: {properties: {spec: {required: [version]}}}}}
`
	idleMain = `package main

import ctrl "sigs.k8s.io/controller-runtime"

func main() {
	mgr, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	mgr.Start(ctrl.SetupSignalHandler())
}
`
)

func TestWhatCannotBeTestedNamesItsCause(t *testing.T) {
	for cause, files := range map[string][]string{
		"is not a kubebuilder project":                          {"PROJECT", "", "config", ""},
		"is in no Go module":                                    {"go.mod", ""},
		"go.mod:1: unknown directive":                           {"go.mod", "modul x\n"},
		"no Go file that calls":                                 {"cmd", ""},
		"main.go:9:":                                            {"cmd/main.go", idleMain + "}"},
		"cmd/main.go:6: nothing is added":                       {"cmd/main.go", idleMain},
		"config/samples has no sample":                          {"config/samples", ""},
		"has no CRD":                                            {"config/crd", ""},
		sampleFile + ": the file holds no object":               {sampleFile, "# soon\n"},
		sampleFile + ":1: not valid YAML":                       {sampleFile, "a: b: c\n"},
		"no usable sample":                                      {sampleFile, strings.Replace(emptySample, "/v1", "/v9", 1)},
		`:1: unknown kind "database"; did you mean "Database"?`: {sampleFile, strings.Replace(emptySample, "Database", "database", 1)},
		`:1: no CRD of the project serves the kind "Database" of the apiVersion "example.com/v9"`: {sampleFile, strings.Replace(emptySample, "/v1", "/v9", 1)},
		":1: its spec is empty, and its CRD requires version":                                     {sampleFile, emptySample, crdFile, strictCRD},
	} {
		if _, err := Prepare(Options{Dir: example(t, files...)}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestWhatIsLeftOutIsSaidInTheTest(t *testing.T) {
	test := initialize(t, Options{Dir: example(t,
		crdFile, strictCRD, "config/samples/empty.yaml", emptySample, "config/rbac", "",
		"config/crd/bases/other.yaml", strings.ReplaceAll(strictCRD, "Database", "Backup"),
		"config/crd/kustomization.yaml", "patches:\n- path: convert.yaml\n- path: columns.yaml\n",
		"config/crd/convert.yaml", "kind: CustomResourceDefinition\nspec: {conversion: {strategy: Webhook}}\n",
		"config/crd/columns.yaml", "- {op: remove, path: /spec/versions/0}\n",
		"internal/webhook/old.go", "package webhook\n\nvar _ = ctrl.NewWebhookManagedBy(mgr).For(nil)\n",
	)})
	mustContain(t, test,
		"// TODO: config/samples/empty.yaml:1: this sample is left out", `properties.Files("../../`+sampleFile+`")`,
		"// TODO: config/crd/bases/other.yaml:1: no Backup is ever created", "// TODO: config/rbac: it holds no role",
		`"../../config/crd/convert.yaml"`, "// TODO: config/crd/kustomization.yaml:3: this patch is not applied",
		"// TODO: internal/webhook/old.go:3: this does not compile")
}

func TestNothingIsOverwrittenUnasked(t *testing.T) {
	root := example(t, "test/squall/"+testName, "package squall_test // mine\n")
	plan, err := Prepare(Options{Dir: root})
	must(t, err)
	if _, err := plan.Write(false); err == nil || exists(filepath.Join(plan.Out, "go.mod")) {
		t.Fatalf("want an error and no new file, got %v", err)
	}
	mustContain(t, read(t, filepath.Join(plan.Out, testName)), "mine")
	_, err = plan.Write(true)
	must(t, err)
	mustContain(t, read(t, filepath.Join(plan.Out, testName)), "TestUnderFaults")

	plan, err = Prepare(Options{Dir: root, Out: filepath.Join(root, "internal", "controller")})
	must(t, err)
	if _, err := plan.Write(true); err == nil || !strings.Contains(err.Error(), "holds the package controller") {
		t.Errorf("the test went into the project's own package: %v", err)
	}
}

const oldModule = `module example.com/operator/v2

go 1.22

require (
	k8s.io/apimachinery v0.30.1
	k8s.io/klog/v2 v2.120.1
	k8s.io/kubectl v0.30.0
)

replace example.com/operator/api => ./api

replace k8s.io/kubectl => k8s.io/kubectl v0.30.0
`

func TestTheTestsOwnModuleLeavesTheProjectsAlone(t *testing.T) {
	root := example(t, "go.mod", oldModule)
	initialize(t, Options{Dir: root, Squall: "v1.2.3"})
	written := read(t, filepath.Join(root, DefaultFolder, "go.mod"))
	mustContain(t, written,
		"module example.com/operator/v2/test/squall\n", squallModule+" v1.2.3\n", "example.com/operator/v2 v2.0.0-",
		"example.com/operator/v2 => ../..\n", "example.com/operator/api => ../../api\n", "k8s.io/kubectl "+leastAPI)
	if strings.Contains(written, "v0.30") || strings.Contains(written, "klog") || read(t, filepath.Join(root, "go.mod")) != oldModule {
		t.Errorf("an old version is left, or the project's go.mod has changed:\n%s", written)
	}
	mustContain(t, read(t, filepath.Join(repository, "go.mod")),
		"\ngo "+leastGo+"\n", runtimeModule+" "+leastRuntime+"\n", apiModule+" "+leastAPI+"\n")
}

func TestInTheSameModuleSquallIsAddedToIt(t *testing.T) {
	root := example(t, "go.mod", oldModule)
	mustContain(t, initialize(t, Options{Dir: root, SameModule: true}), "// TODO: go.mod:13: this holds k8s.io/kubectl")
	checkout, err := filepath.Abs(repository)
	must(t, err)
	mustContain(t, read(t, filepath.Join(root, "go.mod")), squallModule+" => "+checkout)
	if exists(filepath.Join(root, DefaultFolder, "go.mod")) {
		t.Error("the test has a module of its own")
	}
}

func TestTheExampleNeedsNoModuleWithinSqualls(t *testing.T) {
	plan, err := Prepare(Options{Dir: filepath.Join(repository, exampleDir)})
	must(t, err)
	if plan.ModuleDir != "" || len(plan.files) != 1 || len(plan.edits)+len(plan.Notes) > 0 {
		t.Errorf("want only a test, got %+v", plan)
	}
}

func TestSquallComesFromWhereThisProgramDid(t *testing.T) {
	checkout, elsewhere := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(checkout, "go.mod"), []byte("module "+squallModule), 0o644))
	for _, c := range []struct {
		main debug.Module
		dir  string
		want squall
	}{
		{debug.Module{Version: "(devel)"}, checkout, squall{checkout: checkout}},
		{debug.Module{Version: "v1.2.3", Sum: "h1:"}, checkout, squall{version: "v1.2.3"}},
		{debug.Module{Version: "v1.2.3"}, elsewhere, squall{version: "v1.2.3"}},
		{debug.Module{Version: "v1.2.3+dirty"}, elsewhere, squall{}},
	} {
		got, err := sourceOf(c.main, squallModule+"/trimmed.go", filepath.Join(c.dir, "bin", "squall"))
		if got != c.want || (err != nil) != (c.want == squall{}) {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
