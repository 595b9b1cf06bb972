package seen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Object is what kubectl showed of an object. A table's row, or a dump that was cut, leaves fields empty.
type Object struct {
	Source
	Kind, Namespace, Name string
	// IsRow says that it comes from a table, and so has no labels and no spec.
	IsRow               bool
	Terminating         bool
	Created             time.Time
	Labels, Annotations map[string]string

	// State is a pod's, a claim's or a volume's Status column, or an event's reason. Message says more.
	State, Message string
	// Ready and Wanted count a pod's containers, or a workload's replicas. Wanted is -1 if it is not shown.
	Ready, Wanted, Restarts int
	Generation              int

	// PodSpec is a pod's own, or a workload's template.
	PodSpec
	ClaimTemplates []Named

	// Type and Ports are a Service's.
	Type  string
	Ports []Port
	// Volume is a claim's.
	Volume string
	// About is an event's object, as kind/name in lower case, or a volume's claim, as namespace/name.
	About string
}

// PodSpec is the part of a pod's spec that tells of Juju's defects.
type PodSpec struct {
	PodAnnotations map[string]string
	Containers     []Container
	Volumes        []Volume
}

// Named is an item of a list in an object.
type Named struct {
	Name string
	Line int
}

// Container is a container or an init container.
type Container struct {
	Named
	Image string
	// Command holds the arguments too.
	Command []string
	Env     map[string]string
	Mounts  []Mount
	// Resources names those that it has a request or a limit for.
	Resources []string
}

// Mount is a container's volume mount.
type Mount struct {
	Named
	Path          string
	Bidirectional bool
}

// Volume is a pod's volume. Items are the paths that a ConfigMap's volume lists.
type Volume struct {
	Named
	HostPath, Claim string
	Items           []string
}

// Port is a Service's port. A table shows no names.
type Port struct {
	Name   string
	Number int
}

// ID returns the object's name as kubectl takes it: statefulset/web.
func (o *Object) ID() string { return strings.ToLower(o.Kind) + "/" + o.Name }

// Says returns evidence from the object: a row as it is, or else a fact at one of its lines. Line 0 is its first.
func (o *Object) Says(line int, fact string) Source {
	if o.IsRow {
		return o.Source
	}
	return Source{File: o.File, Line: cmp.Or(line, o.Line), Text: o.ID() + ": " + fact}
}

var claimName = regexp.MustCompile(`^.*-[0-9a-f]{6,8}-(.+)-\d+$|^charm-(.+)-operator-0$`)

// ClaimOwner returns the application that the name of a claim of Juju's holds, or "".
func ClaimOwner(claim string) string {
	if m := claimName.FindStringSubmatch(claim); m != nil {
		return m[1] + m[2]
	}
	return ""
}

// Container returns the container of this name, or nil.
func (s *PodSpec) Container(name string) *Container {
	if i := slices.IndexFunc(s.Containers, func(c Container) bool { return c.Name == name }); i >= 0 {
		return &s.Containers[i]
	}
	return nil
}
