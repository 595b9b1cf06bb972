package charm_test

import (
	"archive/zip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestTerraformsBinaryPlanIsNotTakenForACharm(t *testing.T) {
	var plan strings.Builder
	archive := zip.NewWriter(&plan)
	_, err := archive.Create("tfplan")
	check.OK(t, err)
	check.OK(t, archive.Close())
	_, err = charm.ReadFolder(filepath.Join(check.Folder(t, files{"out": plan.String()}), "out"))
	check.Problems(t, err, "terraform show -json")
}
