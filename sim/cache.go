package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/kind"
)

// Key names an object.
type Key struct {
	Kind      *kind.Kind
	Namespace string
	Name      string
}

// KeyOf returns an object's key.
func KeyOf(o kind.Object) Key {
	return Key{Kind: kind.Of(o), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Compare orders keys by resource, namespace and name.
func (k Key) Compare(other Key) int {
	if k.Kind != other.Kind {
		return compareKinds(k.Kind, other.Kind)
	}
	return cmp.Or(strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name))
}

func compareKinds(a, b *kind.Kind) int {
	return cmp.Or(strings.Compare(a.Resource, b.Resource), strings.Compare(a.Group, b.Group), strings.Compare(a.Kind, b.Kind))
}

func (k Key) String() string { return k.Kind.String() + "/" + k.Name }

// Cache holds objects as a stream of changes leaves them. The objects are shared and must not be changed.
type Cache struct {
	byKind map[*kind.Kind]*table
	// everyKind holds no objects, only what follows them all.
	everyKind table
	kinds     kind.Set
}

// table holds the objects of one kind, and what follows them.
type table struct {
	objects     map[Key]*slot
	indexes     []*Index
	subscribers []func(Change)
}

// tableOf takes nil for every kind.
func (c *Cache) tableOf(k *kind.Kind) *table {
	if k == nil {
		return &c.everyKind
	}
	t := c.byKind[k]
	if t == nil {
		t = &table{objects: map[Key]*slot{}}
		c.byKind[k] = t
	}
	return t
}

// slots returns nil for a kind that the cache has not met.
func (c *Cache) slots(k *kind.Kind) map[Key]*slot {
	if t := c.byKind[k]; t != nil {
		return t.objects
	}
	return nil
}

// slot holds an object's newest state, so that an index finds it without a look-up.
type slot struct {
	key    Key
	object kind.Object
}

var builtInKinds = slices.Clip(kind.All())

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{byKind: map[*kind.Kind]*table{}, kinds: builtInKinds}
}

// Apply records a change and then tells the subscribers.
func (c *Cache) Apply(change Change) {
	key := KeyOf(change.Object())
	tables := [...]*table{c.tableOf(key.Kind), &c.everyKind}
	objects := tables[0].objects
	if definition, ok := change.New.(*apiextensionsv1.CustomResourceDefinition); ok {
		c.learn(kind.Defined(definition))
	} else if key.Kind.IsCustom() {
		c.learn(key.Kind)
	}
	held := objects[key]
	if held == nil {
		held = &slot{key: key}
		objects[key] = held
	}
	old := held.object
	if held.object = change.New; change.New == nil {
		delete(objects, key)
	}
	sameMetadata := sharesLabelsAndOwners(old, change.New)
	for _, t := range tables {
		for _, index := range t.indexes {
			if !sameMetadata || !index.ofMetadata {
				index.update(held, old)
			}
		}
	}
	for _, t := range tables {
		for _, notify := range t.subscribers {
			notify(change)
		}
	}
}

func (c *Cache) learn(k *kind.Kind) {
	if !slices.Contains(c.kinds[len(builtInKinds):], k) {
		// The newest definition of a name comes first, and so is the one that the name means.
		c.kinds = slices.Insert(slices.Clip(c.kinds), len(builtInKinds), k)
	}
}

// Kinds returns the built-in kinds, and then the custom ones that have been defined. The list must not be changed.
func (c *Cache) Kinds() kind.Set { return c.kinds }

// Subscribe has f called with each later change of a kind, or of every kind if k is nil.
func (c *Cache) Subscribe(k *kind.Kind, f func(Change)) {
	t := c.tableOf(k)
	t.subscribers = append(t.subscribers, f)
}

// Get returns an object, or nil.
func (c *Cache) Get(key Key) kind.Object {
	if held := c.slots(key.Kind)[key]; held != nil {
		return held.object
	}
	return nil
}

// Count returns how many objects of a kind there are.
func (c *Cache) Count(k *kind.Kind) int { return len(c.slots(k)) }

// List returns the objects of a kind, or of every kind if k is nil, in a fixed order.
func (c *Cache) List(k *kind.Kind) []kind.Object {
	if k != nil {
		return c.appendKind(nil, k)
	}
	var list []kind.Object
	for _, k := range c.kinds {
		list = c.appendKind(list, k)
	}
	return list
}

func (c *Cache) appendKind(list []kind.Object, k *kind.Kind) []kind.Object {
	byKey := c.slots(k)
	if len(byKey) == 0 {
		return list
	}
	slots := slices.AppendSeq(make([]*slot, 0, len(byKey)), maps.Values(byKey))
	slices.SortFunc(slots, compareSlots)
	list = slices.Grow(list, len(slots))
	for _, held := range slots {
		list = append(list, held.object)
	}
	return list
}

func compareSlots(a, b *slot) int { return a.key.Compare(b.key) }

// Lookup returns the cached object of type T that has this name, or nil.
func Lookup[T kind.Object](c *Cache, namespace, name string) T {
	var none T
	found, _ := c.Get(Key{Kind: kind.Of(none), Namespace: namespace, Name: name}).(T)
	return found
}

// Only returns those of the objects that have type T.
func Only[T kind.Object](objects []kind.Object) []T {
	typed := make([]T, 0, len(objects))
	for _, o := range objects {
		if t, ok := o.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
