package hosted

import "github.com/squall/squall/properties/internal/edits"

// edited follows the edits of one run.
type edited struct{}

func (*edited) attempt(_ sample, _ edits.Edit, patch func() error) error { return patch() }
