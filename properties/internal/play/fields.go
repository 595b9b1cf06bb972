package play

// The topics of [Facts] about a custom resource's fields, which are named "KIND PATH".
const (
	// FieldOffered is of a field that a run may change, and FieldLeftAlone of one that none does. The name of the
	// second is followed by a line break and the reason.
	FieldOffered   = "field offered"
	FieldLeftAlone = "field left alone"

	FieldChanged  = "field changed"
	FieldRefused  = "field refused"
	FieldDeclined = "field declined"
	// FieldActedOn and FieldIgnored count only the changes whose effect could be told from that of all else.
	FieldActedOn = "field acted on"
	FieldIgnored = "field ignored"
)
