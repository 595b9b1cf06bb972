package edits

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// mostPods is the greatest number that is taken for a small count.
	mostPods = 9
	// mostChoices bounds the values of an enum that are tried.
	mostChoices = 8
)

// scalarField returns a field of a plain value.
func scalarField(p *part) Field {
	s := p.schema
	switch {
	case len(s.Enum) > 0:
		return choiceField(p)
	case s.Type == "boolean":
		return p.field(true, false).staysSet(p)
	case s.Type == "integer":
		return integerField(p)
	case s.Type == "number":
		return p.field(numbers(p)...)
	case s.XIntOrString && s.Pattern == "":
		return p.field(sharesOf(p)...)
	case s.Type == "string" || s.XIntOrString:
		return textField(p)
	}
	return Field{}
}

// choiceField leaves out the choices that need another part to be added or removed with them.
func choiceField(p *part) Field {
	namesake := func(choice any) *part {
		text, _ := choice.(string)
		for key := range p.parent.schema.Properties {
			if strings.EqualFold(key, text) && key != p.path.name() {
				return p.parent.child(key)
			}
		}
		return nil
	}
	if own := namesake(p.effective()); own != nil && own.value != nil {
		return Field{}
	}
	var values []any
	for _, choice := range p.schema.Enum {
		value := decode(choice.Raw)
		text, _ := value.(string)
		other := namesake(value)
		lacksPart := other != nil && other.value == nil && (len(other.schema.Required) > 0 || other.namesOutside())
		cannotWork := text == "ExternalName" || featureName.MatchString(text) || (text == "Never" && isPullPolicy(p))
		if !lacksPart && !cannotWork && value != "" && len(values) < mostChoices {
			values = append(values, value)
		}
	}
	return p.field(values...)
}

func isPullPolicy(p *part) bool {
	return strings.HasSuffix(strings.ToLower(p.path.name()), "pullpolicy")
}

func (p *part) isUnder(name *regexp.Regexp) bool {
	return name.MatchString(p.path.name()) || name.MatchString(p.parent.path.name())
}

func integerField(p *part) Field {
	name := p.path.name()
	n, isSet := p.effective().(int64)
	isBound := lowerBound.MatchString(name) || upperBound.MatchString(name)
	switch {
	case storageName.MatchString(name), name == "size" && p.isUnder(storageName):
		if n <= 0 {
			return Field{}
		}
		return p.growing(n+1, n*2+1)
	case portName.MatchString(name):
		// Another field may lead to this port.
		if !isSet || p.occurrences(n) > 1 || p.occurrences(n+1) > 0 {
			return Field{}
		}
		return p.field(n + 1)
	case countName.MatchString(name) && !isBound && (n <= mostPods || name != "size"):
		return countField(p, n)
	case name == "minAvailable" || strings.HasPrefix(name, "maxUnavailable"):
		return p.field(sharesOf(p)...)
	}
	return p.field(integers(p, n, isSet)...)
}

// countField stays small whatever the schema allows. It reaches zero only if the schema names that.
func countField(p *part, n int64) Field {
	counts := []int64{1, 2, 3, max(n-1, 1)}
	if n < mostPods {
		counts = append(counts, n+1)
	}
	if least := p.schema.Minimum; least != nil && *least >= 0 && *least < mostPods {
		counts = append(counts, int64(*least), int64(*least)+1)
	}
	if p.value != nil {
		counts = append(counts, n)
	}
	slices.Sort(counts)
	// One is simpler than none, which is a special case.
	if counts[0] == 0 {
		counts = append(counts[1:], 0)
	}
	f := p.fieldOf(false, boxed(counts)).staysSet(p)
	f.IsCount, f.Weight = true, partWeight
	return f
}

// staysSet takes away the removal of a count or a switch that has no default. A controller may take its absence to
// mean "as it is", as for an autoscaler.
func (f Field) staysSet(p *part) Field {
	if p.effective() == nil {
		f.Edits, f.Start = slices.Delete(f.Edits, f.Start, f.Start+1), -1
	}
	return f
}

