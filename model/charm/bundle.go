package charm

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/deployment"
	"github.com/squall/squall/sim/document"
)

// Limits on what one model may hold.
const (
	MaxApplications = 5_000
	MaxUnits        = 50_000
)

// Bundle is a bundle with its overlays merged and its charms found or assumed.
type Bundle struct {
	// Applications are in the file's order.
	Applications []*Application
	// Relations hold two ends each, as "application:endpoint".
	Relations [][2]string
	Warnings  []string
	// NotModelled holds those of the warnings that name what has no effect.
	NotModelled []string
	// JujuVersion is that of the model which the file describes, such as "3.6.14". A bundle gives none.
	JujuVersion string
}

// Application is one application of a bundle.
type Application struct {
	Name    string
	Charm   *Charm
	Channel string
	Scale   int
	Trust   bool
	Config  map[string]string
	Storage map[string]Directive
	// Constraints is as it was written, such as "mem=3G cpu-power=300".
	Constraints string
	Expose      bool
}

// IsBundle reports whether a file's first document is a bundle's.
func IsBundle(f *document.File) bool {
	return len(f.Documents) > 0 && slices.ContainsFunc([]string{"bundle", "applications", "services"}, f.Documents[0].Has)
}

// draft is a bundle while its documents are merged. It keeps nodes, so that later checks can name lines.
type draft struct {
	order        []string
	applications map[string]*draftApplication
	relations    []document.Node
	saas         map[string]bool
	kubernetes   bool
	machines     *document.Node
	// included counts the bytes of included files.
	included int
	// unmodelled holds, for each key that is left out, where it is.
	unmodelled map[string][]document.Node
	// overlaying says that the base has been merged.
	overlaying bool
	// removed holds, for each name that an overlay has removed, how many relations there were by then.
	removed map[string]int
	// described is nil unless the base is a status or Terraform's output.
	described *deployment.Deployment
}

type draftApplication struct {
	at document.Node
	// beside is the folder of the file that named the charm.
	beside           string
	fields           map[string]document.Node
	options, storage map[string]document.Node
	// position is its place in the draft's order.
	position  int
	described deployment.Application
}

// ReadBundle merges a bundle's documents and then those of its overlays, and finds the charms. In place of a bundle,
// the file may hold the output of `juju status` or of `terraform show -json`.
func (l *Library) ReadBundle(path string, overlays ...string) (*Bundle, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return l.ParseBundle(path, data, overlays...)
}

// ParseBundle is [Library.ReadBundle] for a file's content.
func (l *Library) ParseBundle(path string, data []byte, overlays ...string) (*Bundle, error) {
	d := &draft{
		applications: map[string]*draftApplication{}, saas: map[string]bool{},
		unmodelled: map[string][]document.Node{}, removed: map[string]int{},
	}
	base, err := l.mergeBase(d, path, data)
	if err != nil {
		return nil, err
	}
	files := []*document.File{base}
	for _, name := range overlays {
		file, err := document.Read(name)
		if err != nil {
			return nil, AsTemplate(name, err)
		}
		files = append(files, d.mergeFile(l.advice.fillBundle(file)))
	}
	d.dropRemoved()
	problems := func(more error) error {
		errs := []error{more}
		for _, file := range files {
			errs = append(errs, AsTemplate(file.Name, file.Err()))
		}
		return errors.Join(errs...)
	}
	if len(files[0].Documents) == 0 {
		return nil, &document.Error{File: path, Line: 1, Cause: "the file is empty"}
	}
	if !d.checkKind(files[0].Documents[0]) {
		return nil, problems(nil)
	}
	bundle, err := l.resolve(d, path)
	if err := problems(err); err != nil {
		return nil, err
	}
	return bundle, nil
}

func (l *Library) mergeBase(d *draft, path string, data []byte) (*document.File, error) {
	file, syntax := document.Parse(path, data)
	if syntax != nil || len(file.Documents) == 0 || !file.Documents[0].Has("bundle") {
		described, err := deployment.Read(path, data, l.model)
		if err != nil {
			return nil, err
		}
		if described != nil {
			d.described, l.tookModel = described, true
			file = d.mergeFile(asBundle(path, described))
			d.describeApplications()
			return file, nil
		}
	}
	if syntax != nil {
		return nil, AsTemplate(path, syntax)
	}
	return d.mergeFile(l.advice.fillBundle(file)), nil
}

var (
	bundleKey = regexp.MustCompile(`(?m)^(bundle|applications|services|relations):`)
	jinja     = regexp.MustCompile(`(?m)^[^#"'\n]*(\{\{|\{%)|^\s*\{#`)
)

// AsTemplate returns the error of a file that could not be read, or in its place that it is a bundle's Jinja template.
func AsTemplate(path string, err error) error {
	if err == nil {
		return nil
	}
	data, _ := document.ReadBytes(path)
	text, _ := document.DecodeText(path, data)
	if !bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("{%")) {
		return err
	}
	if found := jinja.FindIndex(text); found != nil && bundleKey.Match(text) {
		return &document.Error{File: path, Line: 1 + bytes.Count(text[:found[1]], []byte("\n")), Cause: "this is a Jinja template, not a bundle yet: render it first"}
	}
	return err
}

// These keys say nothing that a provisioner acts on.
var (
	harmlessInBundle      = []string{"name", "description", "tags", "docs", "issues", "source", "website", "summary", "type", "variables"}
	harmlessInApplication = []string{"annotations", "series"}
)

