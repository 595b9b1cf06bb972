package judge

import (
	"fmt"
	"maps"
	"slices"
)

// Check is one invariant's record in one run. Each case that the invariant meets is held, breached, excused
// or skipped, so that a pass can say what it rests on. Reasons are fixed texts, since they are counted.
type Check struct {
	judge         *Judge
	name, promise string
	broad         bool
	count         Count
}

// Held records a case in which the promise was kept.
func (c *Check) Held() { c.count.Judged++ }

// Excuse records a case that would have been a breach, but for the reason.
func (c *Check) Excuse(reason string) {
	c.count.Excused++
	c.count.addReason(reason, 1)
}

// Doubt is [Check.Excuse] for a case that Squall itself may have brought about.
func (c *Check) Doubt(reason string) {
	c.judge.Doubted = true
	c.Excuse(reason)
}

// Skip records a case that could not be judged.
func (c *Check) Skip(reason string) {
	c.count.Skipped++
	c.count.addReason(reason, 1)
}

// Report records a breach, unless the user has excused it.
func (c *Check) Report(b Breach) {
	if c.judge.Excuses != nil && c.judge.Excuses(c.name, b) {
		c.Excuse("the test excuses the object")
		return
	}
	if c.judge.Pardons != nil {
		if reason := c.judge.Pardons(c.name, b); reason != "" {
			c.Excuse(reason)
			return
		}
	}
	if c.judge.Doubts != nil {
		if reason := c.judge.Doubts(c.name, b); reason != "" {
			c.Doubt(reason)
			return
		}
	}
	if c.broad && slices.ContainsFunc(c.judge.Broken[b.Owner], func(name string) bool { return name != c.name }) {
		c.Excuse("another invariant has already broken for the application")
		return
	}
	c.count.Judged++
	c.judge.record(Violation{Invariant: c.name, Promise: c.promise, Breach: b})
}

// Breach is [Check.Report] with a formatted message.
func (c *Check) Breach(kind, owner string, involves []string, format string, args ...any) {
	c.BreachOf(kind, ID{Name: owner}, involves, format, args...)
}

// BreachOf is [Check.Breach] for an owner that may have a namespace.
func (c *Check) BreachOf(kind string, owner ID, involves []string, format string, args ...any) {
	c.Report(Breach{
		Kind: kind, Owner: owner.Name, Namespace: owner.Namespace, Involves: involves, Message: fmt.Sprintf(format, args...),
	})
}

// Count is how many cases an invariant met. Judged holds both those that held and the breaches.
type Count struct {
	Judged  int `json:"judged"`
	Excused int `json:"excused"`
	Skipped int `json:"skipped"`
	// Reasons counts the excused and the skipped cases by their reason.
	Reasons map[string]int `json:"reasons,omitempty"`
}

func (c *Count) addReason(reason string, n int) {
	if c.Reasons == nil {
		c.Reasons = map[string]int{}
	}
	c.Reasons[reason] += n
}

// Plus returns the sum of two counts.
func (c Count) Plus(other Count) Count {
	c.Judged += other.Judged
	c.Excused += other.Excused
	c.Skipped += other.Skipped
	c.Reasons = maps.Clone(c.Reasons)
	for reason, n := range other.Reasons {
		c.addReason(reason, n)
	}
	return c
}

// Counts holds a count for each invariant, by name.
type Counts map[string]Count

// Add takes in the counts of other runs.
func (c Counts) Add(other Counts) {
	for name, count := range other {
		c[name] = c[name].Plus(count)
	}
}
