package confidence_test

import (
	"fmt"

	"github.com/gengap/gengap/internal/numeric/confidence"
)

// With no error among 100 rows, the limit is 1 − δ^(1/100).
func ExampleBinomialUpper() {
	fmt.Printf("%.4f\n", confidence.BinomialUpper(0, 100, 0.05))
	// Output: 0.0295
}
