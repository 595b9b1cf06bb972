package deployment

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// What to run, for each form that is near to one that is read.
const (
	showState = "`terraform show -json > state.json`"
	showPlan  = "`terraform plan -out tfplan && terraform show -json tfplan > plan.json`"

	// BinaryPlan is the message for the archive that `terraform plan -out` writes.
	BinaryPlan = "this is Terraform's binary plan: run `terraform show -json` on it, and give Squall the output"
	source     = "this is Terraform source, which only Terraform can evaluate: run " + showState +
		" for what is applied, or " + showPlan + ", and give Squall that file"
	rawState   = "this is Terraform's own state file, whose format is private: run " + showState + ", and give Squall that file"
	planLog    = "this is the log of `terraform plan -json`, which holds no values: run " + showPlan + ", and give Squall that file"
	forPeople  = "this is Terraform's output for people: run " + showState + " or " + showPlan + ", and give Squall that file"
	lineStatus = "this form of juju status names no charms: run `juju status --format yaml`, and give Squall the output"
)

func isBinaryPlan(data []byte) bool {
	const firstName = 30 // Where a zip archive names its first member.
	return bytes.HasPrefix(data, []byte("PK\x03\x04")) && bytes.HasPrefix(data[min(len(data), firstName):], []byte("tfplan"))
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
}

func isSource(name string) bool {
	return hasSuffix(name, ".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".tfvars.json", "terragrunt.hcl")
}

// SourceFolder returns what to run for a folder of Terraform source, and nil for any other, or one that also has YAML.
func SourceFolder(dir string) error {
	entries, _ := os.ReadDir(dir) // Its own reader says why it cannot be read.
	isYAML := func(e os.DirEntry) bool { return e.Name()[0] != '.' && hasSuffix(e.Name(), ".yaml", ".yml") }
	isTerraform := func(e os.DirEntry) bool { return isSource(e.Name()) }
	if slices.ContainsFunc(entries, isYAML) || !slices.ContainsFunc(entries, isTerraform) {
		return nil
	}
	return &document.Error{File: dir, Cause: source}
}

var otherForms = []struct {
	line  *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *# \S*juju_\w+\.\S+(:| will be | must be )`), forPeople},
	{regexp.MustCompile(`^ *resource +"juju_\w+" +"[^"]*" *\{`), source},
	{regexp.MustCompile(`^((resource|data|module|provider|variable)( +"[^"]*")+|terraform) *\{`), source},
	{regexp.MustCompile(`^ *- [a-z][\w-]*/\d+\*?: .*\(agent:`), lineStatus},
}

// otherForm returns what to run for a text that holds no deployment, or nil if it is nothing like one.
func otherForm(name string, text []byte) error {
	if isSource(name) {
		return &document.Error{File: name, Cause: source}
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !bytes.ContainsAny(line, "#{(") {
			continue
		}
		for _, form := range otherForms {
			if form.line.Match(line[:min(len(line), 300)]) {
				return &document.Error{File: name, Line: number, Cause: form.cause}
			}
		}
	}
	return nil
}
