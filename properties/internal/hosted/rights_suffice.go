package hosted

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/rights"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

const rightsSufficeName = "rights-suffice"

func rightsSuffice(s *Subject) judge.Invariant {
	return judge.Invariant{
		Name:    rightsSufficeName,
		Promise: "No request is forbidden by the RBAC files that ship with the controller",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				switch fact := e.Fact.(type) {
				case host.Forbidden:
					judgeForbidden(check, e.By, fact)
				case host.Call:
					if e.By.Role == sim.Subject && s.Others[e.By.Name] == nil {
						check.Held()
					}
				}
			}
		},
	}
}

func judgeForbidden(check *judge.Check, by sim.Identity, fact host.Forbidden) {
	var denial *rights.Denial
	errors.As(fact.Err, &denial) // A policy forbids in no other way.
	if denial.FallsBack {
		check.Excuse("a WebSocket to a pod is refused, but SPDY is allowed")
		return
	}
	message := fmt.Sprintf("%s may not %s", by.Name, denial.Request)
	if fact.Origin != "" {
		message += " (from " + fact.Origin + ")"
	}
	// Each missing right is a finding of its own.
	check.Report(judge.Breach{Kind: denial.Right, Message: message + ". " + denial.Advice, Stack: fact.Stack})
}

// readRights returns nil for no files.
func (s *Subject) readRights(paths []string) (*rights.Policy, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	policy, err := rights.Read(paths, rights.Controller{Account: s.ServiceAccount, Namespace: s.Namespace, Watches: s.ownResources()})
	if err == nil {
		s.remarks.warn(policy.Warnings...)
	}
	return policy, err
}

// ownResources returns the custom resources or, with none, those of the user's objects.
func (s *Subject) ownResources() (resources []schema.GroupResource) {
	for _, k := range s.installed.Custom {
		resources = append(resources, k.GroupResource())
	}
	for _, o := range s.objects {
		if len(s.installed.Custom) == 0 {
			resources = append(resources, o.key.Kind.GroupResource())
		}
	}
	return resources
}
