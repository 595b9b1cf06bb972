// Package fieldpath names the fields of objects, and compares objects field by field. Reports, invariants and
// Subject.Ignore all use its one notation:
//
//	.metadata.annotations.example.com/team
//	.status.conditions[Ready].reason
//	.spec.ports[53/UDP].targetPort
//
// An item of a list goes by its mount path, path, port, name or type, and failing those by its position.
// A port that is not TCP has its protocol, and the second item with the same key ends in "#2".
package fieldpath

import (
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// children yields the parts of a decoded map or list, each with what it adds to the path. No two add the same.
func children(value any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				if !yield("."+mapKey(key, value), inner) {
					return
				}
			}
		case []any:
			seen := make(map[string]int, len(value))
			for i, item := range value {
				key, named := itemKey(item)
				if !named {
					key = strconv.Itoa(i)
				}
				seen[key]++
				if seen[key] > 1 {
					key += "#" + strconv.Itoa(seen[key])
				}
				if !yield("["+key+"]", item) {
					return
				}
			}
		}
	}
}

// mapKey escapes a key's dots only where they could be read as a path into one of its siblings.
func mapKey(key string, siblings map[string]any) string {
	for i := range len(key) {
		if key[i] != '.' {
			continue
		}
		if _, isMap := siblings[key[:i]].(map[string]any); isMap {
			return strings.ReplaceAll(key, ".", `\.`)
		}
	}
	return key
}

func itemKey(item any) (key string, named bool) {
	fields, _ := item.(map[string]any)
	for _, field := range []string{"mountPath", "path", "port", "name", "type"} {
		value, ok := fields[field]
		if !ok {
			continue
		}
		if protocol := fields["protocol"]; field == "port" && (protocol == "UDP" || protocol == "SCTP") {
			return fmt.Sprint(value, "/", protocol), true
		}
		return fmt.Sprint(value), true
	}
	return "", false
}

// qualifier matches what tells apart the items that share a port or a name.
var qualifier = regexp.MustCompile(`(/UDP|/SCTP)?(#\d+)?]`)

// HasPrefix reports whether a path begins with a user's prefix. There a dot may be escaped or not, and [53]
// stands for that port in every protocol.
func HasPrefix(path, prefix string) bool {
	path, prefix = strings.ReplaceAll(path, `\.`, "."), strings.ReplaceAll(prefix, `\.`, ".")
	return strings.HasPrefix(path, prefix) ||
		(strings.Contains(prefix, "]") && strings.HasPrefix(qualifier.ReplaceAllString(path, "]"), prefix))
}

// ItemKeys returns what each item of a decoded list goes by in a path.
func ItemKeys(list []any) (keys []string) {
	for segment := range children(list) {
		keys = append(keys, segment[1:len(segment)-1])
	}
	return keys
}
