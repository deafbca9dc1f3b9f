package fault_test

import (
	"errors"
	"fmt"

	"github.com/gengap/gengap/internal/fault"
)

func ExampleInputf() {
	err := fault.Inputf("unknown optimiser %q%s", "adm", fault.Suggest("adm", []string{"sgd", "adam"}))
	fmt.Println(err)
	fmt.Println(errors.Is(err, fault.ErrInput))
	// Output:
	// unknown optimiser "adm" (did you mean "adam"?)
	// true
}
