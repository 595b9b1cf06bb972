package report

import (
	"slices"
	"strings"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// Known describes violations that have been accepted. They are counted, but neither shrunk nor a failure.
type Known struct {
	Invariant string `json:"invariant"`
	// Kind and Application must be equal, and Message a part of the violation's, where they are given.
	Kind        string `json:"kind,omitempty"`
	Application string `json:"application,omitempty"`
	Message     string `json:"message,omitempty"`
	Reason      string `json:"reason,omitempty"`
	// Fault, if given, must have struck since the world last settled.
	Fault string `json:"fault,omitempty"`
}

// KnownHits says how often a known violation was met.
type KnownHits struct {
	Known
	Count int `json:"count"`
	// Run is the first run that hit it, and Example what was said then.
	Run     int    `json:"run"`
	Example string `json:"example,omitempty"`
}

// expect returns the hits of no runs.
func expect(known []Known) (hits []KnownHits) {
	for _, k := range known {
		hits = append(hits, KnownHits{Known: k})
	}
	return hits
}

// indexOf reads no count, since shrinking calls it while runs are being counted.
func indexOf(hits []KnownHits, v judge.Violation) int {
	for i := range hits {
		if hits[i].matches(v) {
			return i
		}
	}
	return -1
}

func (k Known) matches(v judge.Violation) bool {
	return k.Invariant == v.Invariant && (k.Kind == "" || k.Kind == v.Kind) &&
		(k.Application == "" || k.Application == v.Owner) &&
		(strings.Contains(v.Message, k.Message) || strings.Contains(v.Formerly, k.Message)) &&
		(k.Fault == "" || slices.Contains(v.Faults, k.Fault))
}

// accept counts a violation that is known.
func accept(hits []KnownHits, run int, v judge.Violation) {
	hits[indexOf(hits, v)].add(KnownHits{Count: 1, Run: run, Example: secret.Mask("", v.Message)})
}

func (k *KnownHits) add(other KnownHits) {
	if other.Count > 0 && (k.Count == 0 || other.Run < k.Run) {
		k.Run, k.Example = other.Run, other.Example
	}
	k.Count += other.Count
}

// ReadKnown reads a list of known violations of these invariants. A summary.json will do: it stands for
// each kind of breach in it, whichever application it happens to.
func ReadKnown(path string, invariants []string) (known []Known, err error) {
	file, err := document.Read(path)
	if err != nil {
		return nil, err
	}
	root := file.Root()
	if !root.Has("known") && !root.Has("violations") {
		return nil, &document.Error{File: path, Line: root.Line(), Cause: `expected a summary.json, or "version: 1" and a list under "known"`}
	}
	if version := root.Get("version"); version.Required() != "" && version.Int() != Version {
		version.Errorf("this Squall reads files of version %d, not %s", Version, version.Text())
	}
	read := func(n document.Node) Known {
		k := Known{Invariant: n.Get("invariant").Required(), Kind: n.Get("kind").Text()}
		if k.Invariant != "" && !slices.Contains(invariants, k.Invariant) {
			n.Get("invariant").Errorf("%s", document.Unknown("invariant", k.Invariant, invariants))
		}
		return k
	}
	isSummary := root.Has("verdict")
	if !isSummary {
		root.OnlyKeys("version", "known")
	}
	for _, n := range root.Get("known").Items() {
		if !isSummary {
			n.OnlyKeys("invariant", "kind", "application", "message", "fault", "reason")
		}
		k := read(n)
		k.Application, k.Message, k.Reason = n.Get("application").Text(), n.Get("message").Text(), n.Get("reason").Text()
		k.Fault = n.Get("fault").Text()
		if _, err := faults.Find(k.Fault); err != nil && k.Fault != "" {
			n.Get("fault").Errorf("%v", err)
		}
		known = append(known, k)
	}
	for _, n := range root.Get("violations").Items() {
		if k := read(n); !slices.Contains(known, k) {
			known = append(known, k)
		}
	}
	return known, file.Err()
}