// integers returns numbers near the sample's, and the schema's bounds where those are near too.
func integers(p *part, n int64, isSet bool) []any {
	name, s := p.path.name(), p.schema
	var values []int64
	switch {
	case isSet && n > 0 && n <= mostPods:
		values = []int64{n - 1, n + 1}
	case isSet && n > 0 && n < math.MaxInt32/2:
		values = []int64{n / 2, n * 2}
	case secondsName.MatchString(name):
		values = []int64{30, 60}
	case lowerBound.MatchString(name):
		values = []int64{1}
	case upperBound.MatchString(name):
		values = []int64{5, 6}
	default:
		values = []int64{2, 3}
	}
	for _, bound := range []*float64{s.Minimum, s.Maximum} {
		// Any number may be one of pods. No time at all may mean never, or without end.
		isNear := bound != nil && *bound >= 0 && *bound <= max(2*float64(n), mostPods)
		if isNear && !secondsName.MatchString(name) {
			values = append(values, int64(*bound))
		}
	}
	if s.Minimum != nil && *s.Minimum > float64(values[0]) && *s.Minimum < math.MaxInt32 {
		values = append(values, int64(*s.Minimum), int64(*s.Minimum)+1)
	}
	return boxed(slices.DeleteFunc(values, func(value int64) bool {
		crosses := isSet && ((lowerBound.MatchString(name) && value > n) || (upperBound.MatchString(name) && value < n))
		isHuge := countName.MatchString(name) && value > max(n+1, mostPods)
		return crosses || isHuge || (value == 0 && (s.Minimum == nil || upperBound.MatchString(name)))
	}))
}

func numbers(p *part) []any {
	n, isSet := p.effective().(float64)
	if whole, isWhole := p.effective().(int64); isWhole {
		n, isSet = float64(whole), true
	}
	if !isSet {
		return p.borrowed()
	}
	// A server reads 2.0 as a whole number.
	plain := func(n float64) any { return decode(strconv.AppendFloat(nil, n, 'f', -1, 64)) }
	return []any{plain(n / 2), plain(n * 2)}
}

// sharesOf returns values for a number of pods that may be a percentage. A budget takes only one of its two.
func sharesOf(p *part) []any {
	name := p.path.name()
	switch {
	case name == "minAvailable" && p.value == nil && has(p.parent.schema, "maxUnavailable"),
		name == "maxUnavailable" && p.parent.child("minAvailable").effective() != nil:
		return nil
	case name == "minAvailable":
		return []any{int64(1), "50%"}
	case strings.Contains(name, "axUnavailable"), strings.Contains(name, "axSurge"):
		return []any{int64(1), int64(2), "100%"}
	}
	return nil
}

func boxed[T any](values []T) (all []any) {
	for _, value := range values {
		all = append(all, value)
	}
	return all
}

var (
	lastNumber   = regexp.MustCompile(`^(v?\d+(?:\.\d+)*\.|v?)(\d{1,8})([-+_].*)?$`)
	sizeWithUnit = regexp.MustCompile(`^\d+(\.\d+)?([KMGT]i|[MGT])$`)
	serviceTypes = []any{"ClusterIP", "NodePort", "LoadBalancer"}
)

