package memory

import (
	"reflect"

	"github.com/squall/squall/sim/kind"
)

// partName names a top-level field of an object.
type partName int

const (
	metadataPart partName = iota
	specPart
	statusPart
)

// partIndexes holds the position of each part in each kind's struct, or -1.
var partIndexes = func() map[reflect.Type][3]int {
	indexes := map[reflect.Type][3]int{}
	for _, k := range append(kind.All(), &kind.Kind{}) { // The last stands for every custom kind.
		t, positions := reflect.TypeOf(k.New()), [3]int{-1, -1, -1}
		for i, name := range []string{"ObjectMeta", "Spec", "Status"} {
			if f, ok := t.Elem().FieldByName(name); ok {
				positions[i] = f.Index[0]
			}
		}
		indexes[t] = positions
	}
	return indexes
}()

func partValue(o kind.Object, name partName) (reflect.Value, bool) {
	v := reflect.ValueOf(o)
	i := partIndexes[v.Type()][name]
	if i < 0 {
		return reflect.Value{}, false
	}
	return v.Elem().Field(i), true
}

// part returns a part that the object is known to have.
func part(o kind.Object, name partName) kind.Message {
	v, _ := partValue(o, name)
	return v.Addr().Interface().(kind.Message)
}

func copyPart(to, from kind.Object, name partName) {
	if target, ok := partValue(to, name); ok {
		source, _ := partValue(from, name)
		target.Set(source)
	}
}

func clearStatus(o kind.Object) {
	if custom, ok := o.(*kind.Custom); ok {
		custom.SetField("status", nil)
	} else if v, ok := partValue(o, statusPart); ok {
		v.SetZero()
	}
}
