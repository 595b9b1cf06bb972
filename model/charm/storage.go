package charm

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// DefaultSizeMiB is the size of a store for which neither the charm nor the user gives one.
const DefaultSizeMiB = 1024

// Directive is what a user asks of a store. Zero fields are not given.
type Directive struct {
	Pool    string
	Count   *int
	SizeMiB int64
}

var (
	sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)(?:([MGTPEZY])(?:B|iB)?)?$`)
	poolPattern = regexp.MustCompile(`^[a-zA-Z][-?a-zA-Z0-9]*$`)
)

// ParseDirective reads a pool, a count and a size, in any order, such as "kubernetes,1,10G".
func ParseDirective(text string) (Directive, error) {
	var d Directive
	given := map[string]bool{}
	for field := range strings.SplitSeq(text, ",") {
		var what string
		field = strings.TrimSpace(field)
		switch count, err := strconv.Atoi(field); {
		case field == "":
			continue
		case err == nil && count < 0:
			return d, fmt.Errorf("the count in %q must not be negative", text)
		case err == nil:
			what, d.Count = "count", &count
		case poolPattern.MatchString(field):
			what, d.Pool = "pool", field
		default:
			what = "size"
			if d.SizeMiB, err = parseSize(field); err != nil {
				return d, err
			}
		}
		if given[what] {
			return d, fmt.Errorf("%q gives the %s twice", text, what)
		}
		given[what] = true
	}
	return d, nil
}

func (d Directive) String() string {
	var fields []string
	if d.Pool != "" {
		fields = append(fields, d.Pool)
	}
	if d.Count != nil {
		fields = append(fields, strconv.Itoa(*d.Count))
	}
	if d.SizeMiB > 0 {
		fields = append(fields, formatSize(d.SizeMiB))
	}
	return strings.Join(fields, ",")
}

func formatSize(mib int64) string { return strconv.FormatInt(mib, 10) + "M" }

// parseSize returns MiB, rounded up. Every suffix is a power of 1024, as in Juju.
func parseSize(text string) (int64, error) {
	parts := sizePattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%q is not a size: write it as 512M, 10G or 1.5TiB", text)
	}
	number, _ := strconv.ParseFloat(parts[1], 64)
	mib := math.Ceil(number * math.Pow(1024, float64(strings.Index("MGTPEZY", parts[2]))))
	if mib >= 1<<43 {
		return 0, fmt.Errorf("the size %q is more than Kubernetes can count", text)
	}
	return int64(mib), nil
}
