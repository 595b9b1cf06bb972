package charm

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/document"
)

// Constraints is what a user asks of an application's pods. Zero fields are not given.
type Constraints struct {
	Arch      string
	MemoryMiB int64
	MilliCPU  int64
	// others holds those that have no effect here, by name.
	others map[string]string
}

var (
	constraintNames = []string{
		"allocate-public-ip", "arch", "container", "cores", "cpu-cores", "cpu-power", "image-id", "instance-role",
		"instance-type", "mem", "root-disk", "root-disk-source", "spaces", "tags", "virt-type", "zones",
	}
	architectures = []string{"amd64", "arm64", "ppc64el", "riscv64", "s390x"}
)

// mostOfAResource is more than any machine has, and keeps sums over a whole model within an int64.
const mostOfAResource = 1 << 24

// ParseConstraints reads text such as "mem=3G cpu-power=300". An empty value leaves its constraint unset.
func ParseConstraints(text string) (Constraints, error) {
	c, given := Constraints{others: map[string]string{}}, map[string]bool{}
	for field := range strings.FieldsSeq(text) {
		name, value, ok := strings.Cut(field, "=")
		switch {
		case !ok:
			return c, fmt.Errorf("a constraint is NAME=VALUE, such as mem=2G, not %q", field)
		case !slices.Contains(constraintNames, name):
			return c, errors.New(document.Unknown("constraint", name, constraintNames))
		case given[name]:
			return c, fmt.Errorf("the constraint %s is given twice", name)
		}
		given[name] = true
		if err := c.set(name, value); err != nil {
			return c, fmt.Errorf("the constraint %s: %w", name, err)
		}
	}
	return c, nil
}

func (c *Constraints) set(name, value string) (err error) {
	switch {
	case value == "":
	case name == "arch" && !slices.Contains(architectures, value):
		return errors.New(document.Unknown("architecture", value, architectures))
	case name == "arch":
		c.Arch = value
	case name == "mem":
		c.MemoryMiB, err = parseSize(value)
	case name == "cpu-power":
		c.MilliCPU, err = strconv.ParseInt(value, 10, 64)
		if err != nil || c.MilliCPU < 0 {
			return fmt.Errorf("%q is not a whole number of millicores", value)
		}
	default:
		c.others[name] = value
	}
	if max(c.MemoryMiB, c.MilliCPU) > mostOfAResource {
		return fmt.Errorf("%s is more than any machine has", value)
	}
	return err
}

// String returns them as `juju constraints` prints them.
func (c Constraints) String() string {
	values := map[string]string{}
	maps.Copy(values, c.others)
	if c.Arch != "" {
		values["arch"] = c.Arch
	}
	if c.MemoryMiB > 0 {
		values["mem"] = formatSize(c.MemoryMiB)
	}
	if c.MilliCPU > 0 {
		values["cpu-power"] = strconv.FormatInt(c.MilliCPU, 10)
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fields = append(fields, name+"="+values[name])
	}
	return strings.Join(fields, " ")
}

// NodeArch returns the architecture as a node's label spells it.
func (c Constraints) NodeArch() string { return strings.Replace(c.Arch, "ppc64el", "ppc64le", 1) }

// NotModelled says which of them have no effect.
func (c Constraints) NotModelled() (why []string) {
	for _, name := range slices.Sorted(maps.Keys(c.others)) {
		why = append(why, "the constraint "+name+" is not modelled: only mem, cpu-power and arch reach the pods")
	}
	return why
}
