package fieldpath

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
	"github.com/squall/squall/sim/secret"
)

// shown is [decode] with stand-ins for the object's secrets.
func shown(secrets *secret.Masker, o kind.Object) any {
	tree, _ := decode(o)
	masked, _ := secret.Rewrite(tree, rootOf(o), secrets.Mask)
	return masked
}

// rootOf also takes an object that was decoded from JSON, and so has only the name of its kind.
func rootOf(o kind.Object) secret.Place {
	name := o.GetObjectKind().GroupVersionKind()
	if k := cmp.Or(kind.Of(o), kind.All().ForGroupKind(name.GroupKind())); k != nil {
		return manifest.PlaceOf(k)
	}
	return secret.Root(name.Kind, true)
}

var (
	// dataPath matches a key of a Secret or a ConfigMap. What comes before it names the object, if several were flattened.
	dataPath = regexp.MustCompile(`^((?:.* )?)\.(data|stringData|binaryData)\.(.*)$`)
	itemPath = regexp.MustCompile(`^(.*)\[([^\[\]]*)\](\.value)?$`)
)

// placeOf returns the place of a flattened value, for showing it.
func placeOf(fields map[string]string, path string) secret.Place {
	if found := dataPath.FindStringSubmatch(path); found != nil {
		p := secret.Named(found[3])
		isSecret := fields[found[1]+".kind"] == kind.Secret.Kind
		if isSecret {
			p = secret.Data()
		}
		if found[2] == "binaryData" || (isSecret && found[2] == "data") {
			return p.Encoded()
		}
		return p
	}
	found := itemPath.FindStringSubmatch(path)
	if found == nil {
		return secret.Named(path[strings.LastIndexAny(path, "./")+1:])
	}
	position, err := strconv.Atoi(found[2])
	if err != nil {
		return secret.Named(found[2])
	}
	var before []string
	for i := range min(position, len(fields)) {
		before = append(before, fields[found[1]+"["+strconv.Itoa(i)+"]"])
	}
	return secret.Named(found[1][strings.LastIndex(found[1], ".")+1:]).Item(before)
}
