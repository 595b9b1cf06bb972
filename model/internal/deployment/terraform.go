package deployment

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// shown is the part of `terraform show -json` that is read. It serves for a state and for a plan.
type shown struct {
	FormatVersion string `json:"format_version"`
	Values        values `json:"values"`

	Planned values `json:"planned_values"`
	Prior   struct {
		Values values `json:"values"`
	} `json:"prior_state"`
	Changes   []tfjson.ResourceChange        `json:"resource_changes"`
	Variables map[string]tfjson.PlanVariable `json:"variables"`
	Config    tfjson.Config                  `json:"configuration"`
	Errored   bool                           `json:"errored"`
	Complete  *bool                          `json:"complete"`
}

type values struct {
	Root *tfjson.StateModule `json:"root_module"`
}

var terraformStart = regexp.MustCompile(`^\{\s*"(format_version|terraform_version)"`)

// fromTerraform returns the models in the last output of `terraform show -json` in a text.
func fromTerraform(name string, text []byte) ([]*Deployment, error) {
	var outputs []printed.Part
	var refusal error
	for part := range printed.Parts(text, nil) {
		if part.Kind == printed.BrokenJSON && terraformStart.Match(part.Text) {
			_, err := part.Parse(name)
			return nil, err
		}
		if part.Kind != printed.JSON {
			continue
		}
		isShown, cause := kindOf(part.Text)
		if isShown {
			outputs = append(outputs, part)
		} else if cause != "" && refusal == nil {
			refusal = &document.Error{File: name, Line: part.Line, Cause: cause}
		}
	}
	if len(outputs) == 0 {
		return nil, refusal
	}
	last := outputs[len(outputs)-1]
	models, err := readShown(name, last)
	for _, d := range models {
		if len(outputs) > 1 {
			d.warn(last.Line, "the file holds %d outputs of terraform show: took this one, the last", len(outputs))
		}
	}
	return models, err
}

// kindOf reports whether a JSON object is the output of `terraform show`, or else what to run if it is Terraform's.
func kindOf(object []byte) (isShown bool, cause string) {
	marks := []string{`"format_version"`, `"lineage"`, `"instances"`, `"@module"`, `"juju_`}
	if !slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(object, []byte(mark)) }) {
		return false, ""
	}
	var keys struct {
		Format   json.RawMessage `json:"format_version"`
		Lineage  json.RawMessage `json:"lineage"`
		Stored   json.RawMessage `json:"resources"`
		Logger   string          `json:"@module"`
		Resource json.RawMessage `json:"resource"`
	}
	_ = json.Unmarshal(object, &keys) // A key of another type is another program's.
	switch {
	case keys.Format != nil:
		return true, ""
	case keys.Lineage != nil, bytes.Contains(keys.Stored, []byte(`"instances"`)):
		return false, rawState
	case keys.Logger == "terraform.ui" || keys.Logger == "tofu.ui":
		return false, planLog
	case bytes.Contains(keys.Resource, []byte(`"juju_`)):
		return false, source
	}
	return false, ""
}

func readShown(name string, part printed.Part) ([]*Deployment, error) {
	refuse := func(cause string) ([]*Deployment, error) {
		return nil, &document.Error{File: name, Line: part.Line, Cause: cause}
	}
	if _, err := part.Parse(name); errors.Is(err, document.ErrLimit) {
		return nil, err
	}
	var s shown
	if err := document.UnmarshalJSON(name, part.Text, &s); err != nil {
		if problem, ok := errors.AsType[*document.Error](err); ok {
			problem.Line += part.Line - 1
		}
		return nil, err
	}
	if err := (&tfjson.State{FormatVersion: s.FormatVersion}).Validate(); err != nil {
		return refuse("not a format of Terraform's that Squall knows: " + err.Error())
	}
	if s.Errored {
		return refuse("Terraform could not finish this plan: mend its errors, and plan again")
	}
	t, err := newTree(name, part, &s)
	if err != nil {
		return nil, err
	}
	models, err := t.models()
	destroyed := slices.DeleteFunc(slices.Clone(s.Changes), func(c tfjson.ResourceChange) bool {
		matters := c.DeposedKey == "" && (c.Type == application || c.Type == integration)
		return !matters || c.Change == nil || !c.Change.Actions.Delete()
	})
	switch {
	case err != nil:
		return nil, err
	case len(models) == 0 && len(destroyed) > 0:
		return refuse("the plan leaves no juju_application: for what is there now, run " + showState)
	case len(models) == 0 && s.Planned.Root == nil && s.Values.Root == nil:
		return refuse("the state is empty: for what is not applied yet, run " + showPlan)
	case len(models) == 0:
		return refuse("Terraform's output has no juju_application, so there is nothing to deploy")
	}
	for _, d := range models {
		if len(destroyed) > 0 {
			d.ignore(t.line(destroyed[0].Address), "what the plan destroys is left out: %s", addresses(destroyed))
		}
		if s.Complete != nil && !*s.Complete {
			d.warn(part.Line, "Terraform says that the plan is not complete, as with -target: what it leaves for later is missing")
		}
	}
	return models, nil
}

func addresses(changes []tfjson.ResourceChange) string {
	const most = 10
	list := changes[0].Address
	for _, c := range changes[1:min(len(changes), most)] {
		list += ", " + c.Address
	}
	if len(changes) > most {
		list += " and " + strconv.Itoa(len(changes)-most) + " more"
	}
	return list
}