func (d *draft) leaveOut(entry document.Entry, harmless []string) {
	if !entry.Missing() && !slices.Contains(harmless, entry.Key) {
		d.unmodelled[entry.Key] = append(d.unmodelled[entry.Key], entry.Node)
	}
}

func (d *draft) mergeFile(file *document.File) *document.File {
	for _, root := range file.Documents {
		d.merge(root, file.Name)
		d.overlaying = true
	}
	return file
}

func (d *draft) merge(root document.Node, file string) {
	// A misspelt kind is a problem of its own, not a sign of a machine bundle.
	root.Get("bundle").OneOf("kubernetes")
	d.kubernetes = d.kubernetes || root.Get("bundle").Text() != "" || root.Get("series").Text() == "kubernetes"
	if root.Has("machines") && d.machines == nil {
		d.machines = new(root.Get("machines"))
	}
	for _, entry := range root.Entries() {
		if !slices.Contains([]string{"bundle", "series", "applications", "services", "relations", "machines"}, entry.Key) {
			d.leaveOut(entry, harmlessInBundle)
		}
	}
	applications := root.Get("applications")
	if services := root.Get("services"); !services.Missing() {
		if !applications.Missing() {
			services.Errorf("services is the old name of applications: a bundle cannot have both")
		}
		applications = services
	}
	for _, entry := range applications.Entries() {
		if entry.Missing() && d.overlaying {
			delete(d.applications, entry.Key)
			d.removed[entry.Key] = len(d.relations)
		} else {
			d.mergeApplication(entry, file)
		}
	}
	for _, entry := range root.Get("saas").Entries() {
		d.saas[entry.Key] = !entry.Missing() || !d.overlaying
		if !d.saas[entry.Key] {
			d.removed[entry.Key] = len(d.relations)
		}
	}
	for _, relation := range root.Get("relations").Items() {
		if len(relation.Items()) != 2 {
			relation.Errorf("a relation must be a list of two ends")
			continue
		}
		d.relations = append(d.relations, relation)
	}
}

// dropRemoved drops what overlays have removed, with the relations that it had by then.
func (d *draft) dropRemoved() {
	var order []string
	for i, name := range d.order {
		if app := d.applications[name]; app != nil && app.position == i {
			order = append(order, name)
		}
	}
	var relations []document.Node
	for i, relation := range d.relations {
		removedSince := func(end string) bool { return i < d.removed[strings.Split(end, ":")[0]] }
		if !slices.ContainsFunc(relation.Texts(), removedSince) {
			relations = append(relations, relation)
		}
	}
	d.order, d.relations = order, relations
}

func (d *draft) mergeApplication(entry document.Entry, file string) {
	app := d.applications[entry.Key]
	if app == nil {
		app = &draftApplication{
			at: entry.Node, position: len(d.order),
			fields: map[string]document.Node{}, options: map[string]document.Node{}, storage: map[string]document.Node{},
		}
		d.applications[entry.Key], d.order = app, append(d.order, entry.Key)
	}
	if entry.Get("scale").Int() > 0 && entry.Get("num_units").Int() > 0 {
		entry.Get("num_units").Errorf("give scale or num_units, not both")
	}
	for _, field := range entry.Entries() {
		switch field.Key {
		case "options":
			for _, option := range field.Entries() {
				// Terraform's values are as Juju has them.
				if d.overlaying || d.described == nil {
					d.include(option.Node, filepath.Dir(file))
				}
			}
			mergeMap(app.options, field.Node)
		case "storage":
			mergeMap(app.storage, field.Node)
		case "scale":
			// Juju cannot tell a scale of 0 from none.
			if field.Int() != 0 {
				app.fields["scale"] = field.Node
			}
		case "num_units":
			if field.Int() != 0 || entry.Get("scale").Int() == 0 {
				app.fields["scale"] = field.Node
			}
		case "charm":
			app.beside = filepath.Dir(file)
			fallthrough
		case "channel", "trust", "constraints", "expose":
			app.fields[field.Key] = field.Node
		default:
			d.leaveOut(field, harmlessInApplication)
		}
	}
}

// mergeMap merges by key. A null clears the map, and a null value removes its key.
func mergeMap(into map[string]document.Node, n document.Node) {
	if n.Missing() {
		clear(into)
	}
	for _, entry := range n.Entries() {
		if into[entry.Key] = entry.Node; entry.Missing() {
			delete(into, entry.Key)
		}
	}
}

// checkKind reports whether this is a bundle that can be looked into.
func (d *draft) checkKind(root document.Node) bool {
	hasCharm := func(name string) bool { return !d.applications[name].fields["charm"].Missing() }
	switch {
	case len(d.order) > 0 && !d.kubernetes && !slices.ContainsFunc(d.order, hasCharm):
		root.Errorf("this is an overlay, since no application has a charm: give it with --overlay, after its base bundle")
	case d.machines != nil:
		d.machines.Errorf("this is a machine bundle: Squall models Kubernetes only")
	case !d.kubernetes:
		root.Errorf(`this is a machine bundle, since it does not say "bundle: kubernetes": Squall models Kubernetes only (give an overlay with --overlay)`)
	case len(d.order) == 0:
		root.Errorf("a bundle needs at least one application")
	case len(d.order) > MaxApplications:
		root.Errorf("%d applications are over the limit of %d", len(d.order), MaxApplications)
	default:
		return true
	}
	return false
}
