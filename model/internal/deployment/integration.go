package deployment

import (
	"cmp"
	"math"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/squall/squall/model/internal/printed"
)

// end is an application block of an integration.
type end struct {
	Name     string `json:"name"`
	Endpoint string `json:"endpoint"`
	Offer    string `json:"offer_url"`
	// isPlain says that the name was written with no resource in it, so that the plan knows it.
	isPlain bool
}

func (e end) isKnown() bool { return e.Name != "" || e.Offer != "" }

func (s *sorter) integration(d *Deployment, r *resource) {
	ends := slices.Clone(r.Ends)
	if len(ends) != 2 || !ends[0].isKnown() || !ends[1].isKnown() {
		ends = s.complete(d, r)
	}
	if len(ends) != 2 {
		d.ignore(r.line, "%s is left out: the plan does not show its applications until it is applied", r.Address)
		return
	}
	if remote := cmp.Or(ends[0].Offer, ends[1].Offer); remote != "" {
		d.ignoreRemote(r.line, remote)
		return
	}
	relation := printed.Relation{Line: r.line}
	for i, e := range ends {
		relation.Ends[i] = printed.End{Application: e.Name, Endpoint: e.Endpoint}
		if s.taken[d][e.Name] == nil {
			s.taken[d][e.Name] = r
			d.Applications = append(d.Applications, &Application{Line: r.line, Name: e.Name, Charm: e.Name, Scale: 1})
			d.warn(r.line, "%s is integrated, but deployed elsewhere: assumed one unit of a charm of that name", e.Name)
		}
	}
	d.Relations = append(d.Relations, relation)
}

// complete returns the ends of an integration whose applications are not all known, or nil.
func (s *sorter) complete(d *Deployment, r *resource) []end {
	expressions, in := r.expressions()
	blocks := expressions["application"]
	if blocks == nil || blocks.ExpressionData == nil || len(blocks.NestedBlocks) != 2 {
		return nil
	}
	var written, planned [2]end
	for i, block := range blocks.NestedBlocks {
		written[i] = s.written(in, block)
	}
	copy(planned[:], r.Ends)
	// The blocks are a set, so the plan has them in an order of its own. Both orders are scored.
	straight, straightFit := merged(written, planned)
	crossed, crossedFit := merged(written, [2]end{planned[1], planned[0]})
	best := straight
	if crossedFit > straightFit {
		best = crossed
	}
	if !best[0].isKnown() || !best[1].isKnown() {
		return nil
	}
	if straightFit == crossedFit && straight != crossed {
		best[0].Endpoint, best[1].Endpoint = "", ""
		d.warn(r.line, "%s: the plan does not show which endpoint is whose: took those that fit", r.Address)
	}
	return best[:]
}

// written returns what the references of a block show.
func (s *sorter) written(in scope, block map[string]*tfjson.Expression) end {
	e := end{Endpoint: s.follow(in, block["endpoint"], nil, 0).constant()}
	name := s.follow(in, block["name"], nil, 0)
	if app := name.only(application); app != nil {
		e.Name = cmp.Or(s.names[app], app.attributes.Name)
	} else {
		e.Name, e.isPlain = name.constant(), true
	}
	if url := block["offer_url"]; url != nil && e.Name == "" {
		e.Offer = "an offer"
		if offered := s.follow(in, url, nil, 0).only(offer); offered != nil {
			e.Offer = strings.TrimPrefix(offered.Address, "data.")
		}
	}
	return e
}

// merged fills the gaps of the planned ends with the written ones, and says how well the two agree.
func merged(written, planned [2]end) (ends [2]end, fit int) {
	for i, p := range planned {
		w := written[i]
		for _, values := range [][2]string{{w.Name, p.Name}, {w.Endpoint, p.Endpoint}} {
			switch {
			case values[0] == "" || values[1] == "":
			case values[0] == values[1]:
				fit++
			default:
				fit--
			}
		}
		ends[i] = end{Name: p.Name, Endpoint: p.Endpoint, Offer: p.Offer}
		switch {
		case p.isKnown():
		case w.isPlain:
			ends[i].Offer = w.Offer
		default:
			ends[i].Name = w.Name
		}
		if ends[i].isKnown() {
			fit += 10 // A name that is found counts for more than all that agrees.
		}
	}
	if ends[0].Name != "" && ends[0].Name == ends[1].Name {
		return [2]end{}, math.MinInt
	}
	return ends, fit
}
