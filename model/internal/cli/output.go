package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/document"
)

const (
	asJSON  = "json"
	asYAML  = "yaml"
	tabular = "tabular"
)

// prints defines --format and --output. The first format is the default, and JSON and YAML are always there.
func (c *command) prints(formats ...string) {
	c.formats = slices.Concat(formats, []string{asJSON, asYAML})
	c.StringVar(&c.format, "format", c.formats[0], "")
	c.StringVarP(&c.output, "output", "o", "", "")
}

func (c *command) checkFormat() error {
	if c.formats != nil && !slices.Contains(c.formats, c.format) {
		return misuse(`invalid value %q for option --format: unknown format %[1]q`, c.format)
	}
	return nil
}

func (c *command) isStructured() bool { return c.format == asJSON || c.format == asYAML }

// encode writes a value by its json tags, as JSON or else as YAML.
func encode[T any](format string, value T) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // The types are this package's own.
	}
	if format == asJSON {
		return out.String()
	}
	decoder := json.NewDecoder(&out)
	decoder.UseNumber()
	return string(document.Marshal(nodeOf(decoder)))
}

// nodeOf reads the next value of valid JSON, and keeps the order of its keys.
func nodeOf(d *json.Decoder) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token, _ := d.Token(); token := token.(type) {
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[token]
		for d.More() {
			node.Content = append(node.Content, nodeOf(d))
		}
		_, _ = d.Token()
	case string:
		// The encoder knows which texts a reader of YAML 1.1 would take for something else.
		if node.Encode(token) != nil || node.Value != token {
			node = &yaml.Node{Kind: yaml.ScalarNode, Value: token, Style: yaml.DoubleQuotedStyle}
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node
}

// emit sends what a command prints to where --output says.
func (c *command) emit(text string) Reply {
	if c.output == "" {
		return Reply{Stdout: text}
	}
	if err := os.WriteFile(c.path(c.output), []byte(text), 0o644); err != nil {
		return Failure(err)
	}
	return Reply{}
}

// print is the call of a command that only looks.
func (c *command) print(text string) (Call, error) { return c.printWith(text, "") }

func (c *command) printWith(text, remark string) (Call, error) {
	return Call{Reply: func(error) Reply {
		reply := c.emit(text)
		reply.Stderr += remark
		return reply
	}}, nil
}

func (c *command) path(name string) string { return charm.Resolve(name, c.caller.Dir) }

// read takes "-" for standard input.
func (c *command) read(name string) ([]byte, error) {
	if name == "-" {
		return c.caller.Stdin, nil
	}
	return document.ReadBytes(c.path(name))
}

// readMap gives read the top level of a YAML file, and returns the problems that it has found there.
func (c *command) readMap(name string, read func(root document.Node)) error {
	data, err := c.read(name)
	if err != nil {
		return err
	}
	file, err := document.Parse(name, data)
	if err != nil {
		return err
	}
	read(file.Root())
	return file.Err()
}

// at returns a time of the world by the caller's clock.
func (c *command) at(t time.Duration) time.Time {
	moment := c.caller.Start.Add(t).Truncate(time.Second)
	if c.utc {
		return moment.UTC()
	}
	return moment
}

// since is a time as status gives it.
func (c *command) since(t time.Duration) string {
	if c.utc {
		return c.at(t).Format("2006-01-02 15:04:05Z")
	}
	return c.at(t).Format("02 Jan 2006 15:04:05Z07:00")
}

// table is rows of cells, the first of which is the heading.
type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) String() string {
	var padded, out strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	for _, row := range t {
		for _, cell := range row {
			_, _ = fmt.Fprint(w, oneLine.Replace(cell), "\t")
		}
		_, _ = fmt.Fprintln(w)
	}
	_ = w.Flush() // A builder takes all.
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
