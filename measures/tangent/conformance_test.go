package tangent

import (
	"testing"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures/measuretest"
)

// The kit's own tests take each measure at its defaults; this forces the probed route.
func TestProbesKeepTheContractOfMeasures(t *testing.T) {
	testutil.SkipIfShort(t)
	if err := measuretest.Check(t.Context(), Sensitivity{Rows: 5, Route: Probed}); err != nil {
		t.Error(err)
	}
}
