package memory

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/kind"
)

// rules are what is special about one kind. In each function, old is nil for a new object.
type rules struct {
	sample kind.Object
	name   validation.ValidateNameFunc
	// generations says that the kind counts them, and outdates whether an update starts a new one.
	generations bool
	outdates    func(o, old kind.Object) bool
	// defaults fills in what counts as the client's own fields, and admit what the server adds and allocates.
	// Both write only to what is unset, since the rest may be shared.
	defaults func(o kind.Object)
	admit    func(s *Server, o, old kind.Object) error
	validate func(o, old kind.Object) field.ErrorList
	// vet is the admission plugins that see only a valid object.
	vet func(s *Server, o, old kind.Object) error
	// admitStatus is admit and validate for a write of the status.
	admitStatus func(s *Server, o, old kind.Object) field.ErrorList
	// createsOnUpdate says that an update of an object that is not there creates it.
	createsOnUpdate bool
	// needsVersion says that an update must name the resource version that it replaces.
	needsVersion bool
	hasStatus    bool
	// admits and admitsStatus say that admit and admitStatus do something.
	admits, admitsStatus bool
}

// typedRules spares each kind's file the type assertions. Unset fields mean the generic rule.
type typedRules[T kind.Object] struct {
	name     validation.ValidateNameFunc
	outdates func(o, old kind.Object) bool
	defaults func(o T)
	admit    func(s *Server, o, old T) error
	validate func(o, old T) field.ErrorList
	vet      func(s *Server, o, old T) error

	admitStatus     func(s *Server, o, old T) field.ErrorList
	createsOnUpdate bool
	needsVersion    bool
}

func (t typedRules[T]) erase() *rules {
	typed := func(o kind.Object) T {
		typed, _ := o.(T)
		return typed
	}
	r := &rules{
		name:            t.name,
		generations:     t.outdates != nil,
		outdates:        t.outdates,
		createsOnUpdate: t.createsOnUpdate,
		needsVersion:    t.needsVersion,
		admits:          t.admit != nil,
		admitsStatus:    t.admitStatus != nil,
		admitStatus: func(s *Server, o, old kind.Object) field.ErrorList {
			if t.admitStatus == nil {
				return nil
			}
			return t.admitStatus(s, typed(o), typed(old))
		},
		defaults: func(o kind.Object) {
			dropNewerFields(o)
			if t.defaults != nil {
				t.defaults(typed(o))
			}
		},
		admit: func(s *Server, o, old kind.Object) error {
			if t.admit == nil {
				return nil
			}
			return t.admit(s, typed(o), typed(old))
		},
		vet: func(s *Server, o, old kind.Object) error {
			if t.vet == nil {
				return nil
			}
			return t.vet(s, typed(o), typed(old))
		},
		validate: func(o, old kind.Object) field.ErrorList {
			if t.validate == nil {
				return nil
			}
			return t.validate(typed(o), typed(old))
		},
	}
	if goType := reflect.TypeFor[T](); goType.Kind() == reflect.Pointer {
		r.sample = reflect.New(goType.Elem()).Interface().(kind.Object)
	}
	if r.name == nil {
		r.name = nameIsDNSSubdomain
	}
	return r
}

var rulesByKind = byKind(
	definitionRules.erase(),
	namespaceRules.erase(), nodeRules.erase(), storageClassRules.erase(), volumeRules.erase(), claimRules.erase(),
	configMapRules.erase(), secretRules.erase(), serviceAccountRules.erase(),
	roleRules.erase(), roleBindingRules.erase(), clusterRoleRules.erase(), clusterRoleBindingRules.erase(),
	serviceRules.erase(), podRules.erase(),
	statefulSetRules.erase(), deploymentRules.erase(), daemonSetRules.erase(), replicaSetRules.erase(), revisionRules.erase(),
	jobRules.erase(), budgetRules.erase(), endpointSliceRules.erase(), leaseRules.erase(), eventRules.erase(),
	cronJobRules.erase(), priorityClassRules.erase(), quotaRules.erase(), limitRangeRules.erase(),
	mutatingWebhookRules.erase(), validatingWebhookRules.erase(), podTemplateRules.erase(),
)

func byKind(list ...*rules) map[*kind.Kind]*rules {
	table := map[*kind.Kind]*rules{}
	for _, r := range list {
		table[kind.Of(r.sample)] = r
	}
	for _, k := range kind.All() {
		if table[k] == nil {
			table[k] = genericRules(k)
		}
		_, table[k].hasStatus = partValue(table[k].sample, statusPart)
	}
	return table
}

func rulesOf(k *kind.Kind) *rules { return rulesByKind[k] }
