package controller

import (
	"testing"

	"github.com/squall/squall/properties"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

// fromFiles gives a subject the samples for its objects, and changes from the CRD beside one of its own.
func fromFiles(s properties.Subject) properties.Subject {
	s.Objects = properties.Files("../../config/samples")
	s.Steps = []properties.Step{
		properties.ChangesFromCRD(),
		properties.Change("scale", func(db *databasev1.Database, n int32) { db.Spec.Replicas = &n }, 1, 3),
	}
	return s
}

func TestChangesFromCRD_Long(t *testing.T) {
	s := fromFiles(operator(correct))
	s.Runs = 20
	properties.Check(t, s)
}
