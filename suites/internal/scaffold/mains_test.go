package scaffold

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

var update = flag.Bool("update", false, "rewrite the tests in testdata/mains")

// Each archive holds files that are laid over the example operator, and last the test that they give.
func TestEachMainGivesATestThatCompiles(t *testing.T) {
	archives, _ := filepath.Glob("testdata/mains/*.txtar")
	root, err := filepath.Abs(filepath.Join(repository, exampleDir))
	must(t, err)
	config := &packages.Config{Mode: packages.NeedTypes, Dir: root, Overlay: map[string][]byte{}}
	var patterns []string
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		want := ""
		if i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == testName }); i >= 0 {
			want, archive.Files = string(archive.Files[i].Data), archive.Files[:i]
		}
		var files []string
		for _, file := range archive.Files {
			files = append(files, file.Name, strings.ReplaceAll(string(file.Data), "EXAMPLE", examplePath))
		}
		if len(files) > 0 {
			files = append([]string{"cmd", ""}, files...)
		}
		test := initialize(t, Options{Dir: example(t, files...)})
		got := strings.ReplaceAll(test, examplePath, "EXAMPLE")
		if *update {
			archive.Files = append(archive.Files, txtar.File{Name: testName, Data: []byte(got)})
			put(t, path, string(txtar.Format(archive)))
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s gives another test (-want +got):\n%s", path, diff)
		}
		folder := "./test/" + strings.TrimSuffix(filepath.Base(path), ".txtar")
		config.Overlay[filepath.Join(root, folder, "squall.go")], patterns = []byte(test), append(patterns, folder)
	}
	if *update {
		return
	}
	loaded, err := packages.Load(config, patterns...)
	must(t, err)
	if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Error("the written tests do not compile")
	}
}
