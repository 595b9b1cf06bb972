package live

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/wire"
)

// kubectl goes to the model whose namespace is named. Each has a cluster of its own, so otherwise there must be only one.
func (s *Server) kubectl(r wire.Request) (model.Reply, error) {
	namespace, words := cutNamespace(r.Args)
	m, err := s.find(namespace)
	switch {
	case namespace != "" && err == nil:
		namespace = status.ModelName
	case len(s.models) != 1:
		return model.Reply{}, model.Lack("kubectl outside the namespace of a model, unless there is exactly one: each has a cluster of its own")
	default:
		m, namespace = s.models[0], cmp.Or(namespace, "default")
	}
	if len(words) > 0 && words[0] == "get" {
		return m.get(namespace, words[1:])
	}
	return model.Reply{}, m.Kubectl(r.Dir, append([]string{"-n", namespace}, words...), s.pass)
}

func cutNamespace(words []string) (namespace string, rest []string) {
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		switch {
		case flag != "-n" && flag != "--namespace":
		case joined:
			return value, slices.Concat(words[:i], words[i+1:])
		case i+1 < len(words):
			return words[i+1], slices.Concat(words[:i], words[i+2:])
		}
	}
	return "", words
}

// get is kubectl get, in the forms that programs read.
func (m *hosted) get(namespace string, words []string) (model.Reply, error) {
	flags := pflag.NewFlagSet("kubectl get", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	output, selector := flags.StringP("output", "o", "", ""), flags.StringP("selector", "l", "", "")
	if err := flags.Parse(words); err != nil || flags.NArg() == 0 {
		return model.Reply{}, model.Lack("this kubectl get: it takes KIND [NAME], with -l and -o")
	}
	args := strings.Split(strings.Join(flags.Args(), "/"), "/")
	k, kindErr := argument.Kind(args[0])
	selects, selectorErr := labels.Parse(*selector)
	switch {
	case kindErr != nil || len(args) > 2:
		return model.Reply{}, model.Lack("kubectl get of several names or kinds, or of a kind that is not built in")
	case selectorErr != nil:
		return model.Reply{}, selectorErr
	}
	found := []kind.Object{}
	for _, o := range m.Objects(k) {
		if (!k.Namespaced || o.GetNamespace() == namespace) && (len(args) == 1 || o.GetName() == args[1]) && selects.Matches(labels.Set(o.GetLabels())) {
			found = append(found, kind.Typed(o))
		}
	}
	switch {
	case len(args) == 2 && len(found) == 0:
		return model.Reply{Stderr: fmt.Sprintf("Error from server (NotFound): %s %q not found\n", k.GroupResource(), args[1]), Code: 1}, nil
	case *output == "name":
		var names strings.Builder
		for _, o := range found {
			names.WriteString(strings.TrimSuffix(k.String()+"."+k.GroupResource().Group, ".") + "/" + o.GetName() + "\n")
		}
		return model.Reply{Stdout: names.String()}, nil
	case len(args) == 2:
		return shown(*output, found[0])
	}
	return shown(*output, struct {
		Version string        `json:"apiVersion"`
		Kind    string        `json:"kind"`
		Items   []kind.Object `json:"items"`
	}{"v1", "List", found})
}

func shown[T any](output string, value T) (model.Reply, error) {
	template, isPath := strings.CutPrefix(output, "jsonpath=")
	switch {
	case output == "json" || output == "yaml":
		return printed(output, value, "")
	case !isPath:
		return model.Reply{}, model.Lack("this form of kubectl get: give -o json, yaml, name or jsonpath=")
	}
	var decoded any
	text, err := json.Marshal(value)
	path := jsonpath.New("output").AllowMissingKeys(true)
	if err := errors.Join(err, utiljson.Unmarshal(text, &decoded), path.Parse(template)); err != nil {
		return model.Reply{}, err
	}
	var chosen strings.Builder
	err = path.Execute(&chosen, decoded)
	return model.Reply{Stdout: chosen.String()}, err
}
