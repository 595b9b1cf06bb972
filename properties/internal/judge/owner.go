package judge

// ID is what all lives of an owner share. Namespace is empty where the name alone is unique.
type ID struct{ Namespace, Name string }

// Owner is one life of something that the user asked for: an application from its deployment to its
// removal. It records the causes that the user has given for change.
type Owner struct {
	ID
	// Since is the Seq of the event that began it.
	Since int
	// Removed is set once its removal has been asked for.
	Removed bool
	// Obstructed is set once the scenario has put something in its way, such as a missing image.
	Obstructed bool
	// Waiting is set while it can do nothing that was asked, so its causes outlast a settling.
	Waiting bool

	// Asks counts the requests for new objects or settings, and AsksWhenSettled those before the world last settled.
	Asks, AsksWhenSettled int
	// Floor and Ceiling are the least and the greatest scale asked for since the world last settled, and Scale the latest.
	Scale, Floor, Ceiling int

	// rolls holds, for each workload by name, how many changes of template have been asked for and not made.
	rolls map[string]int
}

// SetScale records that the user asked for a scale.
func (o *Owner) SetScale(scale int) {
	o.Scale, o.Floor, o.Ceiling = scale, min(o.Floor, scale), max(o.Ceiling, scale)
}

// AskRoll records a cause for one new pod template in a workload. It lapses when the world settles, unless the owner is waiting.
func (o *Owner) AskRoll(workload string) { o.rolls[workload]++ }

// SpendRoll uses up a cause for a new pod template, and reports whether there was one.
func (o *Owner) SpendRoll(workload string) bool {
	if o.rolls[workload] == 0 {
		return false
	}
	o.rolls[workload]--
	return true
}

func (o *Owner) settle() {
	if o.Waiting {
		return
	}
	o.Floor, o.Ceiling, o.AsksWhenSettled = o.Scale, o.Scale, o.Asks
	clear(o.rolls)
}
