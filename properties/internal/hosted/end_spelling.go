package hosted

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// respelt returns a quantity or a duration as Go's types write it. A custom resource keeps the user's spelling, such
// as 2000m, until the controller happens to update it.
func respelt(path, value string) string {
	if value == "" || value[0] < '0' || value[0] > '9' {
		return value
	}
	// Elsewhere a bare number may be a version, and "m" may be minutes.
	isResource := strings.Contains(path, ".limits.") || strings.Contains(path, ".requests.")
	if isResource || strings.ContainsAny(value[len(value)-1:], "ikMGT") {
		if quantity, err := resource.ParseQuantity(value); err == nil {
			return quantity.String()
		}
	}
	if duration, err := time.ParseDuration(value); err == nil && value != "0" {
		return duration.String()
	}
	return value
}
