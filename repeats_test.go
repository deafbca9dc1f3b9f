package gengap_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/models"
)

func TestARunSaysThatItsTestRowsWereTrainedOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "twice.csv")
	check(t, os.WriteFile(path, []byte("x,label\n"+strings.Repeat("1,a\n2,b\n", 10)), 0o600))
	res := train(t, gengap.Config{Data: must(data.Load(t.Context(), path, data.Options{})), Model: models.MLP(2), Steps: 1})
	same(t, "notes", res.Notes, []string{"Not all test rows are new: the training rows include 4 of the 4."})
}
