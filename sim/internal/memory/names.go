package memory

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// apimachinery checks names with regular expressions, which cost more than the rest of a write. The checks here
// pass what is plainly valid, and leave every other verdict, and its wording, to apimachinery.

func isLowerOrDigit(c byte) bool { return ('a' <= c && c <= 'z') || ('0' <= c && c <= '9') }

// plain reports whether a text has 1 to 63 lower-case letters and digits, with only these marks between them.
func plain(text, marks string) bool {
	if text == "" || len(text) > formats.DNS1123LabelMaxLength {
		return false
	}
	for i := range len(text) {
		inside := i > 0 && i < len(text)-1
		if !isLowerOrDigit(text[i]) && (!inside || strings.IndexByte(marks, text[i]) < 0) {
			return false
		}
	}
	return true
}

func plainSubdomain(text string) bool {
	for label := range strings.SplitSeq(text, ".") {
		if !plain(label, "-") {
			return false
		}
	}
	return len(text) <= formats.DNS1123SubdomainMaxLength
}

func plainKey(key string) bool {
	prefix, name, prefixed := strings.Cut(key, "/")
	if !prefixed {
		return plain(key, "-_.")
	}
	return plainSubdomain(prefix) && plain(name, "-_.")
}

func plainLabels(labels map[string]string) bool {
	for key, value := range labels {
		if !plainKey(key) || (value != "" && !plain(value, "-_.")) {
			return false
		}
	}
	return true
}

func plainAnnotations(annotations map[string]string) bool {
	size := 0
	for key, value := range annotations {
		if !plainKey(key) {
			return false
		}
		size += len(key) + len(value)
	}
	return size <= validation.TotalAnnotationSizeLimitB
}

func isDNSLabel(text string) []string {
	if plain(text, "-") {
		return nil
	}
	return formats.IsDNS1123Label(text)
}

func isQualifiedName(text string) []string {
	if plainKey(text) {
		return nil
	}
	return formats.IsQualifiedName(text)
}

func isPortName(name string) []string {
	const longest = 15
	if plain(name, "-") && len(name) <= longest && name[0] >= 'a' && !strings.Contains(name, "--") {
		return nil
	}
	return formats.IsValidPortName(name)
}

func isDNSSubdomain(text string) []string { return nameIsDNSSubdomain(text, false) }

func nameIsDNSSubdomain(name string, prefix bool) []string {
	if plainSubdomain(name) || (prefix && plainSubdomain(strings.TrimSuffix(name, "-"))) {
		return nil
	}
	return validation.NameIsDNSSubdomain(name, prefix)
}

func nameIsDNSLabel(name string, prefix bool) []string {
	if plain(name, "-") {
		return nil
	}
	return validation.NameIsDNSLabel(name, prefix)
}

func nameIsDNS1035Label(name string, prefix bool) []string {
	if plain(name, "-") && name[0] >= 'a' {
		return nil
	}
	return validation.NameIsDNS1035Label(name, prefix)
}

func isConfigMapKey(key string) []string {
	if plain(strings.Map(lowerASCII, key), "-_.") {
		return nil
	}
	return formats.IsConfigMapKey(key)
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// labelsAndAnnotations checks those of a pod template.
func (p *problems) labelsAndAnnotations(path *field.Path, meta *metav1.ObjectMeta) {
	p.labels(path.Child("labels"), meta.Labels)
	if !plainAnnotations(meta.Annotations) {
		p.add(validation.ValidateAnnotations(meta.Annotations, path.Child("annotations"))...)
	}
}
