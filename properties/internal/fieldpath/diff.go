package fieldpath

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// Change is one field's change. A side is left out where the field was not there.
type Change struct {
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old,omitempty"`
	New  json.RawMessage `json:"new,omitempty"`
}

// Diff returns the fields in which two states of an object differ.
func Diff(before, after kind.Object) []Change {
	var changes []Change
	var compare func(path string, a, b json.RawMessage)
	compare = func(path string, a, b json.RawMessage) {
		if string(a) == string(b) || path == ".metadata.resourceVersion" || path == ".metadata.managedFields" {
			return
		}
		var aMap, bMap map[string]json.RawMessage
		var aList, bList []json.RawMessage
		switch {
		case json.Unmarshal(a, &aMap) == nil && json.Unmarshal(b, &bMap) == nil && aMap != nil && bMap != nil:
			keys := slices.AppendSeq(slices.Collect(maps.Keys(aMap)), maps.Keys(bMap))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				compare(path+"."+strings.ReplaceAll(key, ".", `\.`), aMap[key], bMap[key])
			}
		case json.Unmarshal(a, &aList) == nil && json.Unmarshal(b, &bList) == nil && len(aList) == len(bList) && aList != nil && bList != nil:
			for i := range aList {
				compare(path+"["+strconv.Itoa(i)+"]", aList[i], bList[i])
			}
		default:
			changes = append(changes, Change{Path: path, Old: a, New: b})
		}
	}
	compare("", Encode(before), Encode(after))
	return changes
}

// Encode is the only way in which an object reaches any output.
func Encode(o kind.Object) json.RawMessage {
	data, _ := json.Marshal(manifest.Redacted(o)) // What the API server has stored always encodes.
	return data
}
