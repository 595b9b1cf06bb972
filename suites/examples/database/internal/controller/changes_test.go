package controller

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/squall/squall/properties"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

// fromFiles is the operator with a sample for its objects, and with changes from its CRD beside one of its own.
func fromFiles(t *testing.T, s properties.Subject) properties.Subject {
	t.Helper()
	const sample = "apiVersion: example.com/v1\nkind: Database\nmetadata:\n  name: db\nspec:\n  replicas: 2\n  version: '1.0'\n"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "db.yaml"), []byte(sample), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Objects = properties.Files(dir)
	s.Steps = []properties.Step{
		properties.ChangesFromCRD(),
		properties.Change("scale", func(db *databasev1.Database, n int32) { db.Spec.Replicas = &n }, 1, 3),
	}
	return s
}

func TestChangesFromCRD_Long(t *testing.T) { properties.Check(t, fromFiles(t, operator(correct))) }