// textField knows a text by its name, or by the form of the sample's value.
func textField(p *part) Field {
	name := p.path.name()
	text, _ := p.effective().(string)
	length, notDuration := time.ParseDuration(text)
	switch {
	case p.schema.XIntOrString, sizeWithUnit.MatchString(text), text != "" && strings.Contains(strings.ToLower(name), "cpu"):
		return quantityField(p)
	case isPullPolicy(p):
		return p.field("Always", "IfNotPresent")
	case imageName.MatchString(name):
		f := p.fieldOf(false, nextImages(text))
		f.Weight = partWeight
		return f
	case versionName.MatchString(name) && name != "apiVersion":
		// Few programs can go back to an earlier version.
		f := p.growing(nextVersions(text)...)
		f.Weight = partWeight
		return f
	case notDuration == nil && length > 0:
		return p.field(durations(length)...)
	case p.schema.Format == "duration" && text == "":
		return p.field("30s", "1m0s")
	case isSchedule(text):
		// Neither comes due within the hours of a run, so no end depends on how long its run took.
		seconds := strings.Repeat("0 ", max(0, len(strings.Fields(text))-5))
		return p.fieldOf(false, []any{seconds + "0 22 * * *", seconds + "30 4 * * 1"})
	case slices.Contains(serviceTypes, any(text)), text == "" && name == "serviceType":
		return p.field(serviceTypes...)
	case otherName.MatchString(name):
		return Field{}
	}
	return p.fieldOf(p.schema.Default != nil && !p.isRequired(), p.borrowed())
}

func isSchedule(text string) bool {
	const fields = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	// The parser panics at a time zone with nothing after it.
	if strings.Contains(text, "TZ=") {
		_, text, _ = strings.Cut(text, " ")
	}
	_, err := cron.NewParser(fields).Parse(text)
	return err == nil
}

// durations stay on the sample's side of the time for which the cluster is watched.
func durations(length time.Duration) (values []any) {
	if length < 5*time.Minute || length > time.Hour {
		values = append(values, (2 * length).String())
	}
	if length <= 10*time.Minute && length >= 10*time.Second {
		values = append(values, (length / 2).String())
	}
	if len(values) == 0 {
		values = append(values, (length + time.Minute).String())
	}
	return values
}

func nextVersions(version string) (next []any) {
	found := lastNumber.FindStringSubmatch(version)
	if found == nil {
		return nil
	}
	n, _ := strconv.Atoi(found[2]) // It has at most eight digits.
	return []any{found[1] + strconv.Itoa(n+1) + found[3], found[1] + strconv.Itoa(n+2) + found[3]}
}

// nextImages changes only the tag. The simulated nodes can pull any.
func nextImages(image string) (next []any) {
	if image == "" || strings.Contains(image, "@") {
		return nil
	}
	name, tag := image, ""
	if i := strings.LastIndex(image, ":"); i > strings.LastIndex(image, "/") {
		name, tag = image[:i], image[i+1:]
	}
	tags := nextVersions(tag)
	if tags == nil {
		tags = []any{"1.1", "1.2"}
	}
	for _, tag := range tags {
		next = append(next, name+":"+tag.(string))
	}
	return next
}

func quantityField(p *part) Field {
	name, value := strings.ToLower(p.path.name()), p.effective()
	isCompute := strings.Contains(name, "cpu") || strings.Contains(name, "mem")
	switch {
	case !isCompute && (p.isUnder(storageName) || name == "size"):
		return p.growing(scaled(value, 2, 1), scaled(value, 3, 1))
	case p.isUnder(upperBound):
		return p.fieldOf(false, []any{scaled(value, 2, 1)})
	case isCompute && !p.isUnder(lowerBound):
		return p.fieldOf(false, []any{scaled(value, 1, 2), scaled(value, 3, 4)})
	}
	return p.fieldOf(false, []any{scaled(value, 1, 2)})
}

// scaled returns a quantity times a fraction, or nil for what is no quantity or would come to nothing.
func scaled(value any, times, by int64) any {
	text, isText := value.(string)
	if n, isNumber := value.(int64); isNumber {
		text, isText = strconv.FormatInt(n, 10), true
	}
	q, err := resource.ParseQuantity(text)
	if !isText || err != nil || q.AsApproximateFloat64() > 1e15 || q.MilliValue() < by {
		return nil
	}
	// Only CPUs come in thousandths.
	if q.Value() > 1000 {
		return resource.NewQuantity(q.Value()*times/by, q.Format).String()
	}
	return resource.NewMilliQuantity(q.MilliValue()*times/by, q.Format).String()
}
