package defects

import "strings"

// PlainVersion returns a version as Juju's releases are named, such as "3.6.14" or "4.0-rc1". It drops what `juju
// version` adds: the build number and the platform.
func PlainVersion(text string) (string, error) {
	v, err := parseVersion(text)
	if err != nil || v.release == "" {
		return v.series, err
	}
	if _, stage, isEarly := strings.Cut(v.release, "-"); isEarly {
		return v.series + "-" + strings.ReplaceAll(stage, ".", ""), nil
	}
	return strings.TrimPrefix(v.release, "v"), nil
}
