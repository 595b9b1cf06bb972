package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// fieldChange is one field's change. A side is left out where the field was not there.
type fieldChange struct {
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old,omitempty"`
	New  json.RawMessage `json:"new,omitempty"`
}

// diff returns the fields in which two states of an object differ.
func diff(before, after kind.Object) []fieldChange {
	var changes []fieldChange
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
			changes = append(changes, fieldChange{Path: path, Old: a, New: b})
		}
	}
	compare("", encode(before), encode(after))
	return changes
}

// encode is the only way in which an object reaches any output.
func encode(o kind.Object) json.RawMessage {
	data, _ := json.Marshal(manifest.Redacted(o)) // What the API server has stored always encodes.
	return data
}
