package hooktool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
	jsonyaml "sigs.k8s.io/yaml"

	"github.com/squall/squall/model/internal/sandbox"
)

// call is one start of a tool.
type call struct {
	sandbox.Command
	*pflag.FlagSet
	format string
	stdout string
}

// usageError is a mistake in a tool's arguments, which has an exit code of its own.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func misuse(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs a tool. It takes no time.
func (c *Context) Run(command sandbox.Command) sandbox.Output {
	name := path.Base(command.Args[0])
	t := &call{Command: command, FlagSet: pflag.NewFlagSet(name, pflag.ContinueOnError)}
	t.SetOutput(io.Discard)
	t.StringVar(&t.format, "format", "smart", "")
	err := tools[name](c, t)
	if errors.As(err, new(*pflag.NotExistError)) || errors.Is(err, pflag.ErrHelp) {
		c.Gap("the hook tool %s is given a flag that is not modelled: %v", name, err)
	}
	switch {
	case err == nil:
		return sandbox.Output{Stdout: t.stdout}
	case errors.As(err, new(usageError)):
		return sandbox.Output{Stderr: "ERROR " + err.Error() + "\n", Code: 2}
	}
	return sandbox.Output{Stderr: "ERROR " + err.Error() + "\n", Code: 1}
}

// parse returns the arguments that are not flags, filled up with empty ones to most. A negative most is no limit.
func (t *call) parse(least, most int) ([]string, error) {
	if err := t.Parse(t.Command.Args[1:]); err != nil {
		return nil, usageError{err}
	}
	switch args := t.FlagSet.Args(); {
	case t.format != "smart" && t.format != "json" && t.format != "yaml":
		return nil, misuse("invalid value %q for option --format: unknown format %q", t.format, t.format)
	case len(args) < least:
		return nil, misuse("%s needs more arguments", t.Name())
	case most >= 0 && len(args) > most:
		return nil, misuse("unrecognized args: %q", args[most:])
	default:
		return append(args, make([]string, max(0, most-len(args)))...), nil
	}
}

// emit prints a value in the format that was asked for.
func emit[T any](t *call, value T) error {
	data, err := json.Marshal(value)
	if err != nil || t.format == "json" {
		t.stdout = string(data) + "\n"
		return err
	}
	var line string
	var lines []string
	switch smart := t.format == "smart"; {
	case smart && (string(data) == "true" || string(data) == "false"):
		lines = []string{strings.ToUpper(string(data[:1])) + string(data[1:])}
	case smart && json.Unmarshal(data, &line) == nil:
		lines = []string{line}
	case smart && json.Unmarshal(data, &lines) == nil:
	default:
		data, err = jsonyaml.JSONToYAML(data)
		t.stdout = string(data)
		return err
	}
	if t.stdout = strings.Join(lines, "\n"); t.stdout != "" {
		t.stdout += "\n"
	}
	return nil
}

// emitKey prints all the values, or one, which may be missing.
func emitKey[T any](t *call, values map[string]T, key string) error {
	switch value, has := values[key]; {
	case (key == "" || key == "-") && values == nil:
		return emit(t, struct{}{})
	case key == "" || key == "-":
		return emit(t, values)
	case has:
		return emit(t, value)
	}
	return emit(t, (*string)(nil))
}

// settings reads a YAML file of keys and values, if one is named, and then arguments of the form KEY=VALUE.
func (t *call) settings(file string, args []string) (map[string]string, error) {
	values := map[string]string{}
	data, found := t.Files[file]
	if file == "-" {
		data, found = t.Stdin, true
	}
	if file != "" && !found {
		return nil, fmt.Errorf("open %s: no such file or directory", file)
	}
	// JSON may escape a character as two halves, which YAML does not take.
	if len(data) > 0 && json.Unmarshal(data, &values) != nil {
		if err := yaml.Unmarshal(data, &values); err != nil {
			return nil, err
		}
	}
	for _, arg := range args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok || key == "" {
			return nil, misuse(`expected "key=value", got %q`, arg)
		}
		if values == nil {
			values = map[string]string{}
		}
		values[key] = value
	}
	return values, nil
}
